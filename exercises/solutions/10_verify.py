"""Accept no number that no tool returned."""

from decimal import Decimal, InvalidOperation
from typing import Any


def is_backed(claim: str, results: list[Any]) -> bool:
    flat = [n for result in results for n in (result if isinstance(result, list) else [result])]
    try:
        number = Decimal(claim.strip("[] "))
    except InvalidOperation:
        return False
    return any(number == Decimal(str(n)) for n in flat if not isinstance(n, bool))
