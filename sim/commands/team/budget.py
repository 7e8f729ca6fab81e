"""How far the bill of one real period may be from the mean, and why."""

import math
from typing import NamedTuple

import numpy as np

from sim.results.statistics import Values
from sim.scenario.team import Team

FEWEST_RUNS = 19
"""The cheapest and the dearest of so many periods enclose the next one 9 times in 10."""
DEAR_DEVIATIONS = 1.645
"""One normal draw in 20 is more than so many standard deviations above the mean."""


class Range(NamedTuple):
    """Where one more period will fall, with the chance `coverage`."""

    low: float
    high: float
    coverage: float


def range_of(values: Values) -> Range | None:
    """Return a range that holds one more such value at least 9 times in 10, or None if there are too few.

    A new value is as likely to take any rank among the others, so this holds however skewed they are.

    >>> range_of(np.arange(1.0, 40.0))
    Range(low=2.0, high=38.0, coverage=0.9)
    """
    ranks = len(values) + 1
    outside = ranks // (FEWEST_RUNS + 1)
    if outside == 0:
        return None
    ordered = np.sort(values)
    return Range(
        low=float(ordered[outside - 1]), high=float(ordered[-outside]), coverage=(ranks - 2 * outside) / ranks
    )


class PersonDay(NamedTuple):
    """What one person spends on one day: its mean, and the three parts of its variance."""

    mean: float
    people: float
    """What lasts through all of a person's days."""
    days: float
    """What all people share on a day."""
    sessions: float
    """The rest: how many sessions the person happens to start that day, and how long they run."""

    def variances(self, people: int, days: int) -> dict[str, float]:
        """Return what each source adds to the variance of the bill of so many people and days."""
        return {
            "people": self.people * people * days**2,
            "days": self.days * days * people**2,
            "sessions": self.sessions * people * days,
        }

    def dear(self, people: int, days: int) -> float:
        """Return the bill that about one period in 20 goes past, by the normal approximation."""
        deviation = math.sqrt(sum(self.variances(people, days).values()))
        return self.mean * people * days + DEAR_DEVIATIONS * deviation


def person_day(team: Team, costs: Values) -> PersonDay:
    """Split the variance of some simulated costs, each of one person and day, by its source.

    The team's two spreads multiply the mean, so their parts are known. The sessions' part is what is left.
    """
    mean = float(costs.mean())
    people, days = (mean * team.between_people) ** 2, (mean * team.between_days) ** 2
    measured = float(costs.var(ddof=1)) if costs.min() < costs.max() else 0.0
    return PersonDay(mean, people, days, sessions=max(0.0, measured - people - days))
