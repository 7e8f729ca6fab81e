"""Bad input gets exit 2, and a message with the file, the line, the key and what would be right."""

from pathlib import Path

import pytest

from tests.commands import cli
from tests.pages import shows


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refused(*arguments):
    status, out, err = cli("run", *arguments)
    assert (status, out) == (2, "")
    return err


def complaints(text, *arguments):
    Path("s.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return refused("s.yaml", *arguments)


@pytest.mark.parametrize(
    ("line", "key", "advice"),
    [
        ("windw: 1M", "windw", "did you mean 'window'?"),
        ("max_failures: 2", "max_failures", "belongs under policy"),
        ("policy.max_failures: 2", "policy.max_failures", "nest the keys"),
        ("SEED: 2", "seed", "duplicate key, first at s.yaml:1"),
        ("base: -3K", "base", "cannot be negative"),
        ("base: 19.000", "base", "write 19000"),
        ("base: {mcp_tool: 3K}", "base.mcp_tool", "did you mean 'mcp_tools'?"),
        ("window: 0", "window", "more than 0"),
        ("window: true", "window", "such as 20000, 20K or 1M"),
        ("window: .nan", "window", "not '.nan'"),
        ("window: .inf", "window", "not '.inf'"),
        ("window: null", "window", "not nothing"),
        ("window: [1M]", "window", "a single value"),
        ("turns: 2.5", "turns", "a whole number"),
        ("turns: 2M", "turns", "limit of 1,000,000"),
        ("turns: 1M", "turns", "limit of 5,000,000"),
        ("runs: 2M", "runs", "limit of 1,000,000"),
        ("format: 99", "format", "upgrade"),
        ("priced_on: 01/05/2026", "priced_on", "such as 2026-12-01"),
        ("prices: {multiplier: 0}", "prices.multiplier", "0"),
        ("prices: {input: '6,250'}", "prices.input", "decimal point"),
        ("cache: {ttl: }", "cache.ttl", "or write off"),
        ("extends: heavy_codin", "extends", "did you mean 'heavy_coding'?"),
        ("extends: [a, b]", "extends", "expected one file"),
        ("extends: ..", "extends", "a folder"),
        ("policy: claude", "preset", "did you mean 'claude-code'?"),
        ('policy: {preset: "a\\0"}', "preset", "no such file"),
        ("policy: {preset: }", "preset", "expected one file"),
        ("policy: [a]", "policy", "expected keys"),
        ("policy: {max_failures: 0}", "policy.max_failures", "at least 1"),
        ("policy: {auto_compact: maybe}", "policy.auto_compact", "true or false"),
        ("policy: {microcompact: }", "policy.microcompact", "or off"),
        ("policy: {snip: {target: 90%}}", "policy.snip.target", "at most snip.above"),
        ("policy: {summary: {failure_rate: 20}}", "policy.summary.failure_rate", "0.2 or 20%"),
        ("workload: 3", "workload", "expected keys"),
        ("workload: {estimate_ratio: 0}", "workload.estimate_ratio", "more than 0"),
        ("workload: {trace: gone.csv}", "workload.trace", "no such file"),
        ("workload: {trace: ..}", "workload.trace", "a folder"),
        ("workload: {tools: [read]}", "workload.tools", "such as {read:"),
        ("workload: {tools: {raed: {result: 1}}}", "workload.tools.raed", "did you mean 'read'?"),
        ("workload: {response: 0, tools: {read: {result: 0}}}", "workload.response", "rounds are empty"),
        ("base: {mean: 20,000}", "mean", "write numbers with no comma"),
        ("base: {dist: normal, mean: 1}", "base.dist", "did you mean 'lognormal'?"),
        ("base: {dist: gamma, mean: 1K}", "base", "needs a cv"),
        ("base: {dist: uniform, min: 2, max: 1}", "base", "min is above max"),
        ("base: {dist: exponential, mean: 1, cv: 2}", "base.cv", "takes only mean"),
        ("base: {dist: empirical, values: [1, 2], weights: [1]}", "base", "as many weights"),
    ],
)
def test_a_mistake_is_placed_and_explained(line, key, advice):
    (message,) = complaints(f"seed: 1\n{line}\n").splitlines()
    assert message.startswith(f"error: s.yaml:2: {key}: ")
    assert advice in message


def test_all_mistakes_come_at_once_in_order():
    Path("parent.yaml").write_text("base: -1\n")
    text = "runs: 0\nextends: parent.yaml\npolicy:\n  max_failures: 0\nwindw: 1\n"
    lines = complaints(text, "--set", "cache.ttl=soon").splitlines()
    places = [line.split(": ")[1] for line in lines]
    assert places == ["parent.yaml:1", "s.yaml:1", "s.yaml:4", "s.yaml:5", "--set cache.ttl=soon"]


def test_a_loop_of_extends():
    Path("other.yaml").write_text("extends: s.yaml\n")
    said = complaints("extends: other.yaml")
    assert "other.yaml:1: extends" in said and "s.yaml -> other.yaml -> s.yaml" in said


BLOW_UP = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
FILES = {
    "a list": ("- window: 1M", "s.yaml:1: expected keys"),
    "no space": ("window:1M", "s.yaml:1: expected keys such as 'window: 200K'"),
    "two documents": ("seed: 1\n---\nseed: 2", "s.yaml:2: not valid YAML: expected a single document"),
    "tab": ("policy:\n\tsnip: on", "indent with spaces"),
    "bad escape": ('name: "\\U99999999"', "s.yaml: not valid YAML"),
    "split numbers": ("base: {dist: empirical, values: [1,500, 2,500]}", "s.yaml:1: inside [...] a comma"),
    "split number": ("base: {dist: empirical, values: [19,000]}", "s.yaml:1: inside [...] a comma"),
    "no saved run": ("metrics: 1\nscenario: 2", "s.yaml:2: scenario: unknown key"),
    "latin-1": ("seed: 1\nname: café".encode("latin-1"), "s.yaml:2: not UTF-8"),
    "utf-16": ("seed: 1".encode("utf-16"), "s.yaml:1: not UTF-8"),
    "too large": ("#" * 256_001, "limit of 256,000 bytes"),
    "alias blow-up": (BLOW_UP, "limit of 50,000 values"),
    "recursive alias": ("base: &a [*a]", "20 levels"),
    "recursive merge": ("base: &a {<<: *a}", "20 levels"),
    "deep": ("- " * 2000, "20 levels"),
}


@pytest.mark.parametrize(("text", "message"), FILES.values(), ids=FILES)
def test_a_file_that_is_no_scenario(text, message):
    assert message in complaints(text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.yaml"], "gone.yaml: no such file"),
        ([".."], "..: a folder, not a file"),
        (["x" * 5000], "no such file"),
        (["heavy_coding", "--set", "window"], "expected KEY=VALUE"),
        (["heavy_coding", "--set", "window={"], "--set window={: not valid YAML"),
        (["heavy_coding", "--set", "cache.ttl="], "not nothing"),
        (["heavy_coding", "--window", "big"], "--window big: window: expected"),
        (["heavy_coding", "--runs", "1M", "--turns", "100K"], "limit of 10,000,000,000"),
    ],
)
def test_bad_arguments(arguments, message):
    assert message in refused(*arguments)


def test_a_hopeless_set_up_runs_and_says_why_it_stalls():
    status, out, _ = cli("run", "heavy_coding_200k", "--set", "base=190K", "--runs", 2, "--turns", 5)
    assert status == 0
    assert shows(out, 190_000, 167_000)
