"""The math tools. Fractions stay exact, and a result that would be too large is refused first.

Each docstring is the description that a model reads.
"""

import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from ladder.errors import ToolFailure
from ladder.finished.calls.rounded import Rounded

Number = int | float
MOST_DIGITS = 4000  # Python refuses to print or parse more than 4,300, and MCP over stdio hangs.
LARGEST_PRIME_TEST = 10**24  # These witnesses decide every number below 3.3 * 10**24.
WITNESSES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)
WIDEST_RANGE = 10_000
LONGEST_LIST = 1000
TOO_LARGE = f"The result would have more than {MOST_DIGITS} digits, which is the limit."
CEILING = 10**MOST_DIGITS


def _is_rounded(number: Number) -> bool:
    """A float that needs more than its 15 sure digits has been rounded to fit."""
    if isinstance(number, Rounded):
        return number.exact is None
    if isinstance(number, int):
        return False
    return abs(number) >= 2**53 or len(Decimal(str(number)).normalize().as_tuple().digits) > 15


def _exact(number: Number) -> Fraction:
    """The number as it was written, so that 0.1 + 0.2 is 0.3."""
    if isinstance(number, Rounded) and number.exact is not None:
        return number.exact
    if isinstance(number, int):
        return Fraction(number)
    if not math.isfinite(number):
        raise ToolFailure(f"{number} is not a finite number.")
    return Fraction(str(number))


def _plain(value: Fraction, *inputs: Number) -> Number:
    """The result as a JSON number. It is rounded if any of the `inputs` was."""
    if abs(value) >= CEILING or value.denominator >= CEILING:
        raise ToolFailure(TOO_LARGE)
    if any(map(_is_rounded, inputs)):
        return _real(float, value)
    if value.denominator == 1:
        return int(value)
    near = float(_real(float, value))
    return near if _exact(near) == value and not _is_rounded(near) else Rounded(near, value)


def _real(function: Callable[..., float], *arguments: Number | Fraction) -> float:
    try:
        if math.isfinite(result := function(*arguments)):
            return Rounded(result)
    except OverflowError:
        pass
    except ValueError as error:
        raise ToolFailure("There is no real result for that input.") from error
    raise ToolFailure("A decimal number here would be above 1e308, which is the limit.")


def _root(value: Fraction, degree: int) -> Fraction | None:
    """The exact root, if there is one."""
    if value < 0 or degree > 100:
        return None
    parts = []
    for part in value.as_integer_ratio():
        root = 1 << (part.bit_length() // degree + 1)
        while root**degree > part:  # Newton's method on integers, from above.
            root = ((degree - 1) * root + part // root ** (degree - 1)) // degree
        parts.append(root)
    return found if (found := Fraction(*parts)) ** degree == value else None


def _count(n: int, most: int) -> int:
    if n < 0:
        raise ToolFailure("The number must not be negative.")
    if n > most:
        raise ToolFailure(f"The number is too large: the limit is {most:,}.")
    return n


def add(a: Number, b: Number) -> Number:
    """Add two numbers."""
    return _plain(_exact(a) + _exact(b), a, b)


def subtract(a: Number, b: Number) -> Number:
    """Subtract b from a."""
    return _plain(_exact(a) - _exact(b), a, b)


def multiply(a: Number, b: Number) -> Number:
    """Multiply two numbers."""
    return _plain(_exact(a) * _exact(b), a, b)


def divide(a: Number, b: Number) -> Number:
    """Divide a by b."""
    if b == 0:
        raise ToolFailure("Division by zero is undefined.")
    return _plain(_exact(a) / _exact(b), a, b)


def remainder(a: Number, b: Number) -> Number:
    """The remainder when a is divided by b."""
    if b == 0:
        raise ToolFailure("Division by zero is undefined.")
    return _plain(_exact(a) % _exact(b), a, b)


def power(a: Number, b: Number) -> Number:
    """Raise a to the power b."""
    base, exponent = _exact(a), _exact(b)
    if base == 0 and exponent < 0:
        raise ToolFailure("Division by zero is undefined.")
    root = base if exponent.denominator == 1 else _root(base, exponent.denominator)
    if root is not None:
        digits = Fraction(math.log10(max(abs(base.numerator), base.denominator))) * abs(exponent)
        if digits <= MOST_DIGITS:
            return _plain(root**exponent.numerator, a, b)
        if base.denominator == 1 and exponent > 0:
            raise ToolFailure(TOO_LARGE)
    return _real(math.pow, a, b)


def sqrt(a: Number) -> Number:
    """The square root of a."""
    if (value := _exact(a)) < 0:
        raise ToolFailure("A negative number has no real square root.")
    root = _root(value, 2)
    return _real(math.sqrt, a) if root is None else _plain(root, a)


def cbrt(a: Number) -> Number:
    """The cube root of a."""
    root = _root(abs(_exact(a)), 3)
    return _real(math.cbrt, a) if root is None else _plain(-root if a < 0 else root, a)


def factorial(n: int) -> int:
    """The factorial of n."""
    return math.factorial(_count(n, most=1400))


def double_factorial(n: int) -> int:
    """The double factorial of n: n * (n - 2) * (n - 4) and so on."""
    return math.prod(range(_count(n, most=2600), 0, -2))


def tetration(a: Number, b: int) -> Number:
    """Tetrate a to b: a tower of powers, made of b copies of a."""
    result: Number = 1
    for _ in range(_count(b, most=100)):
        result = power(a, result)
    return result


def log(a: Number, base: Number | None = None) -> float:
    """The logarithm of a. It is the natural one unless a base is given."""
    if a <= 0 or (base is not None and (base <= 0 or base == 1)):
        raise ToolFailure("A logarithm needs a positive number, and a positive base other than 1.")
    return _real(math.log, a) if base is None else Rounded(round(_real(math.log, a, base), 14))


def sin(a: Number) -> float:
    """The sine of a, in radians."""
    return _real(math.sin, a)


def cos(a: Number) -> float:
    """The cosine of a, in radians."""
    return _real(math.cos, a)


def tan(a: Number) -> float:
    """The tangent of a, in radians."""
    return _real(math.tan, a)


def is_prime(n: int) -> bool:
    """Whether n is a prime number."""
    if n > LARGEST_PRIME_TEST:
        raise ToolFailure("The number is too large: the limit is 10^24.")
    if n < 2 or any(n % prime == 0 for prime in WITNESSES):
        return n in WITNESSES
    twos = ((n - 1) & (1 - n)).bit_length() - 1  # Miller-Rabin: n - 1 = odd * 2**twos.
    odd = (n - 1) >> twos
    return all(
        pow(witness, odd, n) == 1 or any(pow(witness, odd << k, n) == n - 1 for k in range(twos))
        for witness in WITNESSES
    )


def primes_between(low: int, high: int) -> list[int]:
    """The prime numbers from low to high, both included."""
    if not 0 <= high - low <= WIDEST_RANGE:
        raise ToolFailure(f"high must be at least low, and at most {WIDEST_RANGE:,} above it.")
    return [n for n in range(low, high + 1) if is_prime(n)]


def add_list(numbers: list[Number]) -> Number:
    """Add all the numbers in a list."""
    return _plain(sum(map(_exact, numbers), Fraction()), *numbers)


def fibonacci_numbers(n: int) -> list[int]:
    """The first n Fibonacci numbers, starting from 0."""
    numbers = [0, 1]
    while len(numbers) < _count(n, most=LONGEST_LIST):
        numbers.append(numbers[-2] + numbers[-1])
    return numbers[:n]


def strings_to_chars_to_int(string: str) -> list[int]:
    """The character code of each character in a string."""
    if len(string) > LONGEST_LIST:
        raise ToolFailure(f"The string is too long: the limit is {LONGEST_LIST} characters.")
    return [ord(character) for character in string]


def int_list_to_exponential_sum(numbers: list[int]) -> float:
    """The sum of e to the power of each number in a list."""
    return _real(lambda: math.fsum(map(math.exp, numbers)))


def mine(a: Number, b: Number) -> Number:
    """A special tool."""  # Vague on purpose: no model can know that this is a - 2b.
    return _plain(_exact(a) - 2 * _exact(b), a, b)


FOUR_OPERATIONS = {tool.__name__: tool for tool in (add, subtract, multiply, divide)}
BASIC: list[Callable[..., object]] = [
    *FOUR_OPERATIONS.values(),
    *(power, sqrt, factorial, double_factorial, tetration),
]
ADVANCED: list[Callable[..., object]] = [
    *(is_prime, primes_between, add_list, cbrt, log, remainder, sin, cos, tan),
    *(fibonacci_numbers, strings_to_chars_to_int, int_list_to_exponential_sum, mine),
]
