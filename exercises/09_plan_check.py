"""Write a plan check.

`tools` gives each tool's argument names. A step is {"tool": ..., "arguments": {...}}, and an
argument {"step": N} stands for the result of step N, counted from 1. Say whether the plan may run:
known tools, exactly the right argument names, and references to earlier steps only.

    ladder check 09
    ladder hint 09
"""

from typing import Any


def may_run(plan: list[dict[str, Any]], tools: dict[str, set[str]]) -> bool:
    raise NotImplementedError  # Replace this line.
