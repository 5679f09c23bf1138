"""Show on stderr that a slow model is still working."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ladder.display.terminal import MARGIN

IN_A_TERMINAL = 1.0  # Seconds between updates of one line.
ELSEWHERE = 10.0  # Seconds between lines, in a notebook or a log.
WIDTH = 72


@contextmanager
def waiting(activity: Callable[[], str]) -> Iterator[None]:
    """While the block runs, say now and then what `activity` reports."""
    started, done = time.monotonic(), threading.Event()
    in_place = sys.stderr.isatty()

    def report() -> None:
        while not done.wait(IN_A_TERMINAL if in_place else ELSEWHERE):
            line = f"{'Working':<{MARGIN}}{time.monotonic() - started:.0f} s: {activity()}"
            # The cursor goes back to the start, so that a notice overwrites this line.
            text = f"{line:<{WIDTH}}\r" if in_place else f"{line}\n"
            print(text, end="", file=sys.stderr, flush=True)

    (thread := threading.Thread(target=report, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
        if in_place:
            print("\r" + " " * WIDTH, end="\r", file=sys.stderr, flush=True)
