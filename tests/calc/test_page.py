"""The page of `sim calc` fits one screen, and what it has no room for is behind `--explain`."""

import pytest

import sim
from sim.page.sketch import Bar
from tests.calc.support import env
from tests.commands import cli
from tests.pages import fits_a_screen, headline, page, shows

MISTAKES = {
    "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE": "0.5",
    "CLAUDE_CODE_AUTO_COMPACT_WINDOW": "many",
    "CLAUDE_CODE_MAX_OUTPUT_TOKENS": "many",
}
TROUBLED = [*env(**MISTAKES), "--base", "120K", "--server-window", "128K"]


@pytest.mark.parametrize(
    "flags",
    [
        [],
        ["--cycle", 9],
        ["--used", "310K", "--away", "75m"],
        ["--preset", "gemini-cli", "--used", "100K", "--set", "model=gemini-2.9-pro"],
        TROUBLED,
        [*TROUBLED, "--used", "125K", "--away", "2h"],
    ],
)
def test_it_fits_a_screen(flags):
    assert fits_a_screen(cli("calc", *flags))


def test_the_gravest_finding_is_shown_and_none_is_lost():
    result = sim.calc(env=MISTAKES, base="120K", server_window="128K")
    findings = result.to_dict()["findings"]
    assert shows(headline(result), len(findings))
    assert findings[0]["fix"] in page(result) and findings[-1]["message"] not in page(result)
    assert all(finding["message"] in page(result.explain()) for finding in findings)


@pytest.mark.parametrize(
    ("used", "sizes"),
    [("50K", [20_000, 30_000, 117_000, 33_000]), ("170K", [20_000, 150_000, 0, 30_000])],
)
def test_the_bar_divides_the_window(used, sizes):
    (bar,) = (block for block in sim.calc(base="20K", used=used)._page().blocks if isinstance(block, Bar))
    assert [share.tokens for share in bar.shares] == sizes


def test_a_wanted_cycle_leads_with_the_window_and_the_base_that_give_it():
    # Six turns of 20K need 12K more than the 108K that is free after a compaction.
    assert shows(headline(sim.calc(cycle=6)), 212_000, 7000)
