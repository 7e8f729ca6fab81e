"""Numba's cache on disk, tried on a function that is quick to compile."""

import random
from pathlib import Path

import numba
import pytest
from numba.core.caching import CompileResultCacheImpl, FunctionCache, IndexDataCacheFile

from sim.engines.disk_cache import cached


def double(number):
    return 2 * number


@pytest.fixture(autouse=True)
def _cache_here(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))


def comes_from_disk():
    kernel = cached(numba.njit(double))
    assert kernel(21) == 42
    return bool(kernel.stats.cache_hits)


DAMAGE = {
    "emptied": lambda data: b"",
    "cut short": lambda data: data[: len(data) // 2],
    "garbage": lambda data: random.Random(1).randbytes(len(data)),
    "a hole": lambda data: data[: len(data) // 4] + bytes(len(data) // 4) + data[len(data) // 4 * 2 :],
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_rebuilt(suffix, damage):
    assert not comes_from_disk()
    (file,) = Path().rglob(f"*.{suffix}")
    file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [comes_from_disk(), comes_from_disk()] == [False, True]


def test_a_full_disk_costs_only_the_cache(monkeypatch):
    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", lambda *_: Path("/no/such/folder").open("wb"))  # noqa: SIM115
    assert [comes_from_disk(), comes_from_disk()] == [False, False]


def other_arguments(*, only_by_name):
    pass


@pytest.mark.parametrize(
    "name", ["caching.CompileResultCacheImpl", "caching.FunctionCache", "serialize.dumps"]
)
def test_a_numba_without_a_private_name_costs_only_the_cache(monkeypatch, name):
    kernel = numba.njit(double)
    with monkeypatch.context() as newer:
        newer.delattr(f"numba.core.{name}")
        cached(kernel)
    assert kernel(21) == 42
    assert not list(Path().rglob("*.nbc"))


@pytest.mark.parametrize("method", ["__init__", "load_overload", "save_overload"])
def test_a_numba_whose_cache_takes_other_arguments_costs_only_the_cache(monkeypatch, method):
    monkeypatch.setattr(FunctionCache, method, other_arguments)
    monkeypatch.setattr(FunctionCache, "flush", other_arguments)
    assert [comes_from_disk(), comes_from_disk()] == [False, False]


def test_a_numba_that_would_leave_out_the_checksum_is_given_no_cache(monkeypatch):
    set_up = FunctionCache.__init__

    def with_its_own_format(cache, function):
        cache._impl_class = CompileResultCacheImpl
        set_up(cache, function)

    monkeypatch.setattr(FunctionCache, "__init__", with_its_own_format)
    assert [comes_from_disk(), comes_from_disk()] == [False, False]
