"""The YAML that we write reads well and loads again."""

import json
import random

import pytest

import sim
from sim.experiments.space import JsonText
from sim.page.scenario_text import changes_text, lines_to_paste, resolved_text, scenario_text
from sim.scenario.values import shown

NAMES = [
    "Read[pdf]",
    "Bash(git: status)",
    "a, b",
    "a #b",
    "{x}",
    "*all",
    "null",
    "it's",
    'a "b"',
    "?x",
    "<<",
    "-",
    "a.b",
    "é",
]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("others", [0, 5], ids=["on one line", "on several"])
def test_a_file_loads_again_whatever_a_tool_is_named(tmp_path, name, others):
    tools = {
        each: {"share": 1, "result": 500, "kind": "read"}
        for each in (name, *(f"tool{n}" for n in range(others)))
    }
    scenario = sim.load({"name": "saved", "workload": {"tools": tools}})
    for text in (
        changes_text([], scenario),
        resolved_text(scenario),
        lines_to_paste({"workload.tools": tools}),
    ):
        (tmp_path / "saved.yaml").write_text(text, encoding="utf-8")
        assert sim.load(tmp_path / "saved.yaml") == scenario, text


def test_a_file_has_units_comments_and_short_lines():
    keys = {
        "window": 200_000,
        "cache.ttl": 3600,
        "cache.miss_rate": {"first": 0.05, "later": 0.0},
        "workload.prompt": {"dist": "empirical", "values": [1500.0] * 8, "weights": [1000] * 8},
        "policy.summary.result_cap": None,
        "policy.snip": "off",
    }
    assert scenario_text(["Mine."], keys, {"window": "Usual.", "cache.miss_rate": "Seen."}).splitlines() == [
        "# Mine.",
        "# Usual.",
        "window: 200K",
        "",
        "cache:",
        "  ttl: 1h",
        "  # Seen.",
        "  miss_rate: {first: 0.05, later: 0}",
        "",
        "workload:",
        "  prompt:",
        "    dist: empirical",
        "    values: [1.5K, 1.5K, 1.5K, 1.5K, 1.5K, 1.5K, 1.5K, 1.5K]",
        "    weights: [1000, 1000, 1000, 1000, 1000, 1000, 1000, 1000]",
        "",
        "policy:",
        "  summary:",
        "    result_cap: null",
        "  snip: off",
    ]


PIECES = [
    *"[]{}:,#&*!|>'\"%@`?-=~.\\/ \t\n\r\x00\x1b\x7f\x85\x9b\xa0\u2028\ufeff\uffff\udc80é日😀1aZ",
    *(": ", " #", "- ", "---", "<<", "null", "off", "1,5K", "```", "ttl", "components", "x" * 130),
]


@pytest.mark.parametrize("seed", range(40))
def test_all_that_we_write_loads_back_whatever_the_names_hold(tmp_path, seed):
    draw = random.Random(seed)

    def words():
        return "".join(draw.choices(PIECES, k=draw.randint(1, 4)))

    tools = {words(): {"share": 1, "result": 500, "kind": "read"} for _ in range(draw.choice([1, 8]))}
    scenario = sim.load({"name": words(), "workload": {"tools": tools}})
    named = {"name": scenario.name}
    texts = [
        resolved_text(scenario),
        json.dumps(scenario.to_dict()),
        changes_text([words(), words()], scenario) + lines_to_paste(named),
        scenario_text([words()], {"workload.tools": tools, **named}, {"workload.tools": words()}),
        lines_to_paste({"workload.tools": JsonText(json.dumps(tools)), **named}),
    ]
    for text in texts:
        assert text.replace("\n", "").isprintable(), text
        (tmp_path / "saved.yaml").write_text(text, encoding="utf-8")
        assert sim.load(tmp_path / "saved.yaml") == scenario, text
    typed = shown("workload.tools", JsonText(json.dumps(tools)))
    assert sim.load(named, f"workload.tools={typed}") == scenario, typed


def test_a_parameter_named_like_a_duration_stays_a_number():
    assert lines_to_paste({"params.idle": 300}) == "params:\n  idle: 300"
