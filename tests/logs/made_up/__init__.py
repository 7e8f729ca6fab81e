"""Seeded folders of made-up logs in every format, with the truth about them. Nothing here uses the simulator."""

import gzip
import random
from pathlib import Path
from typing import NamedTuple

from tests.logs.made_up.offers import OFFERS, Offer
from tests.logs.made_up.sessions import Call, play
from tests.logs.made_up.writers import WRITERS
from tests.logs.making import DAY, lines

FORMATS = tuple(OFFERS)
FIRST_START = 190 * DAY
"""Seconds after `making.START`: 8 December 2026, on which the prices of the offers hold."""


class Truth(NamedTuple):
    """What a folder of made-up logs holds. The offer has the provider, the model, the window and the line."""

    harness: str
    offer: Offer
    lifetime: int
    pings: bool
    sessions: list[list[Call]]
    """The logged calls of each file, in the order of the files' names."""

    @property
    def calls(self):
        return [call for session in self.sessions for call in session]

    @property
    def cost_usd(self):
        """The bill of every logged call."""
        return sum(self.offer.prices.cost(call, self.lifetime) for call in self.calls)


def write_logs(folder, harness, seed, *, sessions=3, offer=None, lifetime=None, growth=None):
    """Write a harness's sessions into a folder, one after another, and return the truth. What is not given is drawn.

    `growth` is all that a session adds to its context, as a multiple of the line: above 1, it compacts.
    """
    rng = random.Random(f"{harness}/{seed}")
    offer = offer or rng.choice(OFFERS[harness])
    lifetime = lifetime or rng.choice(offer.lifetimes)
    pings = harness == "pi" and offer.provider == "anthropic" and lifetime == 300 and rng.random() < 0.6
    truth = Truth(harness, offer, lifetime, pings, [])
    base, most_growth = rng.randrange(12_000, 30_000), rng.choice((0.3, 0.8, 2.3))
    Path(folder).mkdir(parents=True, exist_ok=True)
    start = FIRST_START
    for number in range(sessions):
        tokens = (growth or rng.uniform(0.4, 1) * most_growth) * offer.line
        calls = play(rng, truth, base, tokens, start)
        start = calls[-1].ended + DAY / 4
        truth.sessions.append(calls)
        name = f"{harness}-{seed}-{number:03}"
        log = lines(*WRITERS[harness](name, truth, calls))
        Path(folder, f"{name}.jsonl.gz").write_bytes(gzip.compress(log, compresslevel=1))
    return truth
