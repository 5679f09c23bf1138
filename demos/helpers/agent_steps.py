"""A plan's steps: the tools that they may name, their check, and how results pass between them."""

import json
import re
from typing import Any

import jsonschema

Step = dict[str, Any]  # {"tool": ..., "arguments": {...}}
MOST_STEPS = 12
REFERENCE = re.compile(r"\{step ?(\d{1,6})\}")  # In an argument: that step's result.

TEXT = {"type": "string", "minLength": 1}
ID = {"type": "integer", "minimum": 1}
# What the planner is told: each tool's description, and the schema of each argument.
MENU: dict[str, tuple[str, dict[str, Any]]] = {
    "calculator": ("Work out an arithmetic expression.", {"expression": TEXT}),
    "weather": ("Get the weather in a place.", {"location": TEXT}),
    "search": ("Search the logistics documents.", {"query": TEXT}),
    "todo_add": ("Add an item to the todo list.", {"text": TEXT}),
    "todo_list": ("Show the todo list.", {}),
    "todo_update": (
        "Reword a todo, or mark it done.",
        {"id": ID, "text": {"type": ["string", "null"]}, "done": {"type": ["boolean", "null"]}},
    ),
    "todo_delete": ("Delete a todo.", {"id": ID}),
    "remember": (
        "Store a value under a key.",
        {"key": TEXT, "value": {"type": ["string", "number"]}},
    ),
    "recall": ("Get a stored value. last_result is the last task's.", {"key": TEXT}),
    "reason": ("Pause until the user has decided something.", {"question": TEXT}),
}


def closed(properties: dict[str, Any]) -> dict[str, Any]:
    """The schema of an object that has exactly these properties."""
    rules = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | rules


def check_plan(steps: Any) -> list[Step]:
    """Known tools, valid arguments, and references to earlier steps only. Raises ValueError."""
    if not isinstance(steps, list) or len(steps) > MOST_STEPS:
        raise ValueError(f'"steps" must be a list of at most {MOST_STEPS} steps.')
    for number, step in enumerate(steps, start=1):
        try:
            jsonschema.validate(step, closed({"tool": {"enum": list(MENU)}, "arguments": {}}))
            fields = MENU[step["tool"]][1]
            needed = [name for name, field in fields.items() if "null" not in field["type"]]
            jsonschema.validate(step["arguments"], closed(fields) | {"required": needed})
        except jsonschema.ValidationError as error:
            raise ValueError(f"Step {number}: {error.message}.") from error
        for target in referred_to(step["arguments"]):
            if not 1 <= target < number:
                raise ValueError(f"Step {number} refers to step {target}, not an earlier step.")
    return steps


def referred_to(value: Any) -> list[int]:
    """The numbers of the steps whose results go into a value."""
    return [int(number) for number in REFERENCE.findall(json.dumps(value))]


def fill_in(step: Step, results: list[Any]) -> dict[str, Any]:
    """A step's arguments, with each {stepN} replaced by that step's result."""

    def text_of(reference: re.Match[str]) -> str:
        result = results[int(reference[1]) - 1]
        text = as_text(result.get("text", result) if isinstance(result, dict) else result)
        return f"({text})" if step["tool"] == "calculator" else text  # -3 squared is (-3) ** 2.

    def filled(name: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if whole := REFERENCE.fullmatch(value):
            result = results[int(whole[1]) - 1]
            if name == "value":  # A remembered number stays a number.
                return result
            if name == "id" and isinstance(result, dict):  # The todo that an earlier step made.
                return result.get("id")
        return REFERENCE.sub(text_of, value)  # What is put in is not read again.

    return {name: filled(name, value) for name, value in step["arguments"].items()}


def numbered(steps: list[Step]) -> str:
    lines = (f"{n}. {step['tool']} {step['arguments']}" for n, step in enumerate(steps, start=1))
    return "\n".join(lines)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def quoted(text: str, limit: int = 200) -> str:
    """For a message: in quotes, and cut if it is long."""
    more = len(text) - limit
    return repr(f"{text[:limit]}... ({more} more characters)" if more > 0 else text)
