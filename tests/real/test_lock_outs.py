"""`sim advise` for a subscriber."""

import pytest
from pytest import approx

import sim
from tests.commands import cli
from tests.logs import making as m
from tests.logs.test_usage import hit
from tests.pages import page, shows

COLD = (50_000 * 6.25 + 100 * 25) / 1e6
"""The dollars of each request: they come ten minutes apart, so the cache has always expired."""


def day(folder, number, requests, *, is_locked=True):
    records = []
    for index in range(requests):
        at = number * m.DAY + index * 600
        records += [m.prompt(at), m.response(f"{number}-{index}", at, m.usage(write=50_000, output=100))]
    locked = [hit(number * 24 + requests / 6, number * 24 + 5)] * is_locked
    m.write_log(folder / f"{number}.jsonl", *records, *locked)


def test_a_longer_cache_avoids_the_lock_outs_that_came_late(tmp_path):
    for number, requests in enumerate([24, 24, 3]):
        day(tmp_path, number, requests)
    result = sim.advise(tmp_path)
    found = result.to_dict()["allowance"]
    assert (found["source"], found["usd"]) == ("limit_hits", approx(24 * COLD))
    assert found["lock_outs"]["unchanged"] == approx({"blocks": 3, "hours": 1 + 1 + 4.5})
    # Four hours now cost a sixth. The half hour writes once at 10 and reads twice at 0.5, so it lasts a little longer.
    ratio = (50_000 * (10 + 2 * 0.5) + 300 * 25) / 1e6 / (3 * COLD)
    assert found["lock_outs"]["cheapest"] == approx({"blocks": 1, "hours": 5 - 0.5 / ratio}, rel=0.01)
    assert found["blocks"] == 3 and shows(page(result), found["usd"], 6.5)


def test_an_allowance_can_be_given(tmp_path):
    for number, requests in enumerate([24, 3]):
        day(tmp_path, number, requests, is_locked=False)
    assert sim.advise(tmp_path).to_dict()["allowance"] is None
    allowance = cli("advise", tmp_path, "--allowance", "$5", "--json").json()["allowance"]
    assert (allowance["source"], allowance["usd"]) == ("given", 5)
    # The sixteenth request passes $5, two and a half hours in.
    assert allowance["lock_outs"]["unchanged"] == approx({"blocks": 1, "hours": 2.5}, abs=0.05)
    assert allowance["lock_outs"]["cheapest"] == {"blocks": 0, "hours": 0}


@pytest.mark.parametrize("written", ["0", "-3", "lots", "4,5"])
def test_a_bad_allowance_is_refused(written, tmp_path):
    done = cli("advise", tmp_path, f"--allowance={written}")
    assert (done.status, "--allowance:" in done.err) == (2, True)
