"""What a model may write as a plan. The schema rules out what a check would only have to refuse."""

from ladder.finished.calls.tool import Schema, object_schema
from ladder.finished.service.plan_prompt import CHANGES
from ladder.finished.service.steps import MOST_STEPS

MOST_CHOICES = 200  # Providers limit the size of an enum.
TEXT = {"type": "string"}
SHORT = TEXT | {"maxLength": 200}  # A small model can repeat a word without end.
WHEN = TEXT | {"pattern": "^(always|otherwise|(if|unless) .+)$"}
EARLIER_STEP = TEXT | {"pattern": r"^\{step[0-9]+\}$"}  # A todo that it adds has no number yet.


def plan_schema(todo_numbers: list[int]) -> Schema:
    """Only a step that changes something has a condition: a lookup does no harm."""
    real = {"enum": todo_numbers} if 0 < len(todo_numbers) <= MOST_CHOICES else {}
    todo = {"anyOf": [{"type": "integer"} | real, EARLIER_STEP]}
    tools: dict[str, dict[str, Schema]] = {
        "calculator": {"expression": TEXT},
        "weather": {"location": SHORT},
        "search": {"query": SHORT},
        "todo_add": {"text": TEXT},
        "todo_list": {},
        "todo_finish": {"id": todo},
        "todo_reopen": {"id": todo},
        "todo_reword": {"id": todo, "text": TEXT},
        "todo_delete": {"id": todo},
        "remember": {"key": SHORT, "value": {"type": ["string", "number"]}},
        "recall": {"key": SHORT},
        "reason": {"question": TEXT},
        "cannot": {},
    }
    steps = [
        object_schema(
            part=TEXT,
            tool=TEXT | {"enum": [name]},
            arguments=object_schema(**arguments),
            **({"when": WHEN} if name in CHANGES else {}),
        )
        for name, arguments in tools.items()
    ]
    # One more than may run, so that a plan that is too long is refused, and not cut.
    return object_schema(
        steps={"type": "array", "items": {"anyOf": steps}, "maxItems": MOST_STEPS + 1}
    )
