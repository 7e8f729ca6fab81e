"""The lifetimes of caches, against their makers' documents, and the calculator's use of them."""

import pytest

import sim
from sim.harnesses.models import cache_lifetime

DOCUMENTED = {
    300: ["opus", "us.anthropic.claude-sonnet-4-5-v1:0", "gpt-4o", "o3", "gpt-5-mini", "gpt-5.4-nano", "gpt-4.1-mini"],
    1800: ["gpt-4.1", "gpt-5", "gpt-5-codex", "gpt-5.1-codex-mini", "gpt-5.5", "GPT-5.6-Luna", "openai/gpt-6.1-sol"],
    None: ["gemini-3-pro-preview", "deepseek-chat", "gpt-oss-120b", "mine"],
}  # fmt: skip


@pytest.mark.parametrize("seconds", DOCUMENTED)
def test_lifetimes_are_the_documented_ones(seconds):
    assert {name: cache_lifetime(name) for name in DOCUMENTED[seconds]} == dict.fromkeys(
        DOCUMENTED[seconds], seconds
    )


@pytest.mark.parametrize(
    ("scenario", "changes", "seconds"),
    [
        (None, ["model=gpt-5.6"], 1800),
        (None, ["model=gpt-5.6", "policy.preset=pi"], 1800),
        (None, ["policy.preset=codex"], 300),  # no model is named
        ("heavy_coding", ["model=gpt-5.6"], 1800),
        ("workday", ["model=gpt-5.6"], 300),
        ("heavy_coding", ["cache.ttl=10m", "model=gpt-5.6"], 600),
        (None, ["cache.ttl=10m", "model=gpt-5.6"], 600),
    ],
)
def test_a_named_model_brings_its_lifetime_unless_one_is_given(scenario, changes, seconds):
    away = sim.calc(scenario, changes, used="100K", away="20m").to_dict()["away"]
    assert (away["cache_ttl"], away["cache_survives"]) == (seconds, seconds > 1200)


def test_a_model_in_the_settings_brings_its_lifetime_and_keeps_its_price(tmp_path):
    (path := tmp_path / "config.toml").write_text('model = "gpt-5.6"\napproval_policy = "never"')
    usual, short = (sim.calc(None, changes, settings=path) for changes in ([], ["cache.ttl=5m"]))
    assert (usual.scenario.cache.ttl, short.scenario.cache.ttl) == (1800, 300)
    assert usual.to_dict()["costs"] == short.to_dict()["costs"]
