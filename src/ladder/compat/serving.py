"""Start a server script over HTTP."""

import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ladder.finished.servers.connection import HttpServer, python_server, time_limit, watching
from ladder.finished.servers.serving import listen, readable, serve

__all__ = ["listen", "own_http_server", "readable", "serve"]


@contextmanager
def own_http_server(script: Path) -> Iterator[HttpServer]:
    """Run a server script on a free port, and stop it afterwards. It must print its URL."""
    server = python_server(script, "--port", "0")
    with watching(server) as log:
        command = [server.command, *server.args]
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + time_limit()
            while not (url := re.search(rb"http://\S+/mcp", _read_all(log))):
                if process.poll() is not None:
                    raise ConnectionError("stopped before it was ready. Run it alone to see why.")
                if time.monotonic() > deadline:
                    raise TimeoutError
                time.sleep(0.02)
            yield HttpServer(url[0].decode())
        finally:
            process.kill()
            process.wait()


def _read_all(log: Any) -> bytes:
    log.seek(0)
    return bytes(log.read())
