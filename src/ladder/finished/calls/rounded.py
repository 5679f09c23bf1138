"""A decimal that remembers what it stands for, so that a fraction stays exact from call to call."""

import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

LONGEST_FRACTION = 200  # Characters.
FRACTION = re.compile(r"-?[0-9]{1,4000}/[1-9][0-9]{0,3999}")


class Rounded(float):
    """JSON sees an ordinary number. `exact` is None if no fraction is the true value."""

    exact: Fraction | None

    def __new__(cls, value: float, exact: Fraction | None = None) -> "Rounded":
        self = super().__new__(cls, value)
        self.exact = exact
        return self

    @property
    def fraction(self) -> str:
        """The exact value as text, unless there is none or it is too long to pass around."""
        text = str(self.exact or "")
        return text if len(text) <= LONGEST_FRACTION else ""

    @property
    def text(self) -> str:
        """As lesson 10's server writes it and reads it."""
        return self.fraction or f"~{self}"

    @classmethod
    def described(cls, value: Any, text: str) -> Any:
        """A server's result, with whatever its text adds."""
        if isinstance(value, float) and FRACTION.fullmatch(text):
            return cls(value, Fraction(text))
        return cls(value) if isinstance(value, float) and text == f"~{value}" else value


def restored(value: Any, results: Sequence[Any]) -> Any:
    """A model copies only a result's digits. Give those back the value that they came from."""
    if isinstance(value, list):
        return [restored(item, results) for item in value]
    if isinstance(value, dict):
        return {key: restored(item, results) for key, item in value.items()}
    if type(value) is not float:
        return value
    alike = {result.exact for result in results if isinstance(result, Rounded) and result == value}
    return Rounded(value, alike.pop() if len(alike) == 1 else None) if alike else value


def rounding_notice(value: Any) -> str:
    if not isinstance(value, Rounded):
        return ""
    return f"{value} is rounded." + (f" Exactly, it is {value.fraction}." if value.fraction else "")
