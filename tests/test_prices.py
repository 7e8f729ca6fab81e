"""Prices in dollars a million tokens: input, cache write, cache read, output. Values are providers' list prices."""

import pytest

import sim
from sim.scenario import derived, prices

OPUS = (5, 6.25, 0.5, 25)
SONNET, SONNET_LONG = (3, 3.75, 0.3, 15), (6, 7.5, 0.6, 22.5)


def tariff(file=None, *changes):
    return derived.tariff(sim.load({"priced_on": "2026-04-01", **(file or {})}, changes))


@pytest.mark.parametrize(
    ("model", "rates"),
    [
        ("claude-opus-4-6", OPUS),
        ("Claude Opus 4.6", OPUS),
        ("claude-opus-4-6[1m]", OPUS),
        ("anthropic/claude-haiku-4-5", (1, 1.25, 0.1, 5)),
        ("global.anthropic.claude-opus-4-6-v1", OPUS),
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", (3.3, 4.125, 0.33, 16.5)),  # a tenth more
        ("arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-opus-4-6-v1", OPUS),
        ("claude-opus-5-5@default", (4, 5, 0.2, 20)),
        ("gpt-4o", (2.5, 2.5, 1.25, 10)),  # writing the cache costs nothing extra
    ],
)
def test_list_prices(model, rates):
    assert tariff({"model": model}) == (rates, None, rates)


@pytest.mark.parametrize("day", ["2026-03-12", "2026-03-13", "2099-01-01"])
@pytest.mark.parametrize("ttl", [300, 3600])
def test_the_pinned_default_equals_the_librarys_table(day, ttl):
    model = prices.DEFAULT_MODEL
    assert prices.list_price(model, day, ttl) == prices.look_up(model, day, hour=ttl == 3600)


@pytest.mark.parametrize(
    ("model", "ttl", "price"),
    [
        ("claude-opus-4-6", "5m", 6.25),
        ("claude-opus-4-6", "1h", 10),
        ("claude-haiku-4-5", "1h", 2),
        ("gpt-4o", "1h", 2.5),
    ],
)
def test_a_long_lived_cache_may_cost_more_to_write(model, ttl, price):
    assert tariff({"model": model, "cache": {"ttl": ttl}}).rates.cache_write == price


def test_a_long_context_tier():
    assert tariff({"model": "claude-sonnet-4-5"}) == (SONNET, 200_000, SONNET_LONG)


def test_prices_are_those_of_the_day():
    assert tariff({"priced_on": "2026-03-01"}) == (OPUS, 200_000, (10, 12.5, 1, 37.5))


def test_given_prices_replace_the_models_and_its_tier():
    given = {"input": 1, "cache_write": 2, "cache_read": 0, "output": 4}
    assert tariff({"model": "claude-sonnet-4-5", "prices": given}) == ((1, 2, 0, 4), None, (1, 2, 0, 4))


def test_prices_not_given_keep_their_ratio_to_input():
    assert tariff({"prices": {"input": 10, "output": 7}}).rates == (10, 12.5, 1, 7)


def test_a_given_tier():
    found = tariff({"prices": {"long_context": {"above": "100K", "input": 10}}})
    assert found == (OPUS, 100_000, (10, 12.5, 1, 50))


def test_naming_a_model_sets_aside_the_files_prices_but_not_an_override():
    file = {"prices": {"input": 99}}
    assert tariff(file, "model=claude-sonnet-4-5").rates == SONNET
    assert tariff(file, "prices.output=1", "model=claude-sonnet-4-5").rates == (3, 3.75, 0.3, 1)


def test_a_given_tier_keeps_the_ratios_of_the_given_prices():
    given = {
        "input": 1,
        "cache_write": 2,
        "cache_read": 0,
        "output": 4,
        "long_context": {"above": "100K", "input": 3},
    }
    assert tariff({"prices": given}).long == (3, 6, 0, 12)
