"""Looking for the best point: a coarse grid, then ever finer ones around the best so far."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import product
from typing import Any

from sim.commands.tune import trials
from sim.commands.tune.goal import Goal
from sim.commands.tune.trials import Trial
from sim.experiments.space import Axis, Point, Space
from sim.experiments.subject import SPENDING
from sim.results.checks import work
from sim.results.checks.failure import Failure
from sim.results.metrics import spent
from sim.runner.tasks import Compute

COARSE_STEPS = {0: 2, 1: 21, 2: 11, 3: 5}  # by the number of ranges
SCATTERED_POINTS = 256
EXTENDED_TOGETHER = 8
SETTLED_AT_THE_END = 32


class Search:
    """A search of a space for the point that best meets a goal, with every trial made so far."""

    def __init__(self, space: Space, goal: Goal, most_runs: int, compute: Compute) -> None:
        self.space, self.goal, self.most_runs, self.compute = space, goal, most_runs, compute
        self.trials: dict[Point, Trial] = {}
        self.rejected: set[Point] = set()
        self._origin = space.origin()

    @cached_property
    def baseline(self) -> Trial:
        """The trial of the unchanged scenario, on the sessions of the search."""
        subject = self.space.subject
        cells = subject.cells_of([self.space.scenario])
        (trial,) = trials.begin(subject, [self._origin], cells, self.compute)
        return trial

    def run(self) -> None:
        """Try a coarse grid of points, then ever finer ones around the best so far."""
        ranges = sum(axis.is_range for axis in self.space.axes)
        steps = COARSE_STEPS.get(ranges, 3)
        self._try([*self._coarse_points(ranges, steps), *self._origin_if_inside()])
        certain = all(trial.cell.is_certain for trial in self.trials.values())
        # Noise hides a step of less than about a two-hundredth of the range; without noise, a token can be seen.
        finest = [_round_step(axis, 1e-5 if certain else 5e-3) for axis in self.space.axes]
        gaps = [_width(axis) / (steps - 1) for axis in self.space.axes]
        parts = 4 if ranges == 1 else 2
        while any(gap > least for gap, least in zip(gaps, finest, strict=True)):
            best = self.best()
            if best is None:
                break
            gaps = [max(gap / parts, least) for gap, least in zip(gaps, finest, strict=True)]
            self._try(list(self._neighbours(best.point, gaps, finest, parts)))

    def failures(self, trial: Trial) -> list[Failure]:
        """Return the checks that a trial fails, but for those that the goal lifts."""
        allowed, shares = self.goal.allowed, trial.shares
        failures = work.check_work(shares, allowed)
        if work.DISCARDS in allowed or self._only_spends_more(trial):
            return failures
        return [*failures, *work.check_discards(shares, self.discarded_now)]

    def _only_spends_more(self, trial: Trial) -> bool:
        """Say whether a trial keeps the policy and spends more than the baseline.

        A larger window clears what a smaller one summarises, and saves nothing by that.
        """
        if self.space.varies_policy:
            return False
        names = {spent(self.space.billings), self.goal.metric}.intersection(SPENDING)
        return all((trial.mean(name) or 0) > (self.baseline.mean(name) or 0) for name in names)

    @property
    def discarded_now(self) -> float:
        """The share of the tokens added that the unchanged scenario throws away."""
        return work.share(self.baseline.shares, work.DISCARDS)

    def is_sound(self, trial: Trial, most_runs: int) -> bool | None:
        """Say whether a trial passes the checks, or return None if up to `most_runs` runs could show that."""
        failures = self.failures(trial)
        if not failures:
            return True
        in_doubt = all(work.may_be_chance(trial.shares, failure.check) for failure in failures)
        if in_doubt and trial.count < most_runs:
            return None
        return False

    def qualifies(self, trial: Trial, most_runs: int) -> bool | None:
        """Say whether a trial is sound and meets the limits, or return None if that is still in doubt."""
        return trials.all_hold([self.is_sound(trial, most_runs), trial.meets(self.goal)])

    def sound(self) -> list[Trial]:
        """Return the trials that no check has ruled out."""
        return [trial for trial in self.trials.values() if self.is_sound(trial, self.most_runs) is not False]

    def verdict(self, trial: Trial) -> bool | None:
        """Say whether a trial may be chosen, or return None if that is still in doubt."""
        if trial.point in self.rejected:
            return False
        return self.qualifies(trial, self.most_runs)

    def ranked(self) -> list[Trial]:
        """Return the trials that may win, best first.

        Among equals, the first is the one that stalls least, then changes the fewest keys, then has the
        smallest values.
        """
        scores = trials.scores(self.sound(), self.goal)

        def order(trial: Trial) -> tuple[Any, ...]:
            changes = sum(value != usual for value, usual in zip(trial.point, self._origin, strict=True))
            stalls = trial.mean(self.space.subject.failure), trial.mean("subagent_stalls")
            return scores[trial], stalls, changes, [_number(value) or 0 for value in trial.point]

        return sorted(scores, key=order)

    def best(self) -> Trial | None:
        """Return the best trial that is sure to meet the limits, or None.

        Trials that rank higher but are in doubt get more runs, until they are decided or have `most_runs`.
        """
        while True:
            unsure: list[Trial] = []
            winner = None
            for trial in self.ranked():
                verdict = self.verdict(trial)
                if verdict:
                    winner = trial
                    break
                if verdict is None and trial.count < self.most_runs:
                    unsure.append(trial)
            if not unsure:
                return winner
            batch = unsure[:EXTENDED_TOGETHER]
            counts = [min(self.most_runs, 3 * trial.count) for trial in batch]
            trials.extend(self.space.subject, batch, counts, self.compute)

    def settle_the_rest(self) -> None:
        """Add runs to the best trials of which it is still in doubt whether they meet the limits.

        The runners-up need a verdict too, to be on the front or among those that are as good.
        """
        unsure = [trial for trial in self.ranked() if self.verdict(trial) is None][:SETTLED_AT_THE_END]
        trials.extend(self.space.subject, unsure, [self.most_runs for _ in unsure], self.compute)

    def _try(self, points: list[Point]) -> None:
        """Simulate those of some points that have no trial yet."""
        new = [point for point in dict.fromkeys(points) if point not in self.trials]
        cells = self.space.subject.cells_of(self.space.scenarios(new))
        self.trials.update(zip(new, trials.begin(self.space.subject, new, cells, self.compute), strict=True))

    def _coarse_points(self, ranges: int, steps: int) -> list[Point]:
        """Return the first points to try: a grid, or scattered points if there are too many ranges for one."""
        if ranges in COARSE_STEPS:
            return self.space.grid(steps)
        from scipy.stats import qmc

        shares = (
            qmc.Sobol(len(self.space.axes), rng=self.space.scenario.seed).random(SCATTERED_POINTS).tolist()
        )
        return list(map(self.space.at, shares))

    def _origin_if_inside(self) -> list[Point]:
        """Return the current setting, if it is among the values that may be tried."""
        inside = all(_is_on(axis, value) for axis, value in zip(self.space.axes, self._origin, strict=True))
        return [self._origin] if inside else []

    def _neighbours(
        self, centre: Point, gaps: list[float], finest: list[float], parts: int
    ) -> Iterator[Point]:
        """Yield the points around a centre: every combination of nearby values, or one key at a time if too many."""
        choices = []
        for axis, value, usual, gap, least in zip(
            self.space.axes, centre, self._origin, gaps, finest, strict=True
        ):
            candidates = [value, usual]
            if gap:
                middle = _number(value) or 0
                for step in range(1 - parts, parts):
                    if step != 0:
                        candidates.append(axis.rounded(round((middle + step * gap) / least) * least))
            choices.append([choice for choice in dict.fromkeys(candidates) if _is_on(axis, choice)])
        if math.prod(map(len, choices)) <= SCATTERED_POINTS:
            yield from product(*choices)
            return
        for index, values in enumerate(choices):
            yield from ((*centre[:index], value, *centre[index + 1 :]) for value in values)


def _number(value: Any) -> float | None:
    """Return a value as a number, without any % sign, or None if it is no number."""
    try:
        return float(str(value).removesuffix("%"))
    except ValueError:
        return None


def _is_on(axis: Axis, value: Any) -> bool:
    """Say whether a value is among an axis's values, or within its range."""
    if not axis.is_range:
        return value in axis.values
    number = _number(value)
    if number is None or str(value).endswith("%") != bool(axis.suffix):
        return False
    low, high = axis.values
    return bool(low <= number <= high)


def _width(axis: Axis) -> float:
    """Return how wide a range is. Listed values have nothing between them, so their width is 0."""
    if not axis.is_range:
        return 0
    low, high = axis.values
    return float(high - low)


def _round_step(axis: Axis, share: float) -> float:
    """Return a power of ten near a share of a range, so that the values tried are round ones."""
    if not axis.is_range:
        return 0
    step = 10.0 ** math.floor(math.log10(_width(axis) * share))
    return max(step, 1.0) if axis.whole else step
