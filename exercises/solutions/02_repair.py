"""Write the repair loop."""

from collections.abc import Callable
from typing import Any


def repair(ask: Callable[[str | None], str], validate: Callable[[str], Any], attempts: int) -> Any:
    feedback = None
    for _ in range(attempts):
        reply = ask(feedback)
        try:
            return validate(reply)
        except ValueError as cause:
            feedback = str(cause)
    return None
