"""The math tools. Integers stay exact, and a result that would be too large is refused first.

Each docstring is the description that a model reads.
"""

import math
from collections.abc import Callable
from fractions import Fraction

from ladder.errors import ToolFailure

Number = int | float
MOST_DIGITS = 4000  # Python refuses to print or parse more than 4,300, and MCP over stdio hangs.
LARGEST_PRIME_TEST = 10**24  # These witnesses decide every number below 3.3 * 10**24.
WITNESSES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41)
WIDEST_RANGE = 10_000
LONGEST_LIST = 1000
TOO_LARGE = f"The result would have more than {MOST_DIGITS} digits, which is the limit."
CEILING = 10**MOST_DIGITS


def _exact(number: Number) -> Fraction:
    """The number as it was written, so that 0.1 + 0.2 is 0.3."""
    if isinstance(number, int):
        return Fraction(number)
    if not math.isfinite(number):
        raise ToolFailure(f"{number} is not a finite number.")
    return Fraction(str(number))


def _plain(value: Fraction) -> Number:
    if abs(value) >= CEILING:
        raise ToolFailure(TOO_LARGE)
    return int(value) if value.denominator == 1 else _real(float, value)


def _real(function: Callable[..., float], *arguments: Number | Fraction) -> float:
    try:
        if math.isfinite(result := function(*arguments)):
            return result
    except OverflowError:
        pass
    except ValueError as error:
        raise ToolFailure("There is no real result for that input.") from error
    raise ToolFailure("A decimal number here would be above 1e308, which is the limit.")


def _count(n: int, most: int) -> int:
    if n < 0:
        raise ToolFailure("The number must not be negative.")
    if n > most:
        raise ToolFailure(f"The number is too large: the limit is {most:,}.")
    return n


def add(a: Number, b: Number) -> Number:
    """Add two numbers."""
    return _plain(_exact(a) + _exact(b))


def subtract(a: Number, b: Number) -> Number:
    """Subtract b from a."""
    return _plain(_exact(a) - _exact(b))


def multiply(a: Number, b: Number) -> Number:
    """Multiply two numbers."""
    return _plain(_exact(a) * _exact(b))


def divide(a: Number, b: Number) -> Number:
    """Divide a by b."""
    if b == 0:
        raise ToolFailure("Division by zero is undefined.")
    return _plain(_exact(a) / _exact(b))


def remainder(a: Number, b: Number) -> Number:
    """The remainder when a is divided by b."""
    if b == 0:
        raise ToolFailure("Division by zero is undefined.")
    return _plain(_exact(a) % _exact(b))


def power(a: Number, b: Number) -> Number:
    """Raise a to the power b."""
    base, exponent = _exact(a), _exact(b)
    if base == 0 and exponent < 0:
        raise ToolFailure("Division by zero is undefined.")
    if exponent.denominator == 1:
        digits = Fraction(math.log10(max(abs(base.numerator), base.denominator))) * abs(exponent)
        if digits <= MOST_DIGITS:
            return _plain(base ** int(exponent))
        if base.denominator == 1 and exponent > 0:
            raise ToolFailure(TOO_LARGE)
    result = _real(math.pow, a, b)
    return int(result) if result.is_integer() and 0 < abs(result) < 2**53 else result


def sqrt(a: Number) -> Number:
    """The square root of a."""
    if (value := _exact(a)) < 0:
        raise ToolFailure("A negative number has no real square root.")
    root = math.isqrt(int(value))
    return root if root * root == value else _real(math.sqrt, a)


def cbrt(a: Number) -> Number:
    """The cube root of a."""
    value = _exact(a)
    size = abs(int(value))
    root = 1 << (size.bit_length() // 3 + 1)
    while root**3 > size:  # Newton's method on integers, from above.
        root = (2 * root + size // root**2) // 3
    root = -root if value < 0 else root
    return root if root**3 == value else _real(math.cbrt, a)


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
    return _real(math.log, a) if base is None else round(_real(math.log, a, base), 14)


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
    return _plain(sum(map(_exact, numbers), Fraction()))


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
    return _plain(_exact(a) - 2 * _exact(b))


FOUR_OPERATIONS = {tool.__name__: tool for tool in (add, subtract, multiply, divide)}
BASIC: list[Callable[..., object]] = [
    *FOUR_OPERATIONS.values(),
    *(power, sqrt, factorial, double_factorial, tetration),
]
ADVANCED: list[Callable[..., object]] = [
    *(is_prime, primes_between, add_list, cbrt, log, remainder, sin, cos, tan),
    *(fibonacci_numbers, strings_to_chars_to_int, int_list_to_exponential_sum, mine),
]
