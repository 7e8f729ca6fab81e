"""Logged requests at list prices, as the providers publish them."""

import json

import pytest

import sim
from tests.commands import cli
from tests.logs.making import DAY, prompt, response, session, usage, write_log


def cost_of(folder, *responses):
    log = write_log(folder / "log.jsonl", prompt(), *responses)
    return cli("logs", log, "--json").json()["totals"]["cost_usd"]


def test_each_request_is_priced_by_its_own_model(tmp_path):
    used = usage(10_000, 20_000, 100_000, 2000)
    models = ("claude-opus-4-6[1m]", "claude-haiku-4-5-20251001", "claude-opus-4-6")
    opus, haiku = 0.05 + 0.125 + 0.05 + 0.05, 0.01 + 0.025 + 0.01 + 0.01
    responses = (response(model, 1, used, model=model) for model in models)
    assert cost_of(tmp_path, *responses) == pytest.approx(2 * opus + haiku)


def test_each_request_is_priced_on_its_own_day(tmp_path):
    # Until 13 March 2026, a request of over 200K paid double for its input and 1.5 times for its output.
    used = usage(0, 100_000, 200_000, 1000, hour=100_000)
    february, june = 2.0 + 0.2 + 0.0375, 1.0 + 0.1 + 0.025
    small = response("small", -100 * DAY, usage(read=100_000))
    cost = cost_of(tmp_path, small, response("a", -100 * DAY, used), response("b", 1, used))
    assert cost == pytest.approx(0.05 + february + june)


def test_a_model_with_no_price_is_named_and_never_free(tmp_path):
    unknown = write_log(tmp_path / "a.jsonl", *session("a", [20_000, 30_000], model="house-model-9"))
    write_log(tmp_path / "b.jsonl", *session("b", [20_000]))
    finished = cli("logs", tmp_path, "--json")
    found, known = finished.json(), pytest.approx(0.125 + 0.0025)
    assert [each["cost_usd"] for each in found["sessions"]] == [None, known]
    assert (found["totals"]["cost_usd"], found["totals"]["unpriced_requests"]) == (known, 2)
    assert found["unpriced_models"] == {"house-model-9": 2}
    assert "house-model-9" in finished.err
    assert cli("logs", unknown, "--json").json()["totals"]["cost_usd"] is None
    printed = cli("logs", unknown).out
    assert "house-model-9" in printed and "$" not in printed


def test_models_with_no_fit_name_are_counted_together(tmp_path):
    write_log(tmp_path / "a.jsonl", *session("a", [100], model=None), *session("b", [200], model="two words"))
    assert cli("logs", tmp_path, "--json").json()["unpriced_models"] == {"(unnamed)": 2}


@pytest.mark.parametrize(
    ("model", "served", "times"),
    [
        ("claude-opus-5", {"speed": "standard", "service_tier": "standard", "inference_geo": "global"}, 1),
        ("claude-opus-5", {"speed": "fast"}, 2),
        ("claude-opus-5", {"speed": "fast", "inference_geo": "us"}, 2.2),
        ("claude-opus-5", {"service_tier": "batch"}, 0.5),
        ("claude-opus-5", {"service_tier": "priority"}, 1),  # paid for by commitment, and not fast mode
        ("claude-opus-4-6", {"speed": "fast"}, 6),
    ],
)
def test_each_request_is_priced_by_how_it_was_served(tmp_path, model, served, times):
    used = usage(10_000, 20_000, 100_000, 2000)
    responses = response("a", 1, used | served, model=model), response("b", 2, used, model=model)
    assert cost_of(tmp_path, *responses) == pytest.approx(0.275 * (times + 1))


def test_codex_pays_for_priority_from_when_it_is_chosen(tmp_path):
    def record(kind, **payload):
        return json.dumps({"type": kind, "timestamp": "2026-10-01T10:00:00Z", "payload": payload})

    def request(total):
        info = {"total_token_usage": {"input_tokens": total}, "last_token_usage": {"input_tokens": 100_000}}
        return record("event_msg", type="token_count", info=info)

    chosen = record("event_msg", type="thread_settings_applied", thread_settings={"service_tier": "priority"})
    lines = (
        record("session_meta", id="s"),
        record("turn_context", model="gpt-5.5"),
        request(100_000),
        chosen,
        request(200_000),
    )
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert sim.logs(tmp_path).to_dict()["totals"]["cost_usd"] == pytest.approx(0.5 + 1.25)


@pytest.fixture
def two_models(tmp_path):
    used = usage(100_000, 0, 0, 0)
    responses = response("a", 1, used, model="Qwen3:32b"), response("b", 2, used, model="claude-opus-4-6")
    return write_log(tmp_path / "a.jsonl", prompt(), *responses)


@pytest.mark.parametrize(
    ("flags", "argument", "cost"),
    [
        (["{input: 1}"], {"input": 1}, 0.1 + 0.1),
        (["qwen3:32b={input: 1}"], {"Qwen3:32b": {"input": 1}}, 0.1 + 0.5),
        (["qwen3:32b={input: 1}", "{multiplier: 2}"], {"multiplier": 2, "qwen3:32b": {"input": 1}}, 0.2 + 1),
    ],
)
def test_prices_are_given_for_one_model_or_all(two_models, flags, argument, cost):
    typed = cli("logs", two_models, "--json", *(f"--prices={each}" for each in flags)).json()
    assert typed["totals"]["cost_usd"] == pytest.approx(cost)
    assert sim.logs(two_models, prices=argument).to_dict()["totals"] == typed["totals"]


@pytest.mark.parametrize(
    ("written", "status", "said"),
    [
        ("input=1", 2, "for all models, or 'MODEL="),
        ("{inptu: 1}", 2, "did you mean 'input'?"),
        ("{input: -1}", 2, "prices.input"),
        ("{input: 1", 2, "--prices"),
        ("qwen3:32={input: 1}", 0, "did you mean 'qwen3:32b'?"),
    ],
)
def test_a_mistake_in_the_prices_is_named(two_models, written, status, said):
    finished = cli("logs", two_models, "--prices", written)
    assert (finished.status, said in finished.err) == (status, True), finished.err


@pytest.mark.parametrize(("context", "price"), [(200_000, 3), (200_001, 6)])
def test_a_request_is_long_only_above_the_line(tmp_path, context, price):
    answer = response("a", -100 * DAY, usage(plain=context), model="claude-sonnet-4-5")
    assert cost_of(tmp_path, answer) == pytest.approx(context * price / 1e6)
