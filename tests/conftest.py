import pytest
from hypothesis import HealthCheck, Phase, settings

import sim
from sim.engines import choice
from tests.support import SMALL, Played, write_trace

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
    phases=[Phase.explicit, Phase.generate],  # shrinking a scenario takes minutes
)
settings.load_profile("repeatable")


@pytest.fixture(autouse=True)
def _nothing_spent_on_simpy():
    """Keep `auto` from changing engines in the middle of a test because of those before it."""
    choice.ON_SIMPY.seconds = 0


@pytest.fixture(scope="session", params=["simpy", "fast"])
def engine(request):
    return request.param


@pytest.fixture
def play(engine, tmp_path):
    """Run rows in the scenario `SMALL`. `changes` has dotted keys, and keywords are keys of the policy."""

    def play(rows, changes=None, **policy):
        overrides = {
            "workload.trace": write_trace(tmp_path / "trace.csv", rows),
            **{f"policy.{key}": value for key, value in policy.items()},
            **(changes or {}),
        }
        return Played(sim.run(sim.load(SMALL, overrides), engine=engine, jobs=1))

    return play
