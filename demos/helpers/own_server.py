"""Run a lesson's HTTP server for as long as the lesson needs it."""

import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def own_server(script: Path) -> Iterator[str]:
    """Start the script on a free port, give the URL that it prints, and stop it afterwards."""
    command = [sys.executable, str(script), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not (url := re.search(r"http://\S+", process.stdout.readline())):
                raise ConnectionError(f"{script.name} did not start. Run it alone to see why.")
            yield url[0]
        finally:
            process.terminate()
