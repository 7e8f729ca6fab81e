"""A mistake is refused before anything is simulated."""

import shlex
from unittest import mock

import pytest

from sim.runner import tasks as runner
from sim.scenario.loading import load
from tests.commands import cli
from tests.support import rounds, write_trace


def refusal(command, flags):
    with mock.patch.object(runner, "_perform", side_effect=AssertionError("work began")):
        status, out, err = cli(command, "heavy_coding", *shlex.split(flags))
    assert (status, out) == (2, "")
    return err


@pytest.mark.parametrize("command", ["compare", "sweep", "sensitivity", "tune"])
def test_every_command_reports_all_its_bad_keys_and_values(command):
    err = refusal(command, "--vary windw=1M,2M --vary base=10K,lots")
    assert "'window'" in err
    assert "not 'lots'" in err


@pytest.mark.parametrize(
    ("vary", "words"),
    [
        ("window", "expected KEY=a,b,c"),
        ("window=", "expected KEY=a,b,c"),
        ("=3", "expected KEY=a,b,c"),
        ("window=1M]: [2M", "expected KEY=a,b,c"),
        ("window=1M,,2M", "not valid YAML"),
        ("base=19,000", "a comma separates values"),
        ("window=1M,-5", "negative"),
        ("window=nan:inf", "not 'nan'"),
        ("window=2M:1M", "LOW must be below HIGH"),
        ("window=1M:2M:1", "COUNT must be"),
        ("window=1M:2M:2.5", "COUNT must be"),
        ("window=1M:2M:10001", "COUNT must be"),
        ("cache.ttl=off:1h", "two numbers of one kind"),
        ("policy.microcompact.above=50%:150K", "two numbers of one kind"),
        ("workload.trace=absent.csv", "absent.csv"),
    ],
)
def test_bad_values(vary, words):
    assert words in refusal("sweep", f"--vary '{vary}'")


@pytest.mark.parametrize(
    ("command", "flags", "words"),
    [
        ("sweep", "", "give 1 to 64 keys"),
        ("sweep", "--vary window=1M --vary window=2M", "varied twice"),
        ("sweep", "--vary policy.snip=on --vary policy.snip.above=100K", "varied twice"),
        (
            "sweep",
            "--vary window=1M:2M:101 --vary base=1K:9K:100",
            "10,100 settings are over the limit of 10,000",
        ),
        (
            "tune",
            "--vary window=1M:2M:101 --vary base=1K:9K:100",
            "10,100 settings are over the limit of 10,000",
        ),
        ("sweep", "--vary window=1M --metric cost", "unknown metric 'cost'"),
        ("sweep", "--vary window=1M --engine warp", "unknown engine"),
        ("sweep", "--vary window=1M --jobs 0", "jobs: expected 1 to"),
        ("compare", "", "needs 2 to 50 scenarios"),
        ("compare", "--vary window=1M:2M:51", "needs 2 to 50 scenarios"),
        ("compare", "--vary seed=1,2", "cannot vary it"),
        ("sensitivity", "--vary window=1M:2M --samples 100", "a power of two"),
        ("sensitivity", "--vary window=1M:2M --samples 65536", "within 100,000"),
        ("tune", "--vary runs=10,20", "cannot vary it"),
        ("tune", "--vary name=a,b", "nothing to tune"),
        ("tune", "--vary window=1M --max-runs 0", "--max-runs"),
        ("tune", "--vary window=1M --minimize cost_usd --maximize cycle_turns", "not both"),
        ("tune", "--vary window=1M --require overflow_rate", "expected METRIC<=X"),
        ("tune", "--vary window=1M --require overflow_rate=1%", "expected METRIC<=X"),
        ("tune", "--vary window=1M --require overflow<=1%", "did you mean 'overflow_rate'?"),
        ("tune", "--vary window=1M --require overflow_rate<=5", "a share from 0 to 1"),
        ("tune", "--vary window=1M --require cycle_turns>=nan", "not 'nan'"),
    ],
)
def test_bad_flags(command, flags, words):
    assert words in refusal(command, flags)


def test_too_much_work_is_refused_from_a_few_points():
    with mock.patch("sim.experiments.space.load", wraps=load) as loads:
        assert "over the limit" in refusal("sensitivity", "--samples 2048 --runs 100000")
    assert loads.call_count < 200


def test_the_limit_on_requests_holds_for_a_trace(tmp_path):
    trace = tmp_path / write_trace(tmp_path / "t.csv", rounds(*[100] * 10_001))
    assert "10,001,000,000" in refusal("run", f"--set 'workload.trace={trace}' --runs 1000000")
