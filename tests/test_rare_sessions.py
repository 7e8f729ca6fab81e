"""A mean that a few rare sessions could decide says that it needs more runs."""

import json
import pickle

import numpy as np
import pytest

import sim
from benchmarks.run_coverage import HARD, pool, samples, verdicts
from sim.results.doubt import doubted
from sim.results.metrics import summarise
from sim.results.statistics import Linearised, mean_of
from tests.commands import cli
from tests.experiments.cases import STEADY, saved
from tests.pages import page

FLAKY = ("flaky_summaries", "--turns", 30, "--runs", 50, "--jobs", 1)
RARE_MEMORY = {"policy.session_memory": {"available": 0.03}}


def judged(values, with_a_value=None, surprise=0):
    values = np.array(values, float)
    found = Linearised(mean_of(values), (values - values.mean()) / len(values))
    return doubted(found, with_a_value or len(values), surprise).estimate


@pytest.mark.parametrize(
    ("values", "surprise", "is_marked"),
    [
        ([99, 101] * 15, 0, True),  # one more run could move it by 100 / 31, and the interval is ±0.38
        ([50, 150] * 15, 0, False),  # ±19 has room for that
        ([99, 101] * 50, 0, False),  # 100 / 101 is under 1% of the mean
        ([99, 101] * 50, 1000, True),
        ([100] * 995 + [10_000] * 5, 0, True),  # the skewness of the mean is about 1 / sqrt(5)
        ([100] * 980 + [10_000] * 20, 0, False),
        ([100] * 995 + [101] * 5, 0, False),  # as skewed, but it makes no difference
    ],
)
def test_which_means_need_more_runs(values, surprise, is_marked):
    assert judged(values, surprise=surprise).needs_more_runs is is_marked


@pytest.mark.parametrize(("with_a_value", "is_marked"), [(49, True), (50, False)])
def test_a_mean_of_which_most_runs_tell_nothing(with_a_value, is_marked):
    assert judged([50, 150] * 100, with_a_value).needs_more_runs is is_marked


def test_a_marked_estimate_unpacks_and_pickles_and_widens():
    estimate = pickle.loads(pickle.dumps(judged([100] * 19)))
    mean, low, high, _, _, _ = estimate
    assert (mean, low, high, estimate.needs_more_runs) == (100, 100, 100, True)
    # 3.69 sessions that were not seen, each of which moves the mean by 100 / 20
    assert estimate.widened()[:3] == pytest.approx((100, 81.56, 118.44), abs=0.01)


@pytest.mark.parametrize("case", HARD, ids=lambda case: case.metric)
def test_an_interval_covers_or_is_marked(case):
    runs, name = pool(case.scenario, case.changes, 10_000), case.metric
    found = [summarise(each, [name])[name] for each in samples(runs, case.runs, 100)]
    covers, marked, _, widened = verdicts(found, summarise(runs, [name])[name].mean).T
    assert (covers | marked).mean() >= 0.95 and widened.mean() >= 0.9


@pytest.mark.parametrize("scenario", ["heavy_coding", "workday"])
def test_an_ordinary_scenario_is_not_marked(scenario):
    result = sim.run(scenario, engine="fast", jobs=1)
    assert result.to_dict()["needs_more_runs"] == [] and "--runs" not in str(result)


@pytest.mark.parametrize(("changes", "is_marked"), [({}, False), (RARE_MEMORY, True)])
def test_equal_runs_are_marked_only_if_others_could_differ(changes, is_marked):
    scenario = sim.load(STEADY, changes, runs=3)
    residual = sim.run(scenario, jobs=1).metrics["residual_tokens"]
    assert (*residual[:3], residual.needs_more_runs) == (1200, 1200, 1200, is_marked)
    (cell,) = sim.sweep(scenario, "turns=30", jobs=1).to_dict()["cells"]
    assert ("residual_tokens" in cell["needs_more_runs"]) is is_marked


@pytest.mark.parametrize(
    ("command", "metric"),
    [
        (("run", *FLAKY), "Cost"),
        (("sweep", *FLAKY, "--vary", "base=19K,20K"), "Cost"),
        (("compare", "flaky_summaries", *FLAKY), "Cost"),
    ],
)
def test_a_page_names_the_metric_and_the_flag(command, metric):
    paragraphs = cli(*command, "--runs", 10).out.split("\n\n")
    assert any(metric in paragraph and "--runs" in paragraph for paragraph in paragraphs)


def test_the_json_names_the_metric():
    assert "input_tokens" in cli("run", *FLAKY, "--json").json()["needs_more_runs"]


def test_tune_is_not_sure_of_a_limit_that_only_the_sessions_seen_meet(tmp_path):
    # Every session without memory has a residual of 1,200: the summary and the prompt.
    # At 0.1%, these 16 have none with it.
    path = saved(tmp_path, STEADY, {"policy.session_memory": {"available": 0.001}, "runs": 16})

    def best(limit):
        flags = ("--vary", "base=1000", "--require", f"residual_tokens<={limit}", "--max-runs", 5)
        return json.loads(cli("tune", path, *flags, "--jobs", 1, "--json").out)["best"]

    # They leave room for 1,200 × (1 + 3.69 / 17) = 1,460.4.
    assert best(1460) is None and best(1461)["values"] == {"base": 1000}


@pytest.mark.parametrize(
    ("limit", "verdict", "runs_needed"),
    [
        ("<=1461", "holds", None),
        ("<=1250", "unsure", 84),  # the room of 260.4 falls to 50 in 16 × 260.4 / 50 runs
        (">=1250", "unsure", 84),
        (">=1461", "fails", None),
    ],
)
def test_require_leaves_the_same_room_as_tune(limit, verdict, runs_needed):
    scenario = sim.load(STEADY, {"policy.session_memory": {"available": 0.001}}, runs=16)
    result = sim.run(scenario, require=f"residual_tokens{limit}", jobs=1)
    (found,) = result.to_dict()["verdicts"]
    assert (found["verdict"], found["runs_needed"], found["needs_more_runs"]) == (verdict, runs_needed, True)
    assert (found["low"], found["high"]) == pytest.approx((939.6, 1460.4), abs=0.05)
    assert verdict != "unsure" or f"--runs {runs_needed}" in page(result)


def test_a_wait_that_no_run_had_still_has_an_upper_bound():
    wait = sim.run(sim.load("light_chat", turns=1, runs=10), jobs=1).metrics["compaction_wait_s"]
    # Up to 30.85% of sessions may compact, since (1 - 0.3085) ** 10 = 2.5%, and each is taken to wait a minute.
    assert wait[:3] == pytest.approx((0, 0, 18.51), abs=0.01)
