"""The intervals that come from drawing the sessions again, against theory."""

import numpy as np
from pytest import approx

from sim.results.statistics import OverSessions, bootstrap_interval


def test_the_interval_leaves_out_one_fortieth_at_each_end():
    assert bootstrap_interval(500, np.arange(1001))[:3] == approx((500, 25, 975))


def test_the_interval_of_a_total_is_the_binomial_one():
    # 400 sessions, of which half cost 1: a total of 200 with a standard deviation of 10.
    total = OverSessions(400, seed=0).total(np.arange(400) % 2)
    assert total[:3] == approx((200, 200 - 19.6, 200 + 19.6), abs=2.5)
