"""The numbers in what a model wrote: which it states, and how to hide those that it worked out."""

import re
from fractions import Fraction

NUMBER = r"(?:\d+/[1-9]\d*|\d*\.?\d+(?:e[-+]?\d{1,3})?)"  # 7, 2.5, 1/3 or 1e+20.
SIGNED = re.compile(rf"(?:(?<![\w)])-)?{NUMBER}")
OPERATOR = re.compile(r"[-+*/×÷^!√%]| x |sqrt|plus|minus|times|divided")
VERDICTS = {"True": r"\W*(true|yes)\b", "False": r"\W*(false|no)\b"}


def tidied(text: str) -> str:
    """-$1,250 becomes -1250."""
    return re.sub(r"(?<=\d),(?=\d{3}\b)|[$€£]", "", text).replace("\N{MINUS SIGN}", "-")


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
    if result in VERDICTS:
        return bool(re.match(VERDICTS[result], said, re.IGNORECASE))
    said = said.lower().replace("\N{EN DASH}", "-")
    stated = SIGNED.findall(said if result.startswith("[") else tidied(said))
    true = SIGNED.findall(result)
    if not said or len(stated) != len(true) or any(len(number) > 4200 for number in stated):
        return False
    return all(map(close, stated, true))


def without_results(method: str) -> str:
    """`6 * 7 = 43, and 43 + 1 = 44` becomes `6 * 7 = n1, and n1 + 1 = n2`."""
    names: dict[str, str] = {}

    def hide(match: re.Match[str]) -> str:
        equals, number, goes_on = match[1] or "", match[2], match[3] is not None
        clause = re.split(r"\. |\n", match.string[: match.start()])[-1]
        if equals and not goes_on and OPERATOR.search(clause):  # Not in `1 hour = 60 minutes`.
            names.setdefault(number, f"n{len(names) + 1}")
        return equals + names.get(number, number)

    return re.sub(rf"([=≈] *)?(?<![\w.])(-?{NUMBER})(?=(\w| *[-+*/×÷^])?)", hide, tidied(method))
