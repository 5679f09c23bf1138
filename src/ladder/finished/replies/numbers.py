"""The numbers in a text, and those in a tool's result."""

import re
from typing import Any

from ladder.finished.calls.arguments import read_number

NUMBER = re.compile(r"(?:(?<![\w)])-)?(?:\d++(?:\.\d++)?|(?<!\w)\.\d++)(?:[eE][-+]?\d++)?")
GROUPED = re.compile(r"(?<![\d,])\d{1,3}(?>(?:,\d{3})+)(?!\d)")


def ungrouped(text: str) -> str:
    """Without thousands separators."""
    return GROUPED.sub(lambda match: match[0].replace(",", ""), text)


def numbers_in(text: str, known: str = "") -> list[int | float]:
    """`1,250` is one number if `known` holds 1250, and otherwise two."""
    joined = GROUPED.sub(lambda m: bare if (bare := m[0].replace(",", "")) in known else m[0], text)
    found = (read_number(match[0]) for match in NUMBER.finditer(joined))
    return [number for number in found if number is not None]


def numbers_returned(result: Any) -> list[int | float]:
    """Numbers as values: not the 2 in a file called slide-2.pptx, and not True."""
    if isinstance(result, list):
        return [number for item in result for number in numbers_returned(item)]
    return [result] if type(result) is int or isinstance(result, float) else []
