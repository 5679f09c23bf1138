"""Numbers that stay exact, and how they are written down.

A `Fraction` is exact, and a `float` is rounded. Python keeps that up by itself, because any sum
with a float in it gives a float. As text they are `420`, `0.25`, `1/3` and `~1.4142135623730951`.
"""

import math
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any

Value = Fraction | float
MOST_DIGITS = 4000  # Python refuses to print or parse more than 4,300, and a client would hang.
LONGEST_FRACTION = 10**20  # Nobody could read or copy a larger denominator.
TOO_LARGE = f"The result is too large: the limit is {MOST_DIGITS} digits, or 1e308 for a decimal."
NUMBER = re.compile(r"~?[-+]?(\d+/\d*[1-9]\d*|(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?)", re.IGNORECASE)


def read(number: object) -> Value:
    """A JSON number, or a number as text. It is taken as written, so that 0.1 + 0.2 is 0.3."""
    text = str(number).strip()
    if len(text) > 2 * MOST_DIGITS or not NUMBER.fullmatch(text):
        raise ValueError(f"{text[:40]!r} is not a finite number, such as 1250, 0.5 or 1/3.")
    # A float holds 15 digits for certain. One that needs more has been rounded to fit.
    digits = len(Decimal(text).normalize().as_tuple().digits) if isinstance(number, float) else 0
    crowded = isinstance(number, float) and (digits > 15 or abs(number) >= 2**53)
    value = Fraction(text.removeprefix("~"))
    return float(value) if crowded or text.startswith("~") else value


def limited(value: Value) -> Value:
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(TOO_LARGE)
    if max(map(abs, value.as_integer_ratio())) >= 10**MOST_DIGITS:
        raise ValueError(TOO_LARGE)
    return value


def as_json(value: Any) -> Any:
    """For programs. JSON has no fractions, so 1/3 becomes the nearest decimal."""
    if isinstance(value, list):
        return list(map(as_json, value))
    if isinstance(value, Value):
        whole = isinstance(limited(value), Fraction) and value == int(value)
        return int(value) if whole else float(value)
    return value


def written(value: Any) -> str:
    """For models and people. It is exact, or says that it is rounded."""
    if isinstance(value, list):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, float):
        return f"~{value}"
    if not isinstance(value, Fraction):
        return str(value)
    if isinstance(back := read(plain := as_json(value)), Fraction) and back == value:
        return str(plain)
    return str(value) if value.denominator < LONGEST_FRACTION else f"~{plain}"


def power(a: Value, b: Value) -> Value:
    """Exact where it can be. The size is worked out first, since 9 ** 9 ** 9 would never end."""
    if isinstance(a, Fraction) and isinstance(b, Fraction):
        base = a if b.denominator == 1 else root(a, b.denominator)
        digits = Fraction(math.log10(max(abs(a.numerator), a.denominator))) * abs(b)
        if base is not None and digits <= MOST_DIGITS:
            return base**b.numerator
    if a < 0 and b != int(b):
        raise ValueError("There is no real result for that root of a negative number.")
    if not (result := float(a) ** float(b)) and a:
        raise ValueError("The result is too small: the limit is 1e-308.")
    return float(result)


def root(a: Fraction, degree: int) -> Fraction | None:
    """The exact root, if there is one."""

    def whole_root(n: int) -> int:
        guess: int = 1 << (n.bit_length() // degree + 1)
        while guess**degree > n:  # Newton's method on integers, from above.
            guess = ((degree - 1) * guess + n // guess ** (degree - 1)) // degree
        return guess

    if a < 0 or degree > 100:
        return None
    found = Fraction(whole_root(a.numerator), whole_root(a.denominator))
    return found if found**degree == a else None
