"""The course's math tools, as plain functions. Work that is too large is refused before it starts.

Lesson 10's server offers them as they are, so each docstring is a description that a model reads.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Annotated, Any

from pydantic import PlainValidator, WithJsonSchema

from . import exact_numbers as exact
from . import expressions

# Over MCP, a number arrives as JSON, or as text such as 1/3 or ~1.414.
FORMS = [{"type": "integer"}, {"type": "number"}, {"type": "string", "pattern": "^~|/"}]
Number = Annotated[exact.Value, PlainValidator(exact.read), WithJsonSchema({"anyOf": FORMS})]


def calculate(steps: str) -> Any:
    """Do any arithmetic exactly, in steps `name = expression` with `;` between them. The last step
    is the result. A step may be an equation in x. It knows + - * / % **, abs, round, ceil, floor,
    min, max and the functions below."""
    return expressions.calculate(steps, FUNCTIONS)


def add(a: Number, b: Number) -> Number:
    """Add two numbers."""
    return a + b


def subtract(a: Number, b: Number) -> Number:
    """Subtract b from a."""
    return a - b


def multiply(a: Number, b: Number) -> Number:
    """Multiply two numbers."""
    return a * b


def divide(a: Number, b: Number) -> Number:
    """Divide a by b."""
    return a / b


def remainder(a: Number, b: Number) -> Number:
    """The remainder of a divided by b."""
    return a % b


def power(a: Number, b: Number) -> Number:
    """Raise a to the power b."""
    return exact.power(a, b)


def sqrt(a: Number) -> Number:
    """The square root."""
    return exact.power(a, Fraction(1, 2))


def cbrt(a: Number) -> Number:
    """The cube root."""
    return -exact.power(-a, Fraction(1, 3)) if a < 0 else exact.power(a, Fraction(1, 3))


def factorial(n: int) -> int:
    """The factorial."""
    return math.factorial(count(n, most=1400))


def double_factorial(n: int) -> int:
    """n * (n - 2) * (n - 4) and so on."""
    return math.prod(range(count(n, most=2600), 0, -2))


def tetration(a: Number, b: int) -> Number:
    """A tower of powers, made of b copies of a."""
    result: exact.Value = Fraction(1)
    for _ in range(count(b, most=100)):
        result = exact.power(a, result)
    return result


def log(a: Number, base: Number | None = None) -> Number:
    """The logarithm: the natural one, unless a base is given."""
    if a <= 0 or (base is not None and (base <= 0 or base == 1)):
        raise ValueError("A logarithm needs a positive number, and a positive base other than 1.")
    return math.log(a) if base is None else round(math.log(a, base), 14)


def sin(a: Number) -> Number:
    """The sine, in radians."""
    return math.sin(a)


def cos(a: Number) -> Number:
    """The cosine, in radians."""
    return math.cos(a)


def tan(a: Number) -> Number:
    """The tangent, in radians."""
    return math.tan(a)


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


def primes_between(low: int, high: int) -> list[int]:
    """List the primes from low to high."""
    if not 0 <= high - low <= 10_000:
        raise ValueError("high must be at least low, and at most 10,000 above it.")
    return [n for n in range(math.ceil(low), math.floor(high) + 1) if is_prime(n)]


def add_list(numbers: list[Number]) -> Number:
    """Add up a list that another tool returned."""
    return sum(numbers, Fraction(0))


def fibonacci_numbers(n: int) -> list[int]:
    """List the first n Fibonacci numbers, from 0."""
    numbers, n = [0, 1], count(n, most=1000)
    while len(numbers) < n:
        numbers.append(numbers[-2] + numbers[-1])
    return numbers[:n]


def strings_to_chars_to_int(string: str) -> list[int]:
    """List the character codes of a string."""
    count(len(string), most=1000)
    return [ord(character) for character in string]


def int_list_to_exponential_sum(numbers: list[int]) -> Number:
    """The sum of e to the power of each number."""
    return math.fsum(map(math.exp, numbers))


def mine(a: Number, b: Number) -> Number:
    """A special tool."""  # Vague on purpose: no model can know that this is a - 2b.
    return a - 2 * b


# What an expression may call, in the order in which a model is shown them.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (
        *(add, subtract, multiply, divide, remainder, power, sqrt, cbrt),
        *(factorial, double_factorial, tetration, log, sin, cos, tan),
        *(is_prime, primes_between, add_list, fibonacci_numbers),
        *(strings_to_chars_to_int, int_list_to_exponential_sum, mine),
    )
}


def count(n: exact.Value | int, most: int) -> int:
    """Refuse before computing: a server that is busy with one huge number serves nobody."""
    if n < 0 or n != int(n):
        raise ValueError("The number must be whole, and not negative.")
    if n > most:
        raise ValueError(f"The number is too large: the limit is {most:,}.")
    return int(n)


@contextmanager
def failures_as(kind: type[Exception]) -> Iterator[None]:
    """Whatever goes wrong with a sum in this block is raised as `kind`, in plain words."""
    try:
        yield
    except ZeroDivisionError as error:
        raise kind("Division by zero is undefined.") from error
    except OverflowError as error:
        raise kind(exact.TOO_LARGE) from error
    except ValueError as error:
        raise kind(str(error)) from error
