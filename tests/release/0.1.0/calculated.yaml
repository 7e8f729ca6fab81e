# A set-up saved by `sim calc`. Keys that are left out have their defaults.
# The summary and what is restored make a residual of 25K.
window: 200K
base: 30K

cache:
  ttl: 1h

policy:
  preset: claude-code
  restore:
    files: 0
    skills: 0
    other: 20K
