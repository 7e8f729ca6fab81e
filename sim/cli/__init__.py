"""The command line. Each command reads its flags, calls one function of the API and shows the result.

This file sets up the process. It imports little, so that Ctrl-C is handled from the start.
"""

import atexit
import gc
import os
import signal
import sys
import threading
from typing import Any

from sim.errors import INTERRUPTED

SECONDS_TO_REPEAT_A_SIGNAL = 0.05


def main() -> None:
    """Run the command that the process was started with, and exit with its status."""
    signals: list[int] = []
    try:
        _stop_on_signals(signals)
        # Collecting NumPy's objects on the way out takes a tenth of a short command.
        atexit.register(gc.freeze)
        gc.set_threshold(50_000)  # imports make many objects and no garbage
        # Nothing here needs its threads, which spin as they start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from sim.cli.program import execute
        from sim.cli.streams import forgiving_streams

        execute(forgiving_streams())
    except BaseException as error:
        # A library may turn an interruption into an error of its own, as NumPy does while it is imported.
        if signals or isinstance(error, KeyboardInterrupt):
            sys.exit(INTERRUPTED)
        raise


def _stop_on_signals(received: list[int]) -> None:
    """Take SIGTERM as Ctrl-C, so that child processes are shut down and finished work is kept."""

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def repeat(lost: Any) -> None:
        # Python prints and drops what is raised in a finaliser or a callback from C, and Numba has many.
        if not received:
            sys.__unraisablehook__(lost)
        elif isinstance(lost.exc_value, KeyboardInterrupt) and threading.main_thread().is_alive():
            # A real signal, as a simulated one would not end a wait.
            threading.Timer(SECONDS_TO_REPEAT_A_SIGNAL, os.kill, (os.getpid(), received[-1])).start()

    sys.unraisablehook = repeat
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as a shell sets for a job in the background
            signal.signal(number, stop)
