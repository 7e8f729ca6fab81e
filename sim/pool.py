"""Worker processes that survive being killed, and never outlive the process that started them."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from itertools import islice
from multiprocessing.process import BaseProcess
from typing import Any, Generic, TypeVar

from sim.errors import WorkersKilled, warn

T = TypeVar("T")

SECONDS_BETWEEN_CHECKS = 0.25
MOST_TRIES = 3
STOPS = (signal.SIGINT, signal.SIGTERM)


def serve(parent: int) -> None:
    """Set up a worker. It leaves Ctrl-C to its parent, and ends when its parent does."""

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(SECONDS_BETWEEN_CHECKS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
        threading.Thread(target=follow, daemon=True).start()


class Calls(Generic[T]):
    """Calls of one function in a pool of processes. The results come back in order.

    `pool` is an executor whose workers run `serve`. If a worker dies, `renew` gives another, and what was lost is
    done again. At most `ahead` calls are handed out at a time.
    """

    def __init__(
        self,
        function: Callable[..., T],
        arguments: Iterable[tuple[Any, ...]],
        ahead: int,
        pool: Any,
        renew: Callable[[], Any],
    ) -> None:
        self._function, self._arguments, self._renew, self.pool = function, iter(arguments), renew, pool
        self._due = deque(islice(self._arguments, ahead))
        self._futures: deque[Future[T]] = deque()

    def begin(self) -> None:
        """Hand out the calls that are due."""
        with _signals_held():  # since this may start workers
            for arguments in islice(self._due, len(self._futures), None):
                try:
                    future = self.pool.submit(self._function, *arguments)
                except (BrokenExecutor, OSError) as error:
                    future = Future()
                    future.set_exception(BrokenExecutor(error))
                self._futures.append(future)

    def __iter__(self) -> Iterator[T]:
        while self._due:
            yield self._next()

    def _next(self) -> T:
        """Return the result that is due first, with a new pool for as long as workers die."""
        for tries in range(MOST_TRIES):
            if tries:
                warn("a worker process was killed, so its work is being done again")
                self.pool = self._renew()
            self.begin()
            try:
                result = self._result()
            except BrokenExecutor:
                self.kill()
            else:
                self._due.popleft()
                self._futures.popleft()
                self._due.extend(islice(self._arguments, 1))
                return result
        raise WorkersKilled(
            f"worker processes died {MOST_TRIES} times on the same work, perhaps for lack of memory; "
            "free some, or give fewer --jobs"
        )

    def _result(self) -> T:
        """Wait for the first result, and raise `BrokenExecutor` if a worker dies meanwhile."""
        # A pool waits for ever for the rest of a result whose worker died while sending it.
        while not wait([self._futures[0]], SECONDS_BETWEEN_CHECKS).done:
            if any(worker.exitcode for worker in _workers_of(self.pool)):
                raise BrokenExecutor
        return self._futures[0].result()

    def kill(self) -> None:
        """End the pool and its workers now."""
        with _signals_held():
            workers = _workers_of(self.pool)
            for worker in workers:
                if worker.pid and worker.exitcode is None:
                    with suppress(ProcessLookupError):
                        os.kill(worker.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
            is_closed = _close_results(self.pool)
            self._futures.clear()
        self.pool.shutdown(wait=bool(workers) and is_closed)  # or else the wait might never end


# Neither loky's pool nor Python's has a public way to do the next two things. With one that lacks these attributes,
# results are the same and a dead worker's calls are still made again. But a busy worker is left to finish its call,
# and one that dies in the middle of sending a result is not noticed.


def _workers_of(pool: Any) -> list[BaseProcess]:
    """Return a pool's processes, or none if they cannot be found."""
    processes = getattr(pool, "_processes", None)
    if not isinstance(processes, dict):
        return []
    return [process for process in list(processes.values()) if isinstance(process, BaseProcess)]


def _close_results(pool: Any) -> bool:
    """Close a pool's pipe of results, which ends a wait for half of one. Say whether that could be done."""
    try:
        pool._result_queue._writer.close()
    except AttributeError:
        return False
    return True


@contextmanager
def _signals_held() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM until the end, and in any new process until it runs `serve`."""
    if os.name != "posix" or threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[int] = []
    # A mask is for one thread, and a signal that another one takes would still raise in this one.
    handlers = {number: signal.signal(number, lambda number, _: held.append(number)) for number in STOPS}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
