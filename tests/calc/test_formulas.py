"""The calculator against hand arithmetic, and against the simulator."""

import pytest
from pytest import approx

import sim
from tests.calc.support import calc, env
from tests.commands import cli


@pytest.mark.parametrize(("window", "cv"), [("200K", 0.3), ("200K", 1), ("1M", 0.3), ("1M", 1), ("1M", 2)])
def test_the_likely_range_is_the_simulators(window, cv):
    keys = {
        "window": window,
        "workload.tokens_per_turn.cv": cv,
        "runs": 1500,
        "turns": 200 if window == "1M" else 50,
    }
    scenario = sim.load("heavy_coding", keys)
    ranges, metrics = sim.calc(scenario).to_dict()["ranges"], sim.run(scenario, engine="fast").metrics
    for name in ("first_compaction_turns", "cycle_turns"):
        expected = (metrics[name].p5, metrics[name].p95)
        assert tuple(ranges[name].values()) == approx(expected, abs=0.08 * (expected[1] - expected[0]))


@pytest.mark.parametrize("preset", ["claude-code-legacy", "codex", "opencode", "openhands", "cline", "pi"])
def test_the_cadence_of_other_harnesses_is_the_simulators(preset):
    scenario = sim.load("heavy_coding_200k", {"policy.preset": preset, "runs": 100})
    found, metrics = sim.calc(scenario).to_dict(), sim.run(scenario, engine="fast").metrics
    for name in ("first_compaction_turns", "cycle_turns"):
        assert found[name] == approx(metrics[name].mean, abs=0.4)


def test_a_turn_and_a_compaction_cost_what_the_simulator_bills():
    keys = {"policy.preset": "claude-code", "workload.think_time": 10, "turns": 400, "runs": 32}
    costs, metrics = (
        sim.calc(sim.load(None, keys)).to_dict()["costs"],
        sim.run(sim.load(None, keys), engine="fast").metrics,
    )
    expected = 400 * costs["turn_usd"] + metrics["compactions"].mean * costs["compaction_usd"]
    assert expected == approx(metrics["cost_usd"].mean, rel=0.02)


def test_costs_follow_the_cache_and_the_long_context_tier():
    assert calc("--used", "100K", "--set", "cache.ttl=1h")["costs"]["cold_return_usd"] == approx(1)
    assert calc("--used", "100K", "--set", "cache.ttl=off")["costs"]["warm_return_usd"] == approx(0.5)
    assert calc("--used", "100K", "--set", "cache.shared=10K")["costs"]["cold_return_usd"] == approx(0.5675)
    prices = "prices={input: 1, cache_write: 1, long_context: {above: 200K, cache_write: 3}}"
    assert calc("--window", "1M", "--used", "300K", "--set", prices)["costs"]["cold_return_usd"] == approx(
        0.9
    )


def test_turns_left():
    assert calc("--used", "107K")["turns_left"] == 3
    assert calc("--used", "170K")["turns_left"] == 0
    assert calc()["turns_left"] is None


def test_it_works_backwards():
    # 10 turns need 200K: the window is 33K + 19K + 40K + 200K. At 1M the base can be 967K - 240K.
    assert calc("--cycle", "10")["target"] == {
        "cycle_turns": 10,
        "largest_base": None,
        "smallest_window": 292_000,
    }
    assert calc("--cycle", "10", "--window", "1M")["target"]["largest_base"] == 727_000
    # With a trigger at 90%: (19K + 40K + 121K) / 0.9
    shared = calc(
        "--cycle",
        "11",
        "--per-turn",
        "11K",
        "--set",
        "policy.trigger.above=90%",
        "--set",
        "max_output=1K",
        "--set",
        "policy.autocompact_buffer=0",
    )
    assert shared["target"]["smallest_window"] == 200_000


def test_it_says_which_residual_it_used():
    for flags, residual, source in [
        ((), 40_000, "the reference figure"),
        (("--env", "DISABLE_AUTO_COMPACT=0"), 12_000, "as logs show"),
        (("--residual", "7K"), 7000, "given"),
    ]:
        document = calc(*flags)
        assert (document["residual"], document["residual_source"]) == (residual, source)


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["mcp_heavy", "--set", "seed=1000001"],
        ["--residual", "2K", "--per-turn", "5K", "--preset", "pi"],
        ["real_world", "--window", "1M"],
        ["--window", "1M", *env(CLAUDE_CODE_AUTO_COMPACT_WINDOW=333_333, CLAUDE_AUTOCOMPACT_PCT_OVERRIDE=70)],
        env(
            ANTHROPIC_MODEL="claude-sonnet-4-6[1m]",
            ENABLE_PROMPT_CACHING_1H=1,
            CLAUDE_CODE_IDLE_COMPACT_MIN_TOKENS=150_000,
        ),
    ],
)
def test_a_saved_setup_gives_the_same_answer(flags, tmp_path):
    saved = tmp_path / "mon réglage.yaml"
    before, after = calc(*flags, "--out", saved), calc(saved)
    for key in (
        "thresholds",
        "base",
        "base_parts",
        "per_turn",
        "residual",
        "first_compaction_turns",
        "cycle_turns",
    ):
        assert after[key] == approx(before[key])
    assert after["costs"]["cold_return_usd"] == approx(before["costs"]["cold_return_usd"])


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--used", "5K"], "at least the base"),
        (["--cycle", "0"], "--cycle"),
        (["--per-turn", "0"], "--per-turn"),
        (["--server-window", "big"], "--server-window big"),
        (["--preset", "codx"], "did you mean 'codex'"),
    ],
)
def test_bad_flags(flags, said):
    done = cli("calc", *flags)
    assert (done.status, said in done.err) == (2, True)
