"""Write the repair loop.

`ask(feedback)` gives a model's reply; feedback is None the first time. `validate(reply)` gives a
value, or raises ValueError with the cause. Return the first valid value, passing each cause to the
next `ask`. After `attempts` bad replies, return None.

    ladder check 02
    ladder hint 02
"""

from collections.abc import Callable
from typing import Any


def repair(ask: Callable[[str | None], str], validate: Callable[[str], Any], attempts: int) -> Any:
    raise NotImplementedError  # Replace this line.
