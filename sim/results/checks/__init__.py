"""The checks that an answer must pass before any command shows it.

A check is a function that returns a `Failure`, or None if the answer stands. A result keeps its failures: its
headline and its report give their causes, and its JSON lists them as `failed_checks`.
"""
