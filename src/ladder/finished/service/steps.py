"""What a plan's steps may be, and the check that every plan passes before it runs.

Lesson 09b has a plainer check, in `agent_steps.py`. This one also reads conditions, mends an
argument's type, and lets a todo's number come from an earlier step.
"""

import re
from typing import Any

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_known_arguments, find_tool
from ladder.finished.calls.tool import Tool, object_schema
from ladder.helpers import agent_steps

Json = dict[str, Any]
Step = dict[str, Any]  # {"tool": ..., "arguments": {...}}, and "when" if it has a condition.
MOST_STEPS, REFERENCE = agent_steps.MOST_STEPS, agent_steps.REFERENCE
referred_to = agent_steps.referred_to
WORDY = ("weather", "search", "todo_list")  # Only a reader can take a value from their results.
CONDITION = re.compile(r"(?P<word>if|unless) (?P<claim>.+)|otherwise", re.IGNORECASE | re.DOTALL)

TEXT = {"type": "string", "pattern": r"\S", "maxLength": 4000}
NUMBER = {"type": "integer", "minimum": 1, "maximum": 10**9}
UPDATE = object_schema(id=NUMBER, text=TEXT, done={"type": "boolean"}) | {"required": ["id"]}
TOOLS = [
    Tool("calculator", "Work out an arithmetic expression.", object_schema(expression=TEXT)),
    Tool("weather", "Get the weather in a place.", object_schema(location=TEXT)),
    Tool("search", "Search the logistics documents.", object_schema(query=TEXT)),
    Tool("todo_add", "Add an item to the todo list.", object_schema(text=TEXT)),
    Tool("todo_list", "Show the todo list.", object_schema()),
    Tool("todo_update", "Reword a todo, or mark it done.", UPDATE),
    Tool("todo_delete", "Delete a todo.", object_schema(id=NUMBER)),
    Tool("remember", "Store a value under a key.", object_schema(key=TEXT, value={})),
    Tool("recall", "Get a stored value. last_result is the last task's.", object_schema(key=TEXT)),
    Tool("reason", "Pause until the user has decided something.", object_schema(question=TEXT)),
]


def check_plan(steps: list[Step]) -> list[Step]:
    """Known tools, valid arguments, and references to earlier steps only. Raises BadReply."""
    if len(steps) > MOST_STEPS:
        raise BadReply(f"A plan may have at most {MOST_STEPS} steps.")
    checked: list[Step] = []
    for number, step in enumerate(steps, start=1):
        try:
            tool, arguments = find_tool(step["tool"], TOOLS), step["arguments"]
            for target in referred_to(arguments):
                if not 1 <= target < number:
                    raise BadReply(f"It refers to step {target}, which is not an earlier step.")
            pending = {k: v for k, v in arguments.items() if isinstance(v, str) and referred_to(v)}
            arguments = check_known_arguments(arguments, tool.schema, pending) | pending
            condition = _condition(step, checked)
        except BadReply as cause:
            raise BadReply(f"Step {number}: {cause}") from cause
        checked.append({"tool": tool.name, "arguments": arguments} | condition)
    return checked


def _condition(step: Step, earlier: list[Step]) -> dict[str, str]:
    if not (when := step.get("when")):
        return {}
    if not (found := CONDITION.fullmatch(when)):
        raise BadReply('"when" must begin with if or unless, or be otherwise.')
    if not (found["claim"] or any("when" in before for before in earlier)):
        raise BadReply("Only a step after one with a condition can have otherwise.")
    if step["tool"] == "reason":
        raise BadReply("A pause cannot have a condition.")
    return {"when": when}


def status_of(plan: dict[str, Any]) -> str:
    """`completed`, `failed`, `paused` at a reasoning step, or `in_progress`."""
    done = plan["results"]
    if done and "error" in done[-1]:
        return "failed"
    if len(done) == len(plan["steps"]):
        return "completed"
    return "paused" if plan["steps"][len(done)]["tool"] == "reason" else "in_progress"
