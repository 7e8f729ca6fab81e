"""What would settle a limit that is too close to call."""

from sim.experiments.requirements import Limit
from sim.notation import limits
from sim.results.statistics import Estimate


def how_to_tell(limit: Limit, estimate: Estimate, runs: int | None, flag: str = "--runs") -> str:
    """Say how to settle a limit that is too close to tell, given the runs that would do so if any would."""
    if runs:
        return f"About {runs:,} runs should tell ({flag} {runs})."
    if estimate.mean == limit.bound:
        return (
            "Random sessions cannot prove that a mean is exactly on its limit, so leave the limit some room."
        )
    return f"It would take over {limits.RUNS:,} runs to tell, so move the limit further from the mean."
