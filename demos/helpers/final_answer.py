"""Lesson 07's check that a final answer holds no number that the model made up."""

import re
from decimal import Decimal
from typing import Any

NUMBER = re.compile(r"(?:(?<![\w)])-)?\d+(?:\.\d+)?(?:e[+-]?\d{1,3})?")  # 7, -2.5 or 1e+20.


def check_answer(final: str, question: str, results: list[Any]) -> Any:
    """The answer must give a tool's result. The question's numbers may stand beside it."""
    stated, returned = numbers(final), numbers(str(results))
    if invented := stated - returned - numbers(question):
        raise ValueError(f"No tool returned {min(invented)}. Call a tool, or copy an Observation.")
    if (stated or returned) and not stated & returned:
        raise ValueError("No tool returned that. Call a tool, or copy an Observation.")
    bare = final.strip(".* ").replace(",", "").removesuffix(".0")
    return next((result for result in results if str(result) == bare), final)  # "007" stays text.


def numbers(text: str) -> set[Decimal]:
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text).replace("\N{MINUS SIGN}", "-")
    return set(map(Decimal, NUMBER.findall(text)))
