"""Start Python programs from a process that has imported the SDKs already.

The tests start thousands of programs, and importing `openai` and `mcp` is most of what each one
does. So on Linux, `Popen([sys.executable, ...])` starts stand_in.py, which has nursery.py fork the
real program. That is still a process of its own, with its own arguments, environment, folder,
streams and exit status. Its parent and its process id are not what its caller thinks, what
preload.py names is imported already, and it ends without tearing its modules down, so a test of
those is marked `cold`. `pytest --cold` turns all this off.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

HERE = Path(__file__).parent
COLD_START = subprocess.Popen.__init__


@contextmanager
def nursery():
    """Gives the address of a running one. It ends when its input does."""
    with tempfile.TemporaryDirectory() as folder:  # A socket's path must be short.
        address = f"{folder}/socket"
        with subprocess.Popen(
            [sys.executable, "-Xutf8", "-Xfrozen_modules=off", "-B", "-m", "warm.nursery", address],
            cwd=HERE.parent,
            env={name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            assert process.stdout.readline() == b"ready\n"
            yield address


def redirected(address):
    """While this is entered, Python programs come from that nursery."""

    def start(self, args, *more, **options):
        if isinstance(args, list | tuple) and args and str(args[0]) == sys.executable:
            args = [sys.executable, "-IS", HERE / "stand_in.py", address, *args[1:]]
        COLD_START(self, args, *more, **options)

    return mock.patch.object(subprocess.Popen, "__init__", start)
