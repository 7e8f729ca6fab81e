import numpy as np
import pytest

import sim
from sim.commands.sensitivity.constants import policy_constants
from sim.commands.sensitivity.sobol import are_enough, design, sobol_indices, whole_samples
from sim.experiments.vary import space_of
from sim.scenario import catalogue
from tests.commands import cli
from tests.experiments.cases import RANDOM, STEADY, saved
from tests.pages import headline, shows


def test_ishigami():
    a, b, rng = 7, 0.1, np.random.default_rng(0)
    x, y, z = np.moveaxis(np.pi * (2 * design(3, 2048, rng) - 1), -1, 0)
    indices = sobol_indices(np.sin(x) + a * np.sin(y) ** 2 + b * z**4 * np.sin(x), rng)

    of_x, of_y, of_xz = (1 + b * np.pi**4 / 5) ** 2 / 2, a**2 / 8, 8 * b**2 * np.pi**8 / 225
    expected = np.array([[of_x, of_x + of_xz], [of_y, of_y], [0, of_xz]]) / (of_x + of_y + of_xz)
    mean, low, high = np.moveaxis([[estimate[:3] for estimate in index] for index in indices], -1, 0)
    assert mean == pytest.approx(expected, abs=0.02)
    assert ((low <= expected) & (expected <= high) & (high - low < 0.15)).all()


def test_samples_with_a_gap_are_left_out_and_the_rest_give_the_indices_of_the_region_that_is_left():
    # Without the top 4% of x, the parts of x + y + 0z span 0.96 and 1, so the variances are as 0.96² to 1.
    rng = np.random.default_rng(0)
    x, y, _ = np.moveaxis(design(3, 1024, rng), -1, 0)
    values = np.where(x > 0.96, np.nan, x + y)
    assert whole_samples(values).mean() == pytest.approx(0.96**2, abs=0.003)  # in both A and B
    of_x = 0.96**2 / (0.96**2 + 1)
    means = [estimate.mean for index in sobol_indices(values, rng) for estimate in index]
    assert means == pytest.approx([of_x, of_x, 1 - of_x, 1 - of_x, 0, 0], abs=0.008)


@pytest.mark.parametrize(
    ("samples", "lost", "is_enough"), [(8, 0, True), (8, 1, False), (128, 12, True), (128, 13, False)]
)
def test_at_most_a_tenth_of_the_samples_may_be_left_out(samples, lost, is_enough):
    assert are_enough(np.arange(samples) >= lost) == is_enough


def test_a_study_goes_on_without_a_few_settings_that_cannot_be_measured():
    # Nothing compacts at 1M. Of 64 values, Sobol's points take each once in A and once in B.
    windows = [*range(10_000, 13_150, 50), 1_000_000]
    vary = {"prices.input": "1:2", "turns": "60:62", "window": windows}
    result = sim.sensitivity(sim.load(STEADY, runs=1), vary, metric="cycle_turns", samples=64)
    points, left_out = result.samples(), result.to_dict()["left_out"]
    spoilt = points[points.window == 1_000_000]["sample"].nunique()
    assert (left_out["samples"], left_out["keys"]) == (spoilt, ["window"])
    assert spoilt in (1, 2) and shows(headline(result), spoilt, 64)
    assert result.to_dict()["indices"]["prices.input"]["total"]["mean"] == 0
    assert "window=1000000" in str(result)


def test_a_sum_shares_its_variance_by_the_squares_of_its_ranges(tmp_path):
    # With no cache, 3 turns cost 8,700 × input + 300 × output. Over these ranges the parts span
    # 8,700 × 1 and 300 × 58 = 17,400, so the variances are as 1 to 4.
    file = saved(tmp_path, STEADY, {"turns": 3, "cache.ttl": "off"})
    vary = ("--vary", "prices.input=1:2", "--vary", "prices.output=2:60")
    indices = cli("sensitivity", file, *vary, "--samples", 64, "--json").json()["indices"]
    assert list(indices) == ["prices.output", "prices.input"]
    means = [index[order]["mean"] for index in indices.values() for order in ("first", "total")]
    assert means == pytest.approx([0.8, 0.8, 0.2, 0.2], abs=0.04)


def test_an_input_that_cannot_matter_gets_nothing():
    # Nobody heeds the warning.
    vary = ["policy.warning_buffer=5K:40K", "window=150K:400K"]
    indices = sim.sensitivity(RANDOM, vary, samples=32, runs=4).to_dict()["indices"]
    idle = indices["policy.warning_buffer"]
    assert {idle[order][end] for order in idle for end in ("mean", "low", "high")} == {0}
    assert indices["window"]["total"]["mean"] == pytest.approx(1, abs=0.25)


def test_a_metric_that_never_moves():
    result = sim.sensitivity(STEADY, "prices.input=1:2", metric="compactions", samples=8)
    assert result.to_frame().total.tolist() == [0]
    assert "prices.input" not in headline(result)


def test_by_default_each_constant_of_the_policy_goes_half_either_way():
    vary = sim.sensitivity(sim.load(STEADY, turns=3), samples=8).to_dict()["vary"]
    assert vary["policy.autocompact_buffer"] == [1000, 3000]
    assert vary["policy.summary.drop_share"] == [0.1, 0.3]
    assert "policy.restore.files" not in vary  # it is 0


def test_a_metric_that_cannot_be_measured_says_where():
    with pytest.raises(sim.InputError, match="cycle_turns: cannot be measured at window=1000000,"):
        sim.sensitivity(STEADY, "window=10K,1M", metric="cycle_turns", samples=8)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        *((name, {}) for name in catalogue.bundled_scenarios()),
        *(("heavy_coding", {"policy.preset": name}) for name in catalogue.presets()),
        ("heavy_coding", {"policy.session_memory.duration": 0.5}),
    ],
)
def test_the_default_ranges_are_legal_at_their_corners(name, changes):
    scenario = sim.load(name, changes)
    space = space_of(scenario, policy_constants(scenario))
    corners = [space.at((index + shift) % 2 for index in range(len(space.axes))) for shift in (0, 1)]
    assert len(set(space.scenarios(corners))) == 2


def test_it_says_when_the_sessions_differ():
    found = sim.sensitivity(RANDOM, {"workload.response.mean": "499:501"}, samples=8, runs=2)
    assert found.to_dict()["same_sessions"] is False
