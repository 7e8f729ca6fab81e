"""Making calls on this machine's cores or on a Dask cluster. Either way the results come back in order."""

import atexit
import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from functools import partial
from itertools import starmap
from typing import Any, TypeVar

from sim.errors import ClusterError, needing_extra
from sim.pool import Calls, serve
from sim.runner.build import this_build

T = TypeVar("T")

SECONDS_TO_CONNECT = 3
SECONDS_FOR_A_WORKER = 20
SECONDS_BETWEEN_CHECKS = 5
SECONDS_A_WORKER_IDLES = 300
CALLS_AHEAD_A_THREAD = 4

_idle_pools: dict[int, Any] = {}
"""The last pool by its size, since a search shares out work many times and workers are slow to start."""
# Collected any later, a pool finds its library gone and prints a traceback.
atexit.register(_idle_pools.clear)


def on_cores(function: Callable[..., T], calls: Iterable[tuple[Any, ...]], jobs: int) -> Iterator[T]:
    """Yield the result of each call, made in so many processes. If one dies, its calls are made again."""
    from joblib import effective_n_jobs

    jobs = effective_n_jobs(jobs)
    if jobs == 1:
        yield from starmap(function, calls)
        return
    pool = _idle_pools.pop(jobs, None) or _new_pool(jobs)
    running = Calls(function, calls, CALLS_AHEAD_A_THREAD * jobs, pool, partial(_new_pool, jobs))
    try:
        yield from running
    except BaseException:
        running.kill()
        raise
    _idle_pools.clear()
    _idle_pools[jobs] = running.pool


def _new_pool(jobs: int) -> Any:
    """Return a pool of so many processes, each with one thread."""
    from multiprocessing import resource_tracker

    from joblib.externals.loky import ProcessPoolExecutor

    if os.name == "posix":  # starting it later would let Ctrl-C through to the first worker
        resource_tracker.ensure_running()
    return ProcessPoolExecutor(
        jobs,
        timeout=SECONDS_A_WORKER_IDLES,
        initializer=serve,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )


def on_cluster(function: Callable[..., T], calls: Iterable[tuple[Any, ...]], address: str) -> Iterator[T]:
    """Yield the result of each call, made on a cluster. If a worker dies, the scheduler gives its calls to another."""
    with needing_extra("dask", f"{address}: a cluster", ClusterError):
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

    with _connect(address) as client:
        try:
            ahead = CALLS_AHEAD_A_THREAD * _threads(client, address)
            running: deque[Any] = deque()
            for call in calls:
                running.append(client.submit(_Call(function, call), pure=False))
                if len(running) > ahead:
                    yield _result(running.popleft(), client, address)
            while running:
                yield _result(running.popleft(), client, address)
        except (CancelledError, ClosedClientError, KilledWorker, OSError, ImportError, RuntimeError) as error:
            reason = " ".join(str(error).split())
            raise ClusterError(
                f"{address}: the cluster could not do the work ({reason}); "
                f"its scheduler and workers must stay up, and run the same compaction-sim as this command"
            ) from None


def _connect(address: str) -> Any:
    """Return a client of the scheduler at an address."""
    from distributed import Client

    advice = "start one with `dask scheduler` and give its address, such as tcp://127.0.0.1:8786"
    # Dask would fill in a missing host or port, as from a shell variable that was never set.
    parts = re.fullmatch(r"(?:\w+://)?[^/\s]+:(?P<port>\d{1,5})/?", address)
    if not (parts and 0 < int(parts["port"]) < 2**16):
        raise ClusterError(f"{address}: expected the HOST:PORT of a Dask scheduler; {advice}")
    try:
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        raise ClusterError(
            f"{address}: cannot reach a Dask scheduler there ({error.__cause__ or error}); {advice}"
        ) from None


def _threads(client: Any, address: str) -> int:
    """Count a cluster's threads, once it has a worker."""
    try:
        client.wait_for_workers(1, timeout=SECONDS_FOR_A_WORKER)
    except TimeoutError:
        raise ClusterError(f"{address}: it has no workers; start some with `dask worker`") from None
    return sum(client.nthreads().values())


def _result(future: Any, client: Any, address: str) -> Any:
    """Wait for a result while there are workers. A scheduler that has lost its last would keep us for ever."""
    while True:
        try:
            return future.result(timeout=SECONDS_BETWEEN_CHECKS)
        except TimeoutError:
            if future.status == "error":  # it is the call's own error
                raise
            _threads(client, address)


class _Call:
    """A call for a worker. It hides its arguments from Dask, which would search them and rebuild their tuples."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments, self.build = function, arguments, this_build()

    def __call__(self) -> Any:
        # The function travels by name, so another copy would quietly run other rules.
        if self.build != this_build():
            raise RuntimeError(f"a worker has {this_build()}, not {self.build}")
        return self.function(*self.arguments)
