"""What `ladder check 09` tries."""

from typing import Any

HINTS = [
    "enumerate(plan, start=1) gives each step its number.",
    "Compare sets of names with ==. A step may not refer to itself, or to step 0.",
]

TOOLS = {"weather": {"place"}, "note": {"text"}}
FIRST = {"tool": "weather", "arguments": {"place": "Taipei"}}


def allows(answer: Any, tool: str, **arguments: Any) -> bool:
    return bool(answer.may_run([FIRST, {"tool": tool, "arguments": arguments}], TOOLS))


def check_a_good_plan_runs(answer: Any) -> None:
    assert allows(answer, "note", text={"step": 1}), "step 2 may use step 1"


def check_tools_and_arguments(answer: Any) -> None:
    assert not allows(answer, "email", text="hi"), "an unknown tool was allowed"
    assert not allows(answer, "note"), "a missing argument was allowed"
    assert not allows(answer, "note", text="hi", urgent=True), "a surplus argument was allowed"


def check_references_point_back(answer: Any) -> None:
    for step in (0, 2, 3):
        assert not allows(answer, "note", text={"step": step}), f"step 2 may not use step {step}"
