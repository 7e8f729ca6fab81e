"""Drawing from distributions, on a stream of its own for each quantity."""

import math
from hashlib import blake2b
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from sim.notation import limits
from sim.notation.distributions import Distribution
from sim.workload.table import Floats, Ints


class Streams:
    """The random numbers of one block of runs.

    A stream depends only on the seed, the block and its name, and a longer draw begins with the shorter one.
    So changing one quantity, or the number of runs, leaves every other number as it was.
    """

    def __init__(self, seed: int, block: int | str) -> None:
        self._seed, self._place, self._block = seed, block, f"{seed}/{block}/"
        self._generator = np.random.Generator(np.random.SFC64(0))

    def named(self, name: str) -> "Streams":
        """Return streams of the same block that share no numbers with these."""
        return Streams(self._seed, f"{self._place}/{name}")

    def _stream(self, name: str) -> np.random.Generator:
        """Return the generator, set to the start of the stream with this name."""
        # Seeding a new generator takes as long as drawing a thousand variates; setting its state does not.
        state = np.frombuffer(blake2b((self._block + name).encode(), digest_size=32).digest(), "<u8")
        self._generator.bit_generator.state = {
            "bit_generator": "SFC64",
            "state": {"state": state},
            "has_uint32": 0,
            "uinteger": 0,
        }
        return self._generator

    def luck(self, name: str, count: int) -> Floats:
        """Draw numbers from 0 to 1, to compare with a chance."""
        return self._stream(name).random(count)

    def counts(self, name: str, means: Floats) -> Ints:
        """Draw how often something happens by chance, for each of some means."""
        return self._stream(name).poisson(means)

    def tokens(self, name: str, quantity: Distribution, count: int) -> Ints:
        """Draw sizes, in whole tokens."""
        return _whole(self.sample(name, quantity, count), limits.TOKENS)

    def milliseconds(self, name: str, quantity: Distribution, count: int) -> Ints:
        """Draw durations, given in seconds, as whole milliseconds."""
        values = self.sample(name, quantity, count)
        values *= 1000
        return _whole(values, limits.SECONDS * 1000)

    def choose(self, name: str, shares: list[float], count: int) -> NDArray[np.integer]:
        """Draw indices into some shares."""
        luck = self.luck(name, count)
        edges = list(accumulate(shares[:-1]))
        if len(edges) > 16:
            return np.searchsorted(edges, luck, side="right")
        choice = np.zeros(count, np.int8)
        for edge in edges:  # for a few choices, several times as fast as a search
            choice += (luck >= edge).view(np.int8)
        return choice

    def sample(self, name: str, quantity: Distribution, count: int) -> Floats:
        """Draw values of a quantity, held to its bounds."""
        values = self._unbounded(name, quantity, count)
        if quantity.dist != "uniform" and (quantity.min is not None or quantity.max is not None):
            np.clip(values, quantity.min, quantity.max, out=values)
        return values

    def _unbounded(self, name: str, quantity: Distribution, count: int) -> Floats:
        """Draw values of a quantity, before its bounds apply."""
        mean = quantity.unbounded_mean
        if quantity.is_constant:
            return np.full(count, mean, np.float64)
        if quantity.dist == "lognormal":
            sigma = quantity.sigma
            values = self._stream(name).standard_normal(count)
            values *= sigma
            np.exp(values, out=values)
            values *= mean * math.exp(-(sigma**2) / 2)
            return values
        if quantity.dist == "uniform":
            return self._stream(name).uniform(quantity.min or 0, quantity.max or 0, count)
        if quantity.dist in ("gamma", "exponential"):
            shape = (quantity.cv or 1.0) ** -2
            return self._stream(name).gamma(shape, mean / shape, count)
        choice = self.choose(name, quantity.shares, count)
        if quantity.values:
            return np.array(quantity.values, np.float64).take(choice)
        values = np.empty(count)
        for index, component in enumerate(quantity.components or ()):
            (rows,) = (choice == index).nonzero()
            values[rows] = self.sample(f"{name}/{index}", component, len(rows))
        return values


def _whole(values: Floats, most: int) -> Ints:
    """Round values to whole numbers no larger than `most`. It overwrites them, to save a copy."""
    if values.max(initial=0) > most:
        np.minimum(values, most, out=values)
    return np.rint(values, out=values).astype(np.int64)
