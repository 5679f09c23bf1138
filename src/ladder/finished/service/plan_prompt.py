"""What the planner's model is sent: a prompt, worked examples, what the agent knows, and the task.

The prompt and the examples never vary, so the engine reads them once and keeps them.
"""

from collections.abc import Sequence
from typing import Any

from ladder.finished.context.relevance import ranked
from ladder.text import as_text, shorten

MOST_LINES = 30  # Of memory, and again of todos.
LONGEST_LINE = 200

PROMPT = """\
Turn the user's task into steps: one for each thing that it asks, and no others.

Tools:
- calculator(expression): Arithmetic. Never work a number out yourself.
- weather(location): The weather in a place.
- search(query): Answer a question about trucks, suppliers or the warehouse from the documents.
- todo_add(text): Add one item or reminder to the todo list. Two items take two steps.
- todo_list(): Show what there is to do.
- todo_update(id, text, done): Reword a todo, or mark it done (tick or cross it off).
- todo_delete(id): Remove a todo.
- remember(key, value): Store or change a fact in memory.
- recall(key): Tell the user a fact from memory.
- reason(question): Pause, if the user wants to decide something.
- cannot(): For a part that none of these tools does, such as sending, calling, buying, booking or \
working a device.

"part" is the user's words for the step. "when" is always, or the user's condition. In an \
argument, {step1} stands for the result of step 1. Reply with JSON only."""


def request(known: str, task: str, causes: Sequence[str] = ()) -> str:
    refused = "".join(f"\nAn earlier plan was refused. {cause}" for cause in causes)
    return f"For reference only:\n{known}{refused}\n\nThe task: {task}"


def what_is_known(task: str, values: dict[str, Any], todos: list[dict[str, Any]]) -> str:
    """An agent's memory and todos as text: all of them, or those that bear on the task."""
    remembered = [f"{as_text([key])[1:-1]} = {as_text([values[key]])[1:-1]}" for key in values]
    listed = [f"{t['id']}. {t['text']}{' (done)' if t['done'] else ''}" for t in todos]
    return f"Memory:{_some(task, remembered)}\nTodo list:{_some(task, listed)}"


def _some(task: str, lines: list[str]) -> str:
    """Those that share words with the task, and then the newest."""
    lines = [shorten(" ".join(line.split()), LONGEST_LINE) for line in lines]
    wanted = dict.fromkeys([*ranked(task, lines), *reversed(range(len(lines)))])
    kept = [lines[at] for at in sorted(list(wanted)[:MOST_LINES])]
    if len(kept) < len(lines):
        kept.append(f"(and {len(lines) - len(kept)} more)")
    return "".join(f"\n{line}" for line in kept) or " empty"


NOTHING_KNOWN = what_is_known("", {}, [])


def _step(part: str, tool: str, when: str = "always", **arguments: Any) -> dict[str, Any]:
    return {"part": part, "when": when, "tool": tool, "arguments": arguments}


def _example(task: str, *steps: dict[str, Any], known: str = NOTHING_KNOWN) -> Any:
    return request(known, task), as_text({"steps": steps})


SOME = what_is_known(
    "",
    {"vet": "Elm Clinic", "mileage": 640, "last_result": 30},
    [
        {"id": 2, "text": "Oil the gate", "done": False},
        {"id": 5, "text": "Sow peas", "done": False},
    ],
)
EXAMPLES = dict(
    [
        _example(
            "Work out 8 * 9, remember it as crates and note a todo to label that many",
            _step("Work out 8 * 9", "calculator", expression="8 * 9"),
            _step("remember it as crates", "remember", key="crates", value="{step1}"),
            _step("note a todo to label that many", "todo_add", text="label {step1}"),
        ),
        _example(
            "I sowed the peas. Drop the gate one. Who's my vet?",
            _step("I sowed the peas", "todo_update", id=5, text=None, done=True),
            _step("Drop the gate one", "todo_delete", id=2),
            _step("Who's my vet?", "recall", key="vet"),
            known=SOME,
        ),
        _example(
            "If it's snowing in Bern add 'wax skis', if not add 'pump tyres'",
            _step("it's snowing in Bern", "weather", location="Bern"),
            _step("add 'wax skis'", "todo_add", "if it's snowing in Bern", text="wax skis"),
            _step("add 'pump tyres'", "todo_add", "otherwise", text="pump tyres"),
        ),
        _example(
            "Put glue and string on the list and phone the garage",
            _step("Put glue", "todo_add", text="glue"),
            _step("and string on the list", "todo_add", text="string"),
            _step("phone the garage", "cannot"),
        ),
        _example(
            "My mileage went down by 5%. Unless that's over 600, remind me to claim fuel",
            _step("My mileage went down by 5%", "calculator", expression="640 * (1 - 5 / 100)"),
            _step("My mileage went down", "remember", key="mileage", value="{step1}"),
            _step(
                "remind me to claim fuel", "todo_add", "unless that's over 600", text="claim fuel"
            ),
            known=SOME,
        ),
        _example(
            "Tick off the gate. Add 'service' if my mileage is under 900. Anything else to do?",
            _step("Tick off the gate", "todo_update", id=2, text=None, done=True),
            _step("Add 'service'", "todo_add", "if my mileage is under 900", text="service"),
            _step("Anything else to do?", "todo_list"),
            known=SOME,
        ),
        _example(
            "How come ferry 2 is stuck? Is Bern or Graz warmer?",
            _step("How come ferry 2 is stuck?", "search", query="ferry 2 stuck"),
            _step("Is Bern", "weather", location="Bern"),
            _step("or Graz warmer?", "weather", location="Graz"),
            known=SOME,
        ),
        _example(
            "Keep the wind in Bern as wind, then tell my vet",
            _step("the wind in Bern", "weather", location="Bern"),
            _step("Keep the wind in Bern as wind", "remember", key="wind", value="{step1}"),
            _step("tell my vet", "cannot"),
            known=SOME,
        ),
        _example(
            "Find the pier of ferry 7 and keep it as pier. My seat is 14C.",
            _step("Find the pier of ferry 7", "search", query="pier of ferry 7"),
            _step("keep it as pier", "remember", key="pier", value="{step1}"),
            _step("My seat is 14C", "remember", key="seat", value="14C"),
        ),
    ]
)
