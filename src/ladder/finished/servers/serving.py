"""Serve a web application on a port."""

import socket
from typing import Any


def serve(app: Any, listener: socket.socket) -> None:
    """Run a web application until Ctrl-C."""
    import uvicorn

    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])
