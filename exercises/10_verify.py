"""Accept no number that no tool returned.

`claim` is the model's final answer, such as "420" or "[420.0]". `results` holds what the tools
returned: numbers, lists of numbers, or True and False. Say whether the claim is one of the numbers.

    ladder check 10
    ladder hint 10
"""

from typing import Any


def is_backed(claim: str, results: list[Any]) -> bool:
    raise NotImplementedError  # Replace this line.
