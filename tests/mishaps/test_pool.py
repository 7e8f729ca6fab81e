"""A pool whose private attributes are gone or have changed, as those of a newer loky or Python may."""

from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from threading import Event
from types import SimpleNamespace

import pytest

from sim.errors import SimWarning
from sim.pool import Calls

PRIVATE = [
    {},
    {"_processes": ["a worker"], "_result_queue": object()},
    {"_processes": {1: "a worker"}, "_result_queue": SimpleNamespace(_writer=7)},
]


def calls_of(function, private):
    def new_pool():
        pool = ThreadPoolExecutor(1)
        return SimpleNamespace(submit=pool.submit, shutdown=pool.shutdown, **private)

    return Calls(function, [(1,), (2,), (3,)], 1, new_pool(), new_pool)


@pytest.mark.parametrize("private", PRIVATE)
def test_a_dead_worker_s_calls_are_still_made_again(private):
    deaths = [BrokenExecutor()]

    def double(number):
        if number == 2 and deaths:
            raise deaths.pop()
        return 2 * number

    calls = calls_of(double, private)
    with pytest.warns(SimWarning):
        assert list(calls) == [2, 4, 6]
    calls.kill()


@pytest.mark.parametrize("private", PRIVATE)
def test_a_busy_worker_that_cannot_be_killed_is_not_waited_for(private):
    release, ended = Event(), []
    calls = calls_of(lambda _: ended.append(release.wait(5)), private)
    calls.begin()
    calls.kill()
    assert not ended
    release.set()
