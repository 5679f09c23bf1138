"""Under start.py, a command has its signals and its exit status as it does without it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from support import ROOT, call, posix_only, wait_for

pytestmark = [posix_only, pytest.mark.cold]
# start.py with nothing to install. As "nt" it takes the Windows branch, on this system's signals.
LAUNCH = """
import os, sys, types, start
start.install, start.PYTHON = lambda *_: None, sys.executable
start.os = types.SimpleNamespace(**vars(os) | {"name": sys.argv[1]})
sys.exit(start.main(sys.argv[2:]))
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


def chat(system):
    server = ROOT / "demos/06c_mcp_llm_server.py"
    return started(system, "agent", "First?", "--chat", "--server", server, "--protocol", "json")


@SYSTEMS
def test_ctrl_c_cancels_only_the_turn(model, system):
    model.says(model.hang, call("read_shipment_status", truck_id="truck_12"), '{"answer": "Late"}')
    with chat(system) as process:
        wait_for(lambda: model.requests)
        os.killpg(process.pid, signal.SIGINT)  # A terminal sends it to the whole group.
        shown, _ = process.communicate("Second?\n", timeout=120)
    assert "The chat goes on" in shown and "Late" in shown and process.returncode == 0


def test_sigterm_reaches_the_command(model):
    model.says(model.hang)
    with chat("posix") as process:
        wait_for(lambda: model.requests)
        process.terminate()
        assert process.wait(60) == 130


@SYSTEMS
def test_the_exit_status_is_the_commands(system):
    with started(system, "dance") as process:
        assert process.wait(60) == 2
