"""Serve Python functions as MCP tools, and start such a server over HTTP."""

import functools
import re
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mcp.server.mcpserver.exceptions import ToolError

from ladder.errors import LadderError, ToolFailure
from ladder.tools.connection import HttpServer, python_server, time_limit, watching


def readable(function: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides the message of every exception but ToolError, so pass ours on as that."""

    @functools.wraps(function)
    def tool(*values: Any, **named: Any) -> Any:
        try:
            return function(*values, **named)
        except ToolFailure as failure:
            raise ToolError(str(failure)) from failure

    return tool


def listen(host: str, port: int) -> socket.socket:
    """Claim the port first, so that a busy one gets a clear error. Port 0 is any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise LadderError(
            f"Cannot listen on {host}:{port}: {error}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(app: Any, listener: socket.socket) -> None:
    """Run a web application until Ctrl-C."""
    import uvicorn

    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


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
