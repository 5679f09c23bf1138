"""The agent's tools, other than its todo list. Each raises ValueError if it cannot do its job."""

import re
import unicodedata
import zlib
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

from . import exact_numbers as exact
from . import expressions, math_tools
from .agent_memory import Memory
from .agent_steps import quoted
from .passages import load_passages
from .word_stems import terms

HERE = Path(__file__).resolve().parents[1]  # The lessons' folder.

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


class NotOneSum(ValueError):
    """The text is something other than one sum, such as words, or two sums."""


def calculator(expression: str) -> Any:
    """Lesson 10's `calculate`, for one sum as a person would type it."""
    return calculation(expression)["result"]


def calculation(expression: str) -> dict[str, Any]:
    """A step's `result`. If JSON cannot hold it, also `rounded`, and `exact` for a fraction."""
    with math_tools.failures_as(ValueError):
        value = _value_of(expression)
        result = exact.as_json(value)
        if exact.written(value) == str(result):
            return {"result": result}
    if isinstance(value, Fraction) and len(str(value)) <= LONGEST_FRACTION:
        return {"result": result, "rounded": True, "exact": str(value)}
    return {"result": result, "rounded": True}


def check_sum(expression: str) -> None:
    """Raises NotOneSum for anything but one sum. `1 / 0` is one, and fails only when it runs."""
    try:
        _value_of(expression)
    except (ValueError, ArithmeticError) as error:
        if isinstance(error, NotOneSum):
            raise


def _value_of(expression: str) -> exact.Value:
    text = expression.strip().rstrip("=; ")
    for pattern, replacement in NOTATION.items():
        text = re.sub(pattern, replacement, text)
    with suppress(expressions.Unreadable):
        if not NOT_ONE_SUM.search(text):
            value = math_tools.calculate(text)
            if isinstance(value, exact.Value):  # Some of the tools give a list, or yes or no.
                return value
    raise NotOneSum(
        f"Cannot calculate {quoted(expression, 80)}. Give one sum, of numbers without commas, "
        "brackets, + - * / % ** and functions such as sqrt."
    )


def weather(location: str) -> str:
    seed = zlib.crc32(location.casefold().encode())
    sky = ("sunny", "cloudy", "rainy", "windy")[seed % 4]
    return f"{location}: {sky}, {5 + seed // 4 % 25} C (simulated, not a real forecast)"


def search(query: str) -> list[dict[str, str]]:
    passages = load_passages(HERE.parent / "rag_docs")
    shared = {p: len(set(terms(query)) & set(terms(p.text))) for p in passages}
    best = sorted(filter(shared.get, passages), key=lambda passage: -shared[passage])[:3]
    return [{"file": passage.file, "text": passage.text} for passage in best]


def remember(memory: Memory, agent_id: str, key: str, value: Any) -> Any:
    memory.add(agent_id, values={key: value})
    return value


def recall(memory: Memory, agent_id: str, key: str) -> Any:
    if not (found := memory.recall(agent_id, key)):
        raise ValueError(f"Nothing is remembered as {key}.")
    return found["value"]
