"""Nine math tools over streamable HTTP, for any number of clients.

    python demos/07_react_server.py [--port 8000]

It listens on 127.0.0.1 only, where the SDK refuses foreign Host and Origin headers. It keeps no
state, so no client can see another's. Each docstring is the description that a model reads.
"""

import argparse
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import WithJsonSchema

from helpers import exact_numbers as exact
from helpers import math_tools

mcp = MCPServer("math", log_level="WARNING")
READS = ToolAnnotations(read_only_hint=True)

Number = Annotated[int | float, WithJsonSchema({"type": "number"})]  # An integer stays exact.


def exactly(operation: Callable[..., Any], *numbers: Number) -> Number:
    """Work in fractions, so that 0.1 + 0.2 is 0.3. Only a ToolError's words reach the client."""
    with math_tools.failures_as(ToolError):
        result: Number = exact.as_json(operation(*map(exact.read, numbers)))
    return result


@mcp.tool(annotations=READS)
def add(a: Number, b: Number) -> Number:
    """Add two numbers."""
    return exactly(math_tools.add, a, b)


@mcp.tool(annotations=READS)
def subtract(a: Number, b: Number) -> Number:
    """Subtract b from a."""
    return exactly(math_tools.subtract, a, b)


@mcp.tool(annotations=READS)
def multiply(a: Number, b: Number) -> Number:
    """Multiply two numbers."""
    return exactly(math_tools.multiply, a, b)


@mcp.tool(annotations=READS)
def divide(a: Number, b: Number) -> Number:
    """Divide a by b."""
    return exactly(math_tools.divide, a, b)


@mcp.tool(annotations=READS)
def power(a: Number, b: Number) -> Number:
    """Raise a to the power b."""
    return exactly(math_tools.power, a, b)


@mcp.tool(annotations=READS)
def sqrt(a: Number) -> Number:
    """The square root of a."""
    return exactly(math_tools.sqrt, a)


@mcp.tool(annotations=READS)
def factorial(n: int) -> int:
    """The factorial of n."""
    return int(exactly(math_tools.factorial, n))


@mcp.tool(annotations=READS)
def double_factorial(n: int) -> int:
    """The double factorial of n: n * (n - 2) * (n - 4) and so on."""
    return int(exactly(math_tools.double_factorial, n))


@mcp.tool(annotations=READS)
def tetration(a: Number, b: int) -> Number:
    """Tetrate a to b: a tower of powers, made of b copies of a."""
    return exactly(math_tools.tetration, a, b)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    port = parser.parse_args().port
    try:  # `mcp.run("streamable-http", port=port)` serves too, but cannot say which port 0 became.
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        sys.exit(f"Cannot listen on 127.0.0.1:{port}: {error}. Try another --port.")
    print(f"Serving http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    app = mcp.streamable_http_app(stateless_http=True)
    with suppress(KeyboardInterrupt):
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])
