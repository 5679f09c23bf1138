"""Claim a port for a server."""

import socket

from ladder.errors import LadderError


def listen(host: str, port: int) -> socket.socket:
    """Claim the port first, so that a busy one gets a clear error. Port 0 is any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both = host == "::" and socket.has_dualstack_ipv6()
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=both)
    except (OSError, OverflowError) as error:
        raise LadderError(
            f"Cannot listen on {host}:{port}: {error}. Try another --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
