"""The id of an account or a project, in a model's name, reaches no output."""

import json
from pathlib import Path

import pytest

from tests.calc.test_context import GRID, TABLE
from tests.commands import cli
from tests.logs import making as m
from tests.logs.test_misreading import COMMANDS, CONTEXTS, FORMATS

ID = "987650123456"
BEDROCK = f"arn:aws:bedrock:us-east-1:{ID}:inference-profile/global.anthropic.claude-opus-4-6-v1"
PROFILE = f"arn:aws:bedrock:us-east-1:{ID}:application-inference-profile/a1b2c3"
VERTEX = f"projects/acme-{ID}/locations/global/publishers/anthropic/models/claude-opus-4-6"
PRICES = "{input: 5, output: 25}"
SMALL = ["--runs", "2", "--turns", "2", "--engine", "simpy", "--jobs", "1"]


@pytest.fixture
def outputs(tmp_path, monkeypatch):
    """Run a command as text and as JSON, and return all that it printed and wrote."""
    (folder := tmp_path / "out").mkdir()
    monkeypatch.chdir(folder)

    def outputs(*words, status=0):
        both = [cli(*words), cli(*words, "--json")]
        assert [each.status for each in both] == [status, status], both[0].err
        written = [path.read_text() for path in folder.rglob("*.*")]
        return "\n".join([*written, *(each.out + each.err for each in both)])

    return outputs


def logged(path, records, model):
    return m.write_log(path, m.lines(*records).replace(m.OPUS.encode(), model.encode()))


@pytest.mark.parametrize("written", FORMATS)
@pytest.mark.parametrize(
    ("model", "shown"),
    [
        (BEDROCK, "global.anthropic.claude-opus-4-6-v1"),
        (BEDROCK.replace(":", "%3A").replace("/", "%2F"), "global.anthropic.claude-opus-4-6-v1"),
        (PROFILE, "application-inference-profile/a1b2c3"),
        (VERTEX, "claude-opus-4-6"),
        (f"accounts/{ID}/models/tuned", "models/tuned"),
        ("accounts/fireworks/models/kimi-k2", "accounts/fireworks/models/kimi-k2"),
        (f"ft:gpt-4o:org-{ID}::a1", "ft:gpt-4o:ACCOUNT::a1"),
        (f"https://{ID}.openai.azure.com/openai/deployments/gpt-5", "gpt-5"),
    ],
)
def test_every_format_names_the_model_without_its_owner(tmp_path, written, model, shown):
    finished = cli("logs", logged(tmp_path / "log.jsonl", written(CONTEXTS), model), "--by=model", "--json")
    assert ID not in finished.out + finished.err
    assert f'"{shown}"' in finished.out


@pytest.mark.parametrize("model", [BEDROCK, VERTEX])
def test_the_price_is_still_found(tmp_path, model):
    found = cli("logs", logged(tmp_path / "log.jsonl", FORMATS[0](CONTEXTS), model), "--json").json()
    assert found["cost_usd"] == pytest.approx((90_000 * 5 + 300 * 25) / 1e6)


def test_a_price_may_be_given_under_the_whole_name(tmp_path):
    log = logged(tmp_path / "log.jsonl", FORMATS[0](CONTEXTS), PROFILE)
    found = cli("logs", log, "--prices", f"{PROFILE}={{input: 1, output: 10}}", "--json").json()
    assert found["cost_usd"] == pytest.approx((90_000 + 300 * 10) / 1e6)


@pytest.mark.parametrize("model", [BEDROCK, PROFILE])
@pytest.mark.parametrize(
    "words",
    [
        "logs --by model --out a.csv --traces traces --plot a.svg",
        "fit --out a.yaml",
        "replay --out a.csv --set model=MODEL",
        "replay --out a.csv --vary model=MODEL,claude-haiku-4-5",
        "advise --out a.csv --html a.html --model MODEL",
    ],
)
def test_the_commands_on_logs(tmp_path, outputs, model, words):
    log = logged(tmp_path / "log.jsonl", m.session("a", CONTEXTS), model)
    command, *flags = words.replace("MODEL", model).split()
    assert ID not in outputs(command, log, *flags, *COMMANDS[command], "--prices", f"{model}={PRICES}")


@pytest.mark.parametrize("model", [BEDROCK, PROFILE])
@pytest.mark.parametrize(
    "words",
    [
        "run workday --set model=MODEL --set subagents.model=MODEL --html a.html --out a.csv",
        "sweep workday --vary model=MODEL,claude-haiku-4-5 --html a.html --out a.csv",
        "sweep workday --set model=MODEL --vary policy.preset=codex,pi --html a.html",
    ],
)
def test_the_commands_on_scenarios(outputs, model, words):
    assert ID not in outputs(*words.replace("MODEL", model).split(), *SMALL)


SETTINGS = {
    "settings.json": {
        "model": PROFILE,
        "modelSettings": {PROFILE: {"autoCompactWindow": 150_000}},
        "env": {"ANTHROPIC_MODEL": BEDROCK, "CLAUDE_CODE_SUBAGENT_MODEL": VERTEX},
    },
    "opencode.json": {
        "model": f"amazon-bedrock/{BEDROCK}",
        "provider": {
            "amazon-bedrock": {"models": {BEDROCK: {"limit": {"context": 900_000, "output": 9000}}}}
        },
    },
}


@pytest.mark.parametrize("name", SETTINGS)
def test_the_calculator(tmp_path, outputs, name):
    (file := tmp_path / name).write_text(json.dumps(SETTINGS[name]))
    assert ID not in outputs("calc", "--settings", file, "--out", "a.yaml")
    assert ID not in outputs("calc", "--set", f"model={PROFILE}", "--out", "a.yaml")


def test_advice_hides_the_account_in_a_key_but_writes_the_true_one(tmp_path, outputs):
    (file := tmp_path / "opencode.json").write_text(json.dumps(SETTINGS["opencode.json"]))
    log = logged(tmp_path / "log.json", FORMATS[-2](range(20_000, 600_000, 10_000)), BEDROCK)
    log.write_text(log.read_text().replace('"modelID"', '"providerID":"amazon-bedrock","modelID"'))
    words = ["advise", log, "--engine", "simpy", "--settings", file, "--html", "a.html"]
    shown = outputs(*words) + outputs(*words, "--apply")
    assert ID not in shown
    assert BEDROCK.replace(ID, "ACCOUNT") in shown
    assert (
        json.loads(file.read_text())["provider"]["amazon-bedrock"]["models"][BEDROCK]["limit"]["context"]
        < 600_000
    )


@pytest.mark.parametrize("model", [PROFILE, VERTEX])
@pytest.mark.parametrize(
    "words",
    [
        "logs log.jsonl --prices MODEL",
        "logs log.jsonl --prices MODEL={inpt:1}",
        "run workday --set MODEL",
        "run workday --window MODEL",
        "run workday --set model=[MODEL]",
        "sweep workday --vary modl=MODEL,other",
    ],
)
def test_an_error_that_repeats_what_was_typed(outputs, model, words):
    logged(Path("log.jsonl"), m.session("a", CONTEXTS), m.OPUS)
    assert ID not in outputs(*words.replace("MODEL", model).split(), status=2)


@pytest.mark.parametrize("model", [BEDROCK, PROFILE, VERTEX])
def test_a_paste_and_a_live_log(tmp_path, outputs, model):
    for layout in (GRID, TABLE):
        (paste := tmp_path / "paste.txt").write_text(layout.replace(m.OPUS, model))
        assert ID not in outputs("calc", "--context", paste, "--out", "a.yaml")
    log = logged(tmp_path / "log.jsonl", m.session("a", CONTEXTS), model)
    assert ID not in outputs("calc", "--log", log, "--out", "a.yaml")
