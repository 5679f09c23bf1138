"""The service's calculator: lesson 10's `calculate`, for one sum as a person would type it."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

from ladder.errors import ToolFailure
from ladder.helpers import exact_numbers as exact
from ladder.helpers import expressions, math_tools
from ladder.text import shorten

LONGEST_FRACTION = 200  # Characters. A longer one is not handed to the next step.
NOT_ONE_SUM = re.compile(r"[=;#\n]|\d,\d{3}")  # `max(1,250)` would be read as two numbers.
NOTATION: dict[str, str | Callable[[re.Match[str]], str]] = {  # Beyond what `calculate` reads.
    r"(?i)(?<![\d.])([\d.]++) ?% *(?:of\b|\*)": r"(\1 / 100) *",
    r"(?<![\w.])(\d++)!!": r"double_factorial(\1)",
    r"(?<![\w.])(\d++) +factorial\b(?!\()": r"factorial(\1)",
    r"√ *([\d.]+)": r"sqrt(\1)",
    "√": "sqrt",
    "[⁰¹²³⁴-⁹]+": lambda raised: "**" + unicodedata.normalize("NFKC", raised[0]),
    r"\[": "(",
    r"\]": ")",
    r"(?<=[\d)]) ++x ++(?=[\w(])|(?<=\))x(?=\()": "*",
}


def calculator(expression: str) -> dict[str, Any]:
    """A step's `result`. If JSON cannot hold it, also `rounded`, and `exact` for a fraction."""
    with math_tools.failures_as(ToolFailure):
        value = _value_of(expression)
        result = exact.as_json(value)
        if exact.written(value) == str(result):
            return {"result": result}
    if isinstance(value, Fraction) and len(str(value)) <= LONGEST_FRACTION:
        return {"result": result, "rounded": True, "exact": str(value)}
    return {"result": result, "rounded": True}


def read_expression(expression: str) -> None:
    """Raises ToolFailure for anything but one sum. `1 / 0` is one, and fails only when it runs."""
    with suppress(ValueError, ArithmeticError):
        _value_of(expression)


def _value_of(expression: str) -> exact.Value:
    text = expression.strip().rstrip("=; ")
    for pattern, replacement in NOTATION.items():
        text = re.sub(pattern, replacement, text)
    with suppress(expressions.Unreadable):
        if not NOT_ONE_SUM.search(text):
            value = math_tools.calculate(text)
            if isinstance(value, exact.Value):  # Some of the tools give a list, or yes or no.
                return value
    raise ToolFailure(
        f"Cannot calculate {shorten(expression)!r}. Give one sum, of numbers without commas, "
        "brackets, + - * / % ** and functions such as sqrt."
    )
