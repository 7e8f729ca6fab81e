"""Models that the price table lacks. Their names are ones that no later table should have."""

import pytest
from pytest import approx

import sim
from sim.results.metrics import METRICS
from sim.scenario import derived, prices
from tests.commands import cli
from tests.pages import page

SMALL = ("light_chat", "--runs", 4, "--turns", 12, "--engine", "fast")
HOSTED = (*SMALL, "--set", "model=my-llama")
WINDOWS = ("--vary", "window=60K,200K")


def rates(model, given=None, day="2026-12-01"):
    return derived.tariff(sim.load({"model": model, "priced_on": day, "prices": given})).rates


def words(finished):
    assert finished.status == 0, finished.err
    return page(finished)


@pytest.mark.parametrize(
    ("model", "predecessor"),
    [
        ("claude-opus-4-9", "claude-opus-4-8"),
        ("claude-sonnet-4-9-20270101[1m]", "claude-sonnet-4-6"),
        ("us.anthropic.claude-sonnet-4-9-v1:0", "us.anthropic.claude-sonnet-4-6"),
        ("gpt-4.3-mini", "gpt-4.1-mini"),
        ("gemini-2.9-pro", "gemini-2.5-pro"),
        ("glm-4.9", "glm-4.7"),
    ],
)
def test_a_missing_version_costs_what_its_nearest_predecessor_does(model, predecessor):
    assert prices.find_model(predecessor)
    assert rates(model) == rates(predecessor)
    assert prices.stand_in(prices.priced_name(model)) == prices.find_model(predecessor).id


@pytest.mark.parametrize(
    ("alias", "family"),
    [
        ("opus[1m]", "opus"),
        ("default", "opus"),
        ("opusplan", "sonnet"),
        ("haiku", "haiku"),
        ("fable", "fable"),
    ],
)
def test_an_alias_costs_what_the_newest_of_its_family_does(alias, family):
    from genai_prices.data_snapshot import get_snapshot

    (anthropic,) = (each for each in get_snapshot().providers if each.id == "anthropic")
    newest = max(each.id for each in anthropic.models if each.id.startswith(f"claude-{family}-"))
    assert prices.stand_in(prices.priced_name(alias)) == newest
    assert rates(alias) == rates(newest)


@pytest.mark.parametrize("model", ["deepseek-v4-pro[1m]", "glm-5.1"])
def test_other_makers_models_have_their_own_prices(model):
    assert prices.stand_in(prices.priced_name(model)) is None
    assert 0 < rates(model).input < 2


@pytest.mark.parametrize("model", ["my-llama", "qwen3:32b", "glm-9.9-my-quant", ""])
def test_any_other_model_has_no_price(model):
    assert prices.priced_name(model) is None


@pytest.mark.parametrize(
    "command",
    [
        ["run"],
        ["compare", *WINDOWS],
        ["sweep", *WINDOWS],
        ["tune", *WINDOWS],
        ["sensitivity", *WINDOWS, "--samples", 8],
    ],
)
def test_every_result_says_that_a_price_is_assumed(command):
    arguments = (*command, *SMALL, "--set", "model=claude-opus-4-9")
    assert "claude-opus-4-8" in words(cli(*arguments))
    assert cli(*arguments, "--json").json()["assumed_prices"] == {"claude-opus-4-9": "claude-opus-4-8"}


def test_a_varied_model_is_said_to_be_assumed_or_unpriced():
    arguments = ("sweep", *SMALL, "--vary", "model=claude-opus-4-8,claude-opus-4-9,my-llama")
    listed, assumed, hosted = (
        cell["metrics"]["cost_usd"]["mean"] for cell in cli(*arguments, "--json").json()["cells"]
    )
    assert (assumed, hosted) == (listed, None)
    document = cli(*arguments, "--json").json()
    assert document["assumed_prices"] == {"claude-opus-4-9": "claude-opus-4-8"}
    assert all(note in words(cli(*arguments)) for note in document["price_notes"])


@pytest.mark.parametrize("engine", ["simpy", "fast"])
def test_with_no_price_a_run_gives_the_same_tokens_and_no_cost(engine):
    found, priced = (cli("run", *each, "--engine", engine, "--json").json() for each in (HOSTED, SMALL))
    assert (found["prices"], set(found["metrics"].pop("cost_usd").values())) == (None, {None})
    assert found["metrics"].items() < priced["metrics"].items()
    kinds = ("input", "cache_write", "cache_read", "output")
    total = sum(found["metrics"][f"{kind}_tokens"]["mean"] for kind in kinds)
    assert found["metrics"]["total_tokens"]["mean"] == approx(total)


@pytest.mark.parametrize("command", [["run"], ["compare", *WINDOWS], ["sweep", *WINDOWS], ["tune", *WINDOWS]])
def test_with_no_price_no_output_shows_dollars(command, tmp_path):
    files = ("--out", tmp_path / "a.csv", "--plot", tmp_path / "a.png", "--html", tmp_path / "a.html")
    printed = words(cli(*command, *HOSTED, *files))
    assert METRICS["total_tokens"].label in printed
    assert "$" not in printed
    assert "nan" not in (tmp_path / "a.csv").read_text()


def test_tokens_stand_in_for_a_cost_that_has_no_price():
    tuned = cli("tune", *HOSTED, *WINDOWS, "--json")
    assert (tuned.json()["minimize"], "total_tokens" in tuned.err) == ("total_tokens", True)
    assert cli("sensitivity", *HOSTED, *WINDOWS, "--samples", 8, "--json").json()["metric"] == "total_tokens"
    limited = cli("tune", *HOSTED, *WINDOWS, "--require", "cost_usd<=3")
    assert (limited.status, "total_tokens" in limited.err) == (2, True)


def test_a_typo_is_pointed_out():
    assert "'claude-opus-4-6'" in words(cli("run", *SMALL, "--set", "model=claude-opsu-4-6"))


def test_given_prices_serve_any_model_and_what_is_left_out_is_said_to_be_assumed():
    assert rates("my-llama", {"input": 2, "output": 3}) == approx((2, 2.5, 0.2, 3))
    assert list(cli("run", *HOSTED, "--set", "prices.input=2", "--json").json()["assumed_prices"]) == [
        "my-llama"
    ]
    whole = "prices={input: 2, cache_write: 2, cache_read: 0, output: 3}"
    assert cli("run", *HOSTED, "--set", whole, "--json").json()["price_notes"] == []
    assert not derived.is_priced(sim.load({"model": "my-llama", "prices": {"multiplier": 2}}))


@pytest.mark.parametrize(
    ("model", "day", "given", "expected"),
    [
        ("claude-opus-5-5", "2026-12-01", {"fast": True}, (8, 10, 0.4, 40)),
        ("claude-opus-5-5", "2026-12-01", {"fast": True, "multiplier": 1.1}, (8.8, 11, 0.44, 44)),
        ("claude-opus-4-6", "2026-04-01", {"fast": True}, (30, 37.5, 3, 150)),
        ("claude-opus-4-7", "2026-12-01", {"fast": True}, (5, 6.25, 0.5, 25)),
        ("claude-sonnet-4-6", "2026-12-01", {"fast": True}, (3, 3.75, 0.3, 15)),
        ("gpt-5.5", "2026-12-01", {"fast": True}, (12.5, 12.5, 1.25, 75)),
    ],
)
def test_fast_mode_and_the_multiplier(model, day, given, expected):
    assert rates(model, given, day) == approx(expected)
