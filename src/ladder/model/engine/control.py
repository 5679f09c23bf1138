"""Find, start and stop a model's server, which is the process that its server.json names.

A pid alone may since have gone to another program, so the file also holds when the process began.
"""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path

import filelock
import psutil

from ladder.errors import LadderError
from ladder.extras import require
from ladder.model.engine.store import LocalModel
from ladder.text import write_text

FORMAT = 1
IDLE_SECONDS = 600
LOADING_SECONDS = 600
ENDING_SECONDS = 5


def _began(process: psutil.Process) -> float:
    """On Linux, since the boot: the date that psutil works out moves when the clock is set."""
    return round(process.create_time() - (psutil.boot_time() if psutil.LINUX else 0), 2)


@dataclass(frozen=True)
class Server:
    pid: int
    began: float
    token: str = field(repr=False)
    url: str = ""  # Empty until the model has loaded.

    @classmethod
    def of(cls, pid: int, token: str) -> "Server":
        return cls(pid, _began(psutil.Process(pid)), token)

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"}

    def process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            found = psutil.Process(self.pid)
            # A dying process holds its port until the last of its threads has ended.
            ended = found.status() == psutil.STATUS_ZOMBIE and found.num_threads() <= 1
            if _began(found) == self.began and not ended:
                return found
        return None

    def save(self, folder: Path) -> None:
        stored = json.dumps({"format": FORMAT} | asdict(self))
        write_text(folder / "server.json", stored, private=True)

    def ends_within(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self.process() and time.monotonic() < deadline:
            time.sleep(0.02)
        return not self.process()


@cache  # One object for each folder, so that whoever holds the lock may take it again.
def lock(folder: Path) -> filelock.BaseFileLock:
    """Held while server.json changes."""
    return filelock.FileLock(folder / "server.lock")


def registered(folder: Path) -> Server | None:
    try:
        stored = json.loads((folder / "server.json").read_bytes())
        return Server(int(stored["pid"]), stored["began"], stored["token"], stored["url"])
    except (OSError, ValueError, TypeError, KeyError):
        return None


def running(folder: Path) -> Server | None:
    server = registered(folder)
    return server if server and server.pid > 0 and server.process() else None


def ensure(model: LocalModel, idle: float, notice: Callable[[str], None]) -> Server:
    """The model's server, ready for requests. However many ask at once, one is started."""
    if (server := running(model.folder)) and server.url:
        return server
    require("engine")
    with lock(model.folder):
        if not running(model.folder):
            _launch(model, idle)
            after = f"{idle / 60:.0f} minutes" if idle >= 120 else f"{idle:g} s"
            notice(f"Starting {model.name}. It stays loaded until it has been idle for {after}.")
    deadline = time.monotonic() + LOADING_SECONDS
    while time.monotonic() < deadline:
        with lock(model.folder):  # On Windows, a file cannot be replaced while it is being read.
            server = running(model.folder)
        if not server:
            break
        if server.url:
            return server
        time.sleep(0.05)
    raise LadderError(f"The engine could not load {model.name}. {diagnosis(model.folder)}")


def stop(folder: Path) -> bool:
    """Was there a server to stop?"""
    with lock(folder):
        server = running(folder)
        if server and (process := server.process()):
            with suppress(psutil.NoSuchProcess):
                children = process.children()  # On Windows, the process is only a launcher.
                process.terminate()
                psutil.wait_procs(children, ENDING_SECONDS)
                if not server.ends_within(ENDING_SECONDS):
                    process.kill()
                    server.ends_within(ENDING_SECONDS)
        (folder / "server.json").unlink(missing_ok=True)
    return server is not None


def diagnosis(folder: Path) -> str:
    log = folder / "server.log"
    lines = log.read_text("utf-8", "replace").strip().splitlines() if log.exists() else []
    if not lines:
        return "It was stopped from outside, as when memory runs out. Free some, and try again."
    return (
        "The machine may lack memory or AVX2: then use Ollama. Or the file is damaged or too new: "
        f"then delete {folder}, and run `ladder setup` again. Its log begins:\n"
        + "\n".join(lines[:4])
    )


def _launch(model: LocalModel, idle: float) -> None:
    """In a session of its own, so that it outlives this program and never gets its Ctrl-C."""
    command = [sys.executable, "-X", "faulthandler", "-m", "ladder.model.engine.server"]
    with (model.folder / "server.log").open("wb") as log:
        process = subprocess.Popen(
            [*command, str(model.folder), str(idle)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=Path(sys.prefix),  # Not the learner's folder, which may be deleted or ejected.
            env={name: value for name, value in os.environ.items() if name != "OPENAI_API_KEY"},
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    Server.of(process.pid, secrets.token_hex(16)).save(model.folder)
