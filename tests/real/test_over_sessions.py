"""The interval on a sum over logged sessions, against theory."""

import numpy as np
from pytest import approx

from sim.results.statistics import Estimate, OverSessions, is_clear


def test_the_interval_of_a_total_is_the_binomial_one():
    # 400 sessions, of which half cost 1: a total of 200 with a standard deviation of 10.
    assert OverSessions(400, seed=0).total(np.arange(400) % 2)[:3] == approx((200, 180.4, 219.6), abs=2.5)


def test_the_interval_of_a_ratio_is_that_of_a_share():
    found = OverSessions(400, seed=0).ratio(np.arange(400) % 2, np.ones(400))
    assert found[:3] == approx((0.5, 0.451, 0.549), abs=0.006)


def test_few_sessions_give_the_exact_sum_and_nothing_clear():
    found = OverSessions(2, seed=0).total(np.array([5.0, 5.1]))
    assert found == Estimate(approx(10.1))
    assert not is_clear(found)


def test_a_dozen_affected_sessions_among_many_give_no_interval():
    assert OverSessions(400, seed=0).total(np.append(np.zeros(388), np.arange(1, 13))) == Estimate(78)


def test_it_covers_a_long_tailed_mean():
    # A lognormal with a sigma of 1.5 has a mean of exp(1.125).
    draws, over = np.random.default_rng(0).lognormal(0, 1.5, (3000, 200)), OverSessions(200, seed=0)
    assert np.mean([each.low <= 200 * np.exp(1.125) <= each.high for each in map(over.total, draws)]) >= 0.9
