"""Playing one made-up session: its turns, its cache and its compactions."""

from dataclasses import dataclass
from typing import NamedTuple

SUMMARY_TOKENS, SUMMARY_SECONDS, REQUEST_SECONDS = 5000, 60, 6
SHORTENED_RESULT = 500
"""What is left of a result in a summary call of opencode's or pi's."""
PING_EVERY, PINGS_FOR = 270, 1800


class Habits(NamedTuple):
    """How a harness compacts."""

    counts: int
    """How many of the last input, its response, its result and the next prompt are set against the line."""
    keeps: int = 0
    keeps_share: float = 0
    logs_summary_call: bool = False


HABITS = {
    "claude-code": Habits(4, keeps=7000),
    "codex": Habits(3, keeps=2000),
    "gemini-cli": Habits(1, keeps_share=0.3),
    "opencode": Habits(2, keeps=15_000, logs_summary_call=True),
    "pi": Habits(3, keeps=20_000, logs_summary_call=True),
    "atif": Habits(4),
}


@dataclass
class Call:
    """A logged call, whose `kind` is request, summary or ping. Times are seconds after `making.START`."""

    kind: str
    began: float
    ended: float
    plain: int = 0
    write: int = 0
    read: int = 0
    output: int = 0
    prompt: int = 0
    """The tokens that a person wrote just before, if it opens a turn."""
    result: int = 0
    """The tokens that its tool returned, unless it ends a turn."""
    compacted: int = 0
    """The context that was compacted just before, if any."""

    @property
    def context(self):
        return self.plain + self.write + self.read


class _Thread:
    def __init__(self, truth, base, start):
        self.truth, self.habits, self.base, self.now = truth, HABITS[truth.harness], base, start
        self.calls = []
        self.cached, self.cached_at = 0, start
        self.last = (base, 0, 0)  # the last request's input, response and result
        self.shortened = 0  # the history, as a summary call would send it

    def pause(self, seconds):
        end, asked_at = self.now + seconds, self.cached_at
        while self.truth.pings and (at := self.cached_at + PING_EVERY) < min(end, asked_at + PINGS_FOR):
            self.calls.append(Call("ping", at, at, read=self.cached, output=1))
            self.cached_at = at
        self.now = end

    def is_past_line(self, prompt):
        return sum((*self.last, prompt)[: self.habits.counts]) > self.truth.offer.line

    def compact(self):
        habits, began, before = self.habits, self.now, sum(self.last)
        self.now += SUMMARY_SECONDS
        if habits.logs_summary_call:
            self.calls.append(Call("summary", began, self.now, plain=self.shortened, output=SUMMARY_TOKENS))
        self.shortened = SUMMARY_TOKENS + habits.keeps + int(habits.keeps_share * (before - self.base))
        self.last, self.cached = (self.base + self.shortened, 0, 0), self.base
        return before

    def request(self, prompt, output, result):
        compacted = self.compact() if self.is_past_line(prompt) else 0
        context, began = sum(self.last) + prompt, self.now
        read = self.cached if began - self.cached_at <= self.truth.lifetime else 0
        write = context - read if self.truth.offer.prices.write else 0
        tokens = (context - read - write, write, read, output)
        self.calls.append(Call("request", began, began + REQUEST_SECONDS, *tokens, prompt, result, compacted))
        self.cached, self.cached_at, self.last = context, began, (context, output, result)
        self.shortened += prompt + output + min(result, SHORTENED_RESULT)
        self.now += REQUEST_SECONDS + 2


def play(rng, truth, base, tokens, start):
    """Return the calls of a session that adds about so many tokens. No pause is near the cache's lifetime."""
    thread, offer = _Thread(truth, base, start), truth.offer
    if truth.harness == "atif":
        tokens = min(tokens, offer.line - base - 60_000)  # less the largest turn
    largest_result = min(9000, offer.line // 30)
    while tokens > 0:
        rounds = rng.randint(2, 6)
        for number in range(rounds):
            prompt = rng.randint(20, 300) if number == 0 else 0
            output = rng.randint(100, 900)
            result = rng.randint(largest_result // 3, largest_result) if number < rounds - 1 else 0
            thread.request(prompt, output, result)
            tokens -= prompt + output + result
        shares = rng.choice([(0.02, 0.15), (0.02, 0.15), (0.4, 0.7), (1.3, 2.5)])
        if tokens > 0:
            thread.pause(round(rng.uniform(*shares) * truth.lifetime * rng.choice((1, 1 + 4 * truth.pings))))
    return thread.calls
