"""The math agent's tools, as an MCP server over stdio.

    python demos/10_math_server.py [--images DIR] [--out DIR]

Each docstring is the description that a model reads. A result comes back twice: as text, which is
exact or says that it is not (`1/3`, `~1.414...`), and as a JSON number. Tools take either form.
"""

import argparse
import functools
import math
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import PlainValidator, WithJsonSchema

from helpers import exact_numbers as exact
from helpers import expressions, slides

HERE = Path(__file__).resolve().parent
mcp = MCPServer("math", log_level="WARNING")
folders = argparse.Namespace(images=HERE.parent / "demo_files/images", out=Path("ladder_output"))
FUNCTIONS: dict[str, Callable[..., Any]] = {}  # The tools that an expression may call.
READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False)  # A new file each time.

FORMS = [{"type": "integer"}, {"type": "number"}, {"type": "string", "pattern": "^~|/"}]
Number = Annotated[exact.Value, PlainValidator(exact.read), WithJsonSchema({"anyOf": FORMS})]


def tool(function: Callable[..., Any], marks: ToolAnnotations = READS) -> Callable[..., Any]:
    """Offer a function over MCP, with its result in both forms, and its errors in words."""

    @functools.wraps(function)
    def served(**arguments: Any) -> CallToolResult:
        try:  # The SDK hides the message of any exception but ToolError.
            value = function(**arguments)
            text, plain = exact.written(value), exact.as_json(value)
        except ZeroDivisionError as error:
            raise ToolError("Division by zero is undefined.") from error
        except OverflowError as error:
            raise ToolError(exact.TOO_LARGE) from error
        except ValueError as error:
            raise ToolError(str(error)) from error
        return CallToolResult(
            content=[TextContent(text=text)], structured_content={"result": plain}
        )

    mcp.add_tool(served, annotations=marks, structured_output=False)
    return function


writing_tool = functools.partial(tool, marks=ADDS)


def count(n: exact.Value | int, most: int) -> int:
    """Refuse before computing: a server that is busy with one huge number serves nobody."""
    if n < 0 or n != int(n):
        raise ValueError("The number must be whole, and not negative.")
    if n > most:
        raise ValueError(f"The number is too large: the limit is {most:,}.")
    return int(n)


@tool
def calculate(steps: str) -> Any:
    """Do any arithmetic exactly, in steps `name = expression` with `;` between them. The last step
    is the result. A step may be an equation in x. It knows + - * / % **, abs, round, ceil, floor,
    min, max and the functions below."""
    return expressions.calculate(steps, FUNCTIONS)


@tool
def add(a: Number, b: Number) -> Number:
    """Add two numbers."""
    return a + b


@tool
def subtract(a: Number, b: Number) -> Number:
    """Subtract b from a."""
    return a - b


@tool
def multiply(a: Number, b: Number) -> Number:
    """Multiply two numbers."""
    return a * b


@tool
def divide(a: Number, b: Number) -> Number:
    """Divide a by b."""
    return a / b


@tool
def remainder(a: Number, b: Number) -> Number:
    """The remainder of a divided by b."""
    return a % b


@tool
def power(a: Number, b: Number) -> Number:
    """Raise a to the power b."""
    return exact.power(a, b)


@tool
def sqrt(a: Number) -> Number:
    """The square root."""
    return exact.power(a, Fraction(1, 2))


@tool
def cbrt(a: Number) -> Number:
    """The cube root."""
    return -exact.power(-a, Fraction(1, 3)) if a < 0 else exact.power(a, Fraction(1, 3))


@tool
def factorial(n: int) -> int:
    """The factorial."""
    return math.factorial(count(n, most=1400))


@tool
def double_factorial(n: int) -> int:
    """n * (n - 2) * (n - 4) and so on."""
    return math.prod(range(count(n, most=2600), 0, -2))


@tool
def tetration(a: Number, b: int) -> Number:
    """A tower of powers, made of b copies of a."""
    result: exact.Value = Fraction(1)
    for _ in range(count(b, most=100)):
        result = exact.power(a, result)
    return result


@tool
def log(a: Number, base: Number | None = None) -> Number:
    """The logarithm: the natural one, unless a base is given."""
    if a <= 0 or (base is not None and (base <= 0 or base == 1)):
        raise ValueError("A logarithm needs a positive number, and a positive base other than 1.")
    return math.log(a) if base is None else round(math.log(a, base), 14)


@tool
def sin(a: Number) -> Number:
    """The sine, in radians."""
    return math.sin(a)


@tool
def cos(a: Number) -> Number:
    """The cosine, in radians."""
    return math.cos(a)


@tool
def tan(a: Number) -> Number:
    """The tangent, in radians."""
    return math.tan(a)


@tool
def is_prime(n: int) -> bool:
    """Whether n is a prime."""
    witnesses = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)  # Enough for Miller-Rabin here.
    n = count(max(n, 0), most=10**24)
    if n < 2 or any(n % prime == 0 for prime in witnesses):
        return n in witnesses
    twos = ((n - 1) & (1 - n)).bit_length() - 1  # n - 1 = odd * 2**twos.
    odd = (n - 1) >> twos
    return all(
        pow(witness, odd, n) == 1 or any(pow(witness, odd << k, n) == n - 1 for k in range(twos))
        for witness in witnesses
    )


@tool
def primes_between(low: int, high: int) -> list[int]:
    """List the primes from low to high."""
    if not 0 <= high - low <= 10_000:
        raise ValueError("high must be at least low, and at most 10,000 above it.")
    return [n for n in range(math.ceil(low), math.floor(high) + 1) if is_prime(n)]


@tool
def add_list(numbers: list[Number]) -> Number:
    """Add up a list that another tool returned."""
    return sum(numbers, Fraction(0))


@tool
def fibonacci_numbers(n: int) -> list[int]:
    """List the first n Fibonacci numbers, from 0."""
    numbers, n = [0, 1], count(n, most=1000)
    while len(numbers) < n:
        numbers.append(numbers[-2] + numbers[-1])
    return numbers[:n]


@tool
def strings_to_chars_to_int(string: str) -> list[int]:
    """List the character codes of a string."""
    count(len(string), most=1000)
    return [ord(character) for character in string]


@tool
def int_list_to_exponential_sum(numbers: list[int]) -> Number:
    """The sum of e to the power of each number."""
    return math.fsum(map(math.exp, numbers))


@tool
def mine(a: Number, b: Number) -> Number:
    """A special tool."""  # Vague on purpose: no model can know that this is a - 2b.
    return a - 2 * b


@writing_tool
def create_thumbnail(filename: str) -> str:
    """Write a small copy of an image, and give its name."""
    data = slides.thumbnail(folders.images, filename)
    return slides.save(data, folders.out, f"{Path(filename).stem}-thumbnail", ".png")


@writing_tool
def create_slide(title: str, text: str) -> str:
    """Write a one-slide PowerPoint file, and give its name."""
    return slides.save(slides.slide(title, text), folders.out, "slide", ".pptx")


FUNCTIONS |= {
    function.__name__: function
    for function in (
        *(add, subtract, multiply, divide, remainder, power, sqrt, cbrt, log, sin, cos, tan, mine),
        *(factorial, double_factorial, tetration, is_prime, primes_between, add_list),
        *(fibonacci_numbers, strings_to_chars_to_int, int_list_to_exponential_sum),
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=Path, help="the only folder that images are read from")
    parser.add_argument("--out", type=Path, help="the only folder that is written")
    parser.parse_args(namespace=folders)
    mcp.run()
