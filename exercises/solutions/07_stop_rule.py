"""Write the loop's stop rule."""

from typing import Any

Call = tuple[str, dict[str, Any]]  # A tool's name and its arguments.


def stop_reason(calls: list[Call], proposed: Call, max_steps: int) -> str | None:
    if len(calls) >= max_steps:
        return "limit"
    return "repeat" if proposed in calls else None
