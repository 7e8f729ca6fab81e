"""Files that could be taken for something else are named for what they are."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import sim
from sim.errors import InputError, SimWarning
from sim.page.export import write_table
from sim.page.scenario_text import resolved_text
from sim.scenario.catalogue import presets
from tests.commands import cli

TRACE = "turn,wait_s,prompt,duration_s,response,tool,result\n1,0,500,5,450,read,3000\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


def saved(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("base", "{dist: empirical, values: [1,5K, 2,5K]}", "1,5K would be two"),
        ("base", "{dist: empirical, values: [1,5K,2,5K]}", "1,5K would be two"),
        ("base", "{dist: empirical, values: [12,5k]}", "12,5k would be two"),
        ("base", "{dist: empirical, values: [200,000, 400,000]}", "200,000 would be two"),
        ("base", "{dist: empirical, values: [1K, 2K, 3K, 4K], weights: [0,7, 0,3]}", "0,7 would be two"),
        (
            "base",
            "{mean: 1,5K}",
            "mean: inside {...} a comma separates keys, so the number ends before ',5K'",
        ),
        ("base", "{mean: 20K, cv: 0,5}", "cv: inside {...} a comma separates keys"),
        ("params", "{level: 1,5}", "level: inside {...} a comma separates keys"),
        ("base", "1,5K", "write decimals with a point"),
    ],
)
def test_a_number_with_a_comma_is_never_taken_for_two(key, value, words):
    in_file = cli("calc", saved("s.yaml", f"runs: 2\n{key}: {value}\n"))
    typed = cli("calc", "--set", f"{key}={value}")
    assert in_file.status == typed.status == 2
    assert "s.yaml:2: " in in_file.err
    assert words in in_file.err
    assert words in typed.err


@pytest.mark.parametrize(
    "vary", ["window=200,000", "base=1,5K,2,5K", "base=10,5K, 20K", "cache.ttl=1,5h", "cache.miss_rate=0,05"]
)
def test_nor_is_one_that_is_varied(vary):
    status, _, err = cli("sweep", "light_chat", "--vary", vary)
    assert (status, vary.partition("=")[0] in err) == (2, True)


@pytest.mark.parametrize(
    ("written", "values"),
    [
        ("1, 5K", [1, 5000]),
        ("0,5K,10K", [0, 5000, 10_000]),
        ("100,200,300", [100, 200, 300]),
        ("500,1K", [500, 1000]),
        ("1K,2K, 3K", [1000, 2000, 3000]),
    ],
)
def test_plain_lists_still_read(written, values):
    scenario = sim.load(None, f"base={{dist: empirical, values: [{written}]}}")
    assert scenario.to_dict()["base"]["values"] == values


@pytest.mark.parametrize("text", ["", " \n\n", "\ufeff", "# window: 1M\n", "---\n"])
@pytest.mark.parametrize(
    "source", ["e.yaml", {"extends": "e.yaml"}, {"policy": "e.yaml"}], ids=["scenario", "parent", "preset"]
)
def test_an_empty_file_is_pointed_out(source, text):
    saved("e.yaml", text)
    with pytest.warns(SimWarning, match="e.yaml: is empty or has only comments"):
        assert sim.load(source).window == 200_000


@pytest.mark.parametrize(("before", "fence"), [("", "```"), ("Save this:\n\n", "```"), ("", "~~~")])
@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("s.yaml", "window: 400K\n", ["s.yaml"]),
        ("p.yaml", "autocompact_buffer: 20K\n", ["--preset", "p.yaml"]),
        ("settings.json", '{"model": "opus"}\n', ["--settings", "settings.json"]),
        ("config.toml", 'model = "gpt-5"\n', ["--settings", "config.toml"]),
        ("t.csv", TRACE, ["--set", "workload.trace=t.csv"]),
    ],
)
def test_a_markdown_fence_is_named(name, text, flags, before, fence):
    saved(name, f"{before}{fence}{name.partition('.')[2]}\n{text}{fence}\n")
    status, _, err = cli("calc", *flags)
    line = before.count("\n") + (4 if name == "t.csv" else 1)  # above a header, it passes for a title
    assert status == 2
    assert f"{name}:{line}: {fence}" in err


def test_a_fence_around_prices_is_named():
    with pytest.raises(InputError, match="Markdown code fence"):
        sim.load(None, "prices=```yaml\n{input: 3}\n```")


def test_a_fence_inside_a_string_is_only_text():
    assert sim.load(saved("s.yaml", "name: |\n  ```\n  x\n")).name == "```\nx"


@pytest.mark.parametrize(("suffix", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_a_table_spells_out_control_characters(suffix, delimiter):
    write_table(f"t.{suffix}", {"a\x1b[2J": ["\x00\x07\x9b", "a\r\nb\tc", "\t=1", "\udc80", "é 日本"]})
    with Path(f"t.{suffix}").open(encoding="utf-8", newline="") as file:
        cells = [cell for (cell,) in csv.reader(file, delimiter=delimiter)]
    assert cells == [r"a\x1b[2J", r"\x00\x07\x9b", r"a\r\nb\tc", r"'\t=1", r"\udc80", "é 日本"]


@pytest.mark.parametrize("written_for", sorted(presets()))
def test_an_edited_preset_in_a_resolved_scenario_is_said_to_be_overruled(written_for):
    scenario = sim.load({"name": "s", "policy": {"preset": written_for, "max_failures": 7}})
    text = resolved_text(scenario)
    assert sim.load(saved("s.yaml", text)) == scenario  # and with no warning, which would fail the test
    for edited in set(presets()) - {written_for}:
        saved("s.yaml", text.replace(f"preset: {written_for}\n", f"preset: {edited}\n"))
        with pytest.warns(SimWarning, match=rf"s.yaml:\d+: the preset {edited} has no effect"):
            assert sim.load("s.yaml").policy.autocompact_buffer == scenario.policy.autocompact_buffer


def test_so_is_one_in_a_result_of_the_first_release_and_the_advice_works():
    shutil.copytree(Path(__file__).parent / "release" / "0.1.0", ".", dirs_exist_ok=True)
    result = json.loads(Path("result_pi.json").read_text(encoding="utf-8"))
    result["scenario"]["policy"]["preset"] = "codex"
    with pytest.warns(SimWarning, match="delete all the keys under policy except preset"):
        sim.load(saved("r.json", json.dumps(result)))
    result["scenario"]["policy"] = {"preset": "codex"}
    assert sim.load(saved("r.json", json.dumps(result))).policy == sim.load({"policy": "codex"}).policy
