"""`sim logs --by`, a subscriber's allowance, and lock-outs."""

import csv

import numpy as np
import pytest
from pytest import approx

from sim.commands.advise.lockouts import block_ratios, lock_outs
from sim.logged.allowance import allowance_of
from sim.logged.ledger import Ledger
from sim.logs.gathering import read_corpus
from tests.commands import cli
from tests.logs import making as m
from tests.pages import page, shows

HOUR = 3600
EPOCH = int(m.START.timestamp())  # noon on a Monday


def call(hours, dollars=1, **fields):
    """A request that costs so much, nearly all of it for output."""
    return m.response(f"call-{hours}", hours * HOUR, m.usage(5, output=40_000 * dollars - 1), **fields)


def hit(hours, resets=None, kind="five_hour"):
    quota = {"status": "rejected", "rateLimitType": kind, "resetsAt": EPOCH + (resets or 0) * HOUR}
    return m.response(
        f"hit-{hours}",
        hours * HOUR,
        m.usage(),
        model="<synthetic>",
        text="You've hit your limit",
        isApiErrorMessage=True,
        error="rate_limit",
        **({"quotaLimits": quota} if resets else {}),
    )


def by(grouping, path, *keys):
    found = cli("logs", path, "--by", grouping, "--json").json()["groups"]
    return [(each[grouping], *(each[key] for key in keys or ("cost_usd", "limit_hits"))) for each in found]


@pytest.fixture
def logs(tmp_path):
    haiku = {"model": "claude-haiku-4-5", "isSidechain": True, "agentId": "a1"}  # a fifth of the price
    m.write_log(
        tmp_path / "one/a.jsonl",
        *(
            call(0),
            m.progress(call(1, 5, **haiku)),
            call(4.5, 2),
            hit(4.6, 5),
            hit(4.7, 5),
            call(5, 4),
            call(12, 8),
        ),
    )
    m.write_log(tmp_path / "two/b.jsonl", call(24 * 7, 20), hit(24 * 8, 24 * 9, "seven_day"))
    return tmp_path


def test_every_call_and_each_lock_out_is_in_one_group(logs):
    assert by("day", logs) == [
        ("2026-06-01", 8, 1),
        ("2026-06-02", 8, 0),
        ("2026-06-08", 20, 0),
        ("2026-06-09", 0, 1),
    ]
    assert by("week", logs) == [("2026-06-01", 16, 1), ("2026-06-08", 20, 1)]
    assert by("model", logs) == [(m.OPUS, 35, 2), ("claude-haiku-4-5", 1, 0)]
    assert by("folder", logs) == [(str(logs / "two"), 20, 1), (str(logs / "one"), 16, 1)]
    assert by("block", logs, "ends", "cost_usd", "limit_hits_by_kind")[:3] == [
        ("2026-06-01T12:00Z", "2026-06-01T17:00Z", 4, {"five_hour": 1}),
        ("2026-06-01T17:00Z", "2026-06-01T22:00Z", 4, {}),
        ("2026-06-02T00:00Z", "2026-06-02T05:00Z", 8, {}),
    ]


def test_a_logged_reset_places_a_block_that_was_opened_elsewhere(tmp_path):
    log = m.write_log(tmp_path / "a.jsonl", call(0), hit(1, 2), call(3, 2), call(7.5, 4))
    assert by("block", log) == [("2026-06-01T09:00Z", 1, 1), ("2026-06-01T15:00Z", 6, 0)]


def test_hits_with_no_time_of_reset_are_one_until_a_call_is_answered(tmp_path):
    log = m.write_log(tmp_path / "a.jsonl", call(0), hit(1), hit(2), call(6), hit(7))
    assert by("day", log) == [("2026-06-01", 2, 2)]


def test_the_page_and_the_table_show_the_groups(logs, tmp_path):
    printed = page(cli("logs", logs, "--by", "block", "--out", tmp_path / "a.csv"))
    assert "2026-06-01 12:00" in printed and shows(printed, 320_000, 4, 8, 20)
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [float(each["cost_usd"]) for each in rows] == [4, 4, 8, 20, 0]


def test_an_unknown_grouping_is_refused(logs):
    assert "'week'" in cli("logs", logs, "--by", "weekly").err


def rollout(path, *readings):
    """Each of (minutes, percent, hour of reset) follows a call that costs $0.15."""
    records = []
    for index, (minutes, percent, resets) in enumerate(readings, 1):
        record = m.codex_count(minutes * 60, (6, 0, 9999), (6 * index, 0, 9999 * index))
        window = {"used_percent": percent, "window_minutes": 300, "resets_at": EPOCH + resets * HOUR + index}
        record["payload"]["rate_limits"] = {"primary": window}
        records.append(record)
    return m.write_log(path, *m.codex_start(), m.codex_prompt(0), *records)


def test_readings_show_the_allowance_without_what_was_used_elsewhere(tmp_path):
    first = [(1, 20, 5), (2, 25, 5), (3, 30, 5), (60, 90, 5), (61, 95, 5), (62, 100, 5), (63, 100, 5)]
    log = rollout(tmp_path / "a.jsonl", *first, (301, 2, 10), (302, 12, 10))
    found = cli("logs", log, "--by", "block", "--json").json()
    assert found["allowances"]["codex"] == approx(
        {"usd": 5 * 0.15 / 0.3, "source": "used_percent", "blocks": 2, "least_usd": 1.5, "most_usd": 3}
    )
    assert [each["limit_hits"] for each in found["groups"]] == [1, 0]


def test_a_small_rise_shows_no_allowance(tmp_path):
    log = rollout(tmp_path / "a.jsonl", (1, 20, 5), (2, 29, 5))
    assert cli("logs", log, "--json").json()["allowances"] == {}


def metered(path, *readings):
    """Each of (minutes, percent, has credits) is a turn that costs $0.15, in a block that is reset after 5 hours."""
    records = []
    for index, (minutes, percent, has_credits) in enumerate(readings, 1):
        record = m.codex_count(minutes * 60, (6, 0, 9999), (6 * index, 0, 9999 * index))
        window = {"used_percent": percent, "window_minutes": 300, "resets_at": EPOCH + 5 * HOUR}
        record["payload"]["rate_limits"] = {"primary": window, "credits": {"has_credits": has_credits}}
        records += [m.codex_prompt(minutes * 60 - 6), record]
    return Ledger(read_corpus(m.write_log(path, *m.codex_start(), *records)))


@pytest.mark.parametrize(
    ("later", "hours"),
    [
        ([(60, 100, False)], 4),
        ([(60, 100, True)], 0),
        ([(60, 100, True), (90, 100, True)], 0),
        ([(60, 100, True), (90, 100, True), (120, 100, False)], 3),  # the credits ran out too
        ([(60, 100, False), (120.1, 100, False)], 1),  # a new turn was answered after an hour
    ],
)
def test_nobody_waits_while_the_work_goes_on(tmp_path, later, hours):
    ledger = metered(tmp_path / "a.jsonl", (55, 50, later[0][2]), *later)
    assert lock_outs(ledger, allowance_of(ledger)) == approx((1, hours))


@pytest.mark.parametrize("ratio", [0.9, 3])
@pytest.mark.parametrize("given", [None, 0.1])
def test_credits_would_have_paid_for_cheaper_or_dearer_work_too(tmp_path, ratio, given):
    ledger = metered(tmp_path / "a.jsonl", (55, 50, True), (60, 100, True), (90, 100, True))
    assert lock_outs(ledger, allowance_of(ledger, given), np.array([ratio])) == (1, 0)


def test_a_reading_from_before_its_own_reset_is_neither_a_hit_nor_a_break_in_the_rise(tmp_path):
    readings = [(299, 100, 5), (302, 2, 10), (303, 100, 5), (304, 22, 10)]
    document = cli("logs", rollout(tmp_path / "a.jsonl", *readings), "--by", "block", "--json").json()
    assert [group["limit_hits"] for group in document["groups"]] == [1, 0]
    assert document["allowances"]["codex"]["usd"] == approx(2 * 0.15 / 0.2)


@pytest.fixture
def ledger(tmp_path):
    """Blocks that were locked after 4 hours at $10, after 1 hour at $12 and after 2 at $20, and one that cost $8."""
    locked = [call(0, 5), call(3, 5), hit(4, 5), call(24, 12), hit(25, 29), call(48, 20), hit(50, 53)]
    return Ledger(read_corpus(m.write_log(tmp_path / "a.jsonl", *locked, call(72, 4), call(74, 4))))


def test_hits_show_the_allowance(ledger):
    assert allowance_of(ledger) == (12, "limit_hits", 3, 10, 20)


@pytest.mark.parametrize(
    ("ratio", "blocks", "hours"),
    [
        (1, 3, 1 + 4 + 3),
        (0.99, 3, 15 - 7 / 0.99),  # a small saving only puts each lock-out off
        (0.5, 2, 3 + 1),
        (0.1, 0, 0),
        (2, 4, 2 + 5 + 5 + 3),
    ],
)
def test_work_that_was_cut_off_would_have_gone_on(ledger, ratio, blocks, hours):
    assert lock_outs(ledger, allowance_of(ledger), np.full(4, ratio)) == approx((blocks, hours))


def test_a_given_allowance_holds_for_every_block(ledger):
    assert lock_outs(ledger, allowance_of(ledger, 24)) == approx((2, (5 - 2) + (5 - 2.4)))
    assert lock_outs(ledger, allowance_of(ledger, 7)) == approx((4, 2 + 5 + 5 + 3))


def test_each_block_has_its_own_ratio(ledger):
    assert block_ratios(ledger, np.array([1, 0, 1, 0.25, 1, 2])).tolist() == [0.5, 1, 0.25, 1.5]
