"""Write a plan check."""

from typing import Any


def may_run(plan: list[dict[str, Any]], tools: dict[str, set[str]]) -> bool:
    for number, step in enumerate(plan, start=1):
        if set(step["arguments"]) != tools.get(step["tool"]):
            return False
        for value in step["arguments"].values():
            if isinstance(value, dict) and not 1 <= value["step"] < number:
                return False
    return True
