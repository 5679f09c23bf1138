"""Write the loop's stop rule.

`calls` holds the calls made so far, and `proposed` is the next. Return "limit" if `max_steps`
calls have been made already; else "repeat" if the very same call was made before; else None.

    ladder check 07
    ladder hint 07
"""

from typing import Any

Call = tuple[str, dict[str, Any]]  # A tool's name and its arguments.


def stop_reason(calls: list[Call], proposed: Call, max_steps: int) -> str | None:
    raise NotImplementedError  # Replace this line.
