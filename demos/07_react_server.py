"""Nine math tools over streamable HTTP, for any number of clients.

    python demos/07_react_server.py [--port 8000]

It listens on 127.0.0.1 only, where the SDK refuses foreign Host and Origin headers. It keeps no
state, so no client can see another's. Each docstring is the description that a model reads.
"""

import argparse
import math
import socket
import sys
from contextlib import suppress
from fractions import Fraction
from typing import Annotated

import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import WithJsonSchema

mcp = MCPServer("math", log_level="WARNING")

Number = Annotated[int | float, WithJsonSchema({"type": "number"})]  # An integer stays exact.
MOST_DIGITS = 4000  # Python refuses to print or parse more than 4,300, and a client would hang.
TOO_LARGE = f"The result is too large: the limit is {MOST_DIGITS} digits, or 1e308 for a decimal."


def exact(number: float) -> Fraction:
    """The number as it was written, so that 0.1 + 0.2 is 0.3."""
    if isinstance(number, float) and not math.isfinite(number):
        raise ToolError(f"{number} is not a finite number.")
    return Fraction(str(number))


def plain(value: Fraction) -> Number:
    whole = value.denominator == 1
    if abs(value) >= 10 ** (MOST_DIGITS if whole else 308):
        raise ToolError(TOO_LARGE)
    return int(value) if whole else float(value)


def count(n: int, most: int) -> int:
    """Refuse before computing: a server that is busy with one huge number serves nobody."""
    if not 0 <= n <= most:
        raise ToolError(f"The number must be from 0 to the limit, {most:,}.")
    return n


@mcp.tool()
def add(a: Number, b: Number) -> Number:
    """Add two numbers."""
    return plain(exact(a) + exact(b))


@mcp.tool()
def subtract(a: Number, b: Number) -> Number:
    """Subtract b from a."""
    return plain(exact(a) - exact(b))


@mcp.tool()
def multiply(a: Number, b: Number) -> Number:
    """Multiply two numbers."""
    return plain(exact(a) * exact(b))


@mcp.tool()
def divide(a: Number, b: Number) -> Number:
    """Divide a by b."""
    if b == 0:
        raise ToolError("Division by zero is undefined.")
    return plain(exact(a) / exact(b))


@mcp.tool()
def power(a: Number, b: Number) -> Number:
    """Raise a to the power b."""
    base, exponent = exact(a), exact(b)
    digits = Fraction(math.log10(max(abs(base.numerator), base.denominator))) * abs(exponent)
    try:
        if exponent.denominator == 1 and digits <= MOST_DIGITS:
            return plain(base ** int(exponent))
        result = math.pow(a, b)
    except OverflowError as error:
        raise ToolError(TOO_LARGE) from error
    except (ValueError, ZeroDivisionError) as error:
        raise ToolError("There is no real result for that input.") from error
    return int(result) if result.is_integer() and 0 < abs(result) < 2**53 else result


@mcp.tool()
def sqrt(a: Number) -> Number:
    """The square root of a."""
    if (value := exact(a)) < 0:
        raise ToolError("A negative number has no real square root.")
    root = math.isqrt(int(value))
    if root * root != value and value > 10**308:
        raise ToolError(TOO_LARGE)
    return root if root * root == value else math.sqrt(a)


@mcp.tool()
def factorial(n: int) -> int:
    """The factorial of n."""
    return math.factorial(count(n, most=1400))


@mcp.tool()
def double_factorial(n: int) -> int:
    """The double factorial of n: n * (n - 2) * (n - 4) and so on."""
    return math.prod(range(count(n, most=2600), 0, -2))


@mcp.tool()
def tetration(a: Number, b: int) -> Number:
    """Tetrate a to b: a tower of powers, made of b copies of a."""
    result: Number = 1
    for _ in range(count(b, most=100)):
        result = power(a, result)
    return result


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
