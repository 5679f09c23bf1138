"""Whether what a model wrote states a number that a tool returned."""

import re
from fractions import Fraction

NUMBER = r"(?:\d+/[1-9]\d*|\d*\.?\d+(?:e[-+]?\d{1,3})?)"  # 7, 2.5, 1/3 or 1e+20.
SIGNED = re.compile(rf"(?:(?<![\w)])-)?{NUMBER}")


def numbers_in(text: str, is_list: bool = False) -> list[str]:
    """-$1,250 gives -1250. In a list, a comma separates two numbers."""
    text = re.sub("[\N{EN DASH}\N{MINUS SIGN}]", "-", text.lower())
    return SIGNED.findall(text if is_list else re.sub(r"(?<=\d),(?=\d{3}\b)|[$€£]", "", text))


def close(said: str, true: str) -> bool:
    """A whole number or a fraction must be exact. A decimal may be rounded: 3.33 states 10/3."""
    gap, size = abs(Fraction(said) - Fraction(true)), abs(Fraction(true))
    if not true.lstrip("-").isdigit() and gap <= size / 10**12:  # A float's last digits are noise.
        return True
    digits, _, exponent = said.partition("e")
    last_place = Fraction(10) ** (int(exponent or 0) - len(digits.partition(".")[2]))
    return gap <= (min(last_place / 2, size / 50) if "." in digits else 0)


def states(said: str, result: str) -> bool:
    """Whether a model's answer, such as `[$1,250]`, gives a tool's result and no other number."""
    if result in ("True", "False"):
        return said.strip("[]`*. ").casefold() == result.casefold()
    stated, true = numbers_in(said, is_list=result.startswith("[")), SIGNED.findall(result)
    if not true:  # A file's name, or an empty list.
        return said.lower().strip("[]`*\"' ") == result.lower().strip("[]")
    if len(stated) != len(true) or any(len(number) > 4200 for number in stated):
        return False
    return all(map(close, stated, true))
