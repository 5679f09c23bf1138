"""Under start.py, a command has its signals and its exit status as it does without it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import ROOT, posix_only

pytestmark = [posix_only, pytest.mark.cold]
# start.py with nothing to install. As "nt" it takes the Windows branch, on this system's signals.
LAUNCH = """
import os, sys, types, start
start.install, start.PYTHON = lambda *_: None, sys.executable
start.os = types.SimpleNamespace(**vars(os) | {"name": sys.argv[1]})
sys.exit(start.main(sys.argv[2:]))
"""
# Like the agent's chat, it goes on after Ctrl-C, and ends in good order at SIGTERM.
COMMAND = """
import signal, sys, time
signal.signal(signal.SIGTERM, lambda *_: sys.exit(130))
try:
    print("Waiting.", flush=True)
    for _ in range(6000):
        time.sleep(0.01)
except KeyboardInterrupt:
    print("Going on.", flush=True)
print(input())
"""
SYSTEMS = pytest.mark.parametrize("system", ["posix", "nt"])


@contextmanager
def started(system, *arguments):
    shutil.copy(ROOT / "start.py", ".")
    with subprocess.Popen(
        [sys.executable, "-c", LAUNCH, system, *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def waiting(system):
    Path("ladder.py").write_text(COMMAND)  # `python -m` finds this before the package.
    with started(system, "wait") as process:
        assert process.stdout.readline() == "Waiting.\n"
        yield process


@SYSTEMS
def test_ctrl_c_is_the_commands_to_handle(system):
    with waiting(system) as process:
        os.killpg(process.pid, signal.SIGINT)  # A terminal sends it to the whole group.
        assert process.stdout.readline() == "Going on.\n"
        assert process.communicate("Typed.\n", timeout=120)[0] == "Typed.\n"
    assert process.returncode == 0


def test_sigterm_reaches_the_command():
    with waiting("posix") as process:
        process.terminate()
        assert process.wait(60) == 130


@SYSTEMS
def test_the_exit_status_is_the_commands(system):
    with started(system, "dance") as process:
        assert process.wait(60) == 2
