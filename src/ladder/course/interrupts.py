"""Ctrl-C in an `async` lesson.

asyncio's own handler would wait for a blocking model call to return. Raising KeyboardInterrupt
ends that call, but inside the event loop's own code it can lose a task's wake-up, and the loop
then never closes. So the handler raises in a lesson's code, and cancels the lesson elsewhere.
"""

import asyncio
import signal
from collections.abc import Callable, Coroutine
from types import FrameType
from typing import Any

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
LOOP_PACKAGES = ("asyncio", "anyio", "mcp")
_running: list[asyncio.Task[Any]] = []


class Terminated(KeyboardInterrupt):
    """SIGTERM or SIGHUP. Unlike Ctrl-C, it ends a chat."""


def listen() -> None:
    on_stop(_interrupt)


def on_stop(handler: Callable[[int, FrameType | None], None]) -> None:
    for number in STOPS:
        if number == signal.SIGINT or signal.getsignal(number) != signal.SIG_IGN:  # Mind `nohup`.
            signal.signal(number, handler)


def run_async(coroutine: Coroutine[Any, Any, Any]) -> Any:
    try:
        return asyncio.run(_tracked(coroutine))
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


async def _tracked(coroutine: Coroutine[Any, Any, Any]) -> Any:
    task = asyncio.current_task()
    assert task is not None
    _running.append(task)
    try:
        return await coroutine
    finally:
        _running.remove(task)


def _interrupt(number: int, frame: FrameType | None) -> None:
    if not _running or _running[-1].cancelling() or not _in_loop_code(frame):
        raise KeyboardInterrupt if number == signal.SIGINT else Terminated
    _running[-1].get_loop().call_soon_threadsafe(_running[-1].cancel)


def _in_loop_code(frame: FrameType | None) -> bool:
    while frame and frame.f_code is not _tracked.__code__:
        if frame.f_globals.get("__name__", "").partition(".")[0] in LOOP_PACKAGES:
            return True
        frame = frame.f_back
    return False
