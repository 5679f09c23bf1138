"""Read documents in a second process, which is stopped if one takes too much time or memory.

A file of a few kilobytes can keep a parser busy for hours, or crash it. This is a plain subprocess:
`multiprocessing` would run the caller's script again, and `resource` does not exist on Windows.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import IO, Any

import psutil

from ladder.errors import LadderError
from ladder.finished.search.passages import Document, read_document
from ladder.finished.search.readers.blocks import Unreadable
from ladder.text import size_text

# With -P, a `csv.py` among the documents in the working folder is not imported.
COMMAND = [sys.executable, "-P", "-m", __name__]
# What one file may take: so much to begin with, more for each MB of it, and so much at most.
SECONDS, SECONDS_PER_MB, MOST_SECONDS = 15, 10, 180  # Of processor time.
MEMORY, MEMORY_PER_MB, MOST_MEMORY = 1e9, 40e6, 3e9


class Stopped(ValueError):
    """The reader failed. The cause may lie outside the file, so the file is tried again later."""


class Worker:
    """It starts when it is first needed, and again after a file has stopped it."""

    def __init__(self) -> None:
        self.child: subprocess.Popen[bytes] | None = None
        self.thread = ThreadPoolExecutor(1)  # It waits on the pipes, which have no timeout.

    def read(self, name: str, data: bytes) -> Document:
        child = self.child or self._start()
        seconds = min(SECONDS + SECONDS_PER_MB * len(data) / 1e6, MOST_SECONDS)
        memory = min(MEMORY + MEMORY_PER_MB * len(data) / 1e6, MOST_MEMORY)
        try:
            deadline = self._spent() + seconds
            reply = self.thread.submit(_exchange, child, (name, data, seconds))
            while not wait([reply], timeout=0.02).done:
                if self.process.memory_info().rss > memory:
                    raise MemoryError
                if self._spent() > deadline:
                    raise TimeoutError
            if isinstance(result := reply.result(), MemoryError):
                raise result
        except (MemoryError, TimeoutError) as error:
            self._stop()
            slow = isinstance(error, TimeoutError)
            limit = f"{seconds:.0f} s" if slow else f"{size_text(memory)} of memory"
            raise Unreadable(f"reading it takes over the limit of {limit}; split it") from None
        except (OSError, EOFError, pickle.UnpicklingError, psutil.Error) as error:
            self._stop()
            raise Stopped("its reader crashed; open it and save it again") from error
        if isinstance(result, Document):
            return result
        if isinstance(result, ImportError):
            raise Stopped(f"its reader needs {result.name}; install Agent Ladder again")
        raise result

    def close(self) -> None:
        self._stop()
        self.thread.shutdown()

    def _start(self) -> subprocess.Popen[bytes]:
        self.child = child = subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert child.stdout
        self.process = psutil.Process(child.pid)
        try:  # In a virtual environment on Windows, the child only launches the real process.
            self.process = psutil.Process(pickle.load(child.stdout))
        except (EOFError, pickle.UnpicklingError) as error:
            check = " ".join(COMMAND)
            raise LadderError(f"The document reader did not start. To see why: {check}") from error
        return child

    def _stop(self) -> None:
        if child := self.child:
            self.child = None
            with suppress(psutil.Error):
                self.process.kill()
            with suppress(OSError), child:  # This closes the pipes, and waits.
                child.kill()

    def _spent(self) -> float:
        return sum(self.process.cpu_times()[:2])


def _exchange(child: subprocess.Popen[bytes], request: object) -> Any:
    assert child.stdin and child.stdout
    _send(request, child.stdin)
    return pickle.load(child.stdout)


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def serve() -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr  # A library may print.
    _send(os.getpid(), replies)
    while True:
        name, data, seconds = pickle.load(sys.stdin.buffer)
        faulthandler.dump_traceback_later(10 * seconds, exit=True)  # In case nobody is watching.
        try:
            _send(read_document(name, data), replies)
        except (Unreadable, MemoryError, ImportError) as error:
            _send(error, replies)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    with suppress(EOFError):
        serve()
