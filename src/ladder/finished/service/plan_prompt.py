"""What the planner's model is sent: a prompt, worked examples, what the agent knows, and the task.

The prompt and the examples never vary, so the engine reads them once and keeps them.
"""

from collections.abc import Sequence
from typing import Any

from ladder.helpers import agent_quotes
from ladder.text import as_text, shorten

MOST_LINES = 30  # Of memory, and again of todos.
LONGEST_LINE = 200
CHANGES = ("todo_add", "todo_finish", "todo_reopen", "todo_reword", "todo_delete", "remember")

PROMPT = """\
Turn the user's task into steps: one for each thing that it asks, and no others.

Tools:
- calculator(expression): Arithmetic. Never work a number out yourself.
- weather(location): The weather in a place. A condition on the weather needs this step first.
- search(query): Answer a question about trucks, suppliers or the warehouse from the documents, \
which are in English.
- todo_add(text): Add one item or reminder to the todo list. Two items take two steps.
- todo_list(): Show what there is to do.
- todo_finish(id): Mark a todo done (tick or cross it off).
- todo_reopen(id): Mark a todo as not done.
- todo_reword(id, text): Change a todo's text.
- todo_delete(id): Remove a todo.
- remember(key, value): Store or change a fact in memory.
- recall(key): Tell the user a fact from memory.
- reason(question): Pause, if the user wants to decide something.
- cannot(): For a todo that is not on the list, and for a part that none of these tools does, such \
as sending, calling, buying, booking or working a device.

"part" copies the user's words for the step, in the user's language. "when" is always, or the \
user's condition. In an argument, {step1} stands for the result of step 1. Reply with JSON only."""


def request(known: str, task: str, causes: Sequence[str] = ()) -> str:
    refused = "".join(f"\nAn earlier plan was refused. {cause}" for cause in causes)
    return f"For reference only:\n{known}{refused}\n\nThe task: {task}"


def what_is_known(task: str, values: dict[str, Any], todos: list[dict[str, Any]]) -> str:
    """An agent's memory and todos as text: all of them, or those that bear on the task."""
    remembered = [f"{as_text([key])[1:-1]} = {as_text([values[key]])[1:-1]}" for key in values]
    listed = [f"{t['id']}. {t['text']}{' (done)' if t['done'] else ''}" for t in todos]
    return f"Memory:{_some(task, remembered)}\nTodo list:{_some(task, listed)}"


def _some(task: str, lines: list[str]) -> str:
    """Those that are most like the task, and then the newest."""
    lines = [shorten(" ".join(line.split()), LONGEST_LINE) for line in lines]
    kept = [lines[at] for at in agent_quotes.closest(task, lines, MOST_LINES)]
    if len(kept) < len(lines):
        kept.append(f"(and {len(lines) - len(kept)} more)")
    return "".join(f"\n{line}" for line in kept) or " empty"


NOTHING_KNOWN = what_is_known("", {}, [])


def _step(part: str, tool: str, when: str = "always", **arguments: Any) -> dict[str, Any]:
    step = {"part": part, "tool": tool, "arguments": arguments}
    return step | ({"when": when} if tool in CHANGES else {})


def _example(task: str, *steps: dict[str, Any]) -> tuple[str, str]:
    return request(SOME, task), as_text({"steps": steps})


SOME = what_is_known(
    "",
    {"vet": "Elm Clinic", "mileage": 640, "last_result": 30},
    [
        {"id": 2, "text": "Oil the gate", "done": False},
        {"id": 5, "text": "Sow peas", "done": False},
    ],
)
COLD = "if it is under 3 degrees in Bern"
EXAMPLES = dict(
    [
        _example(
            "Work out 8 * 9, remember it as crates and note a todo to label that many",
            _step("Work out 8 * 9", "calculator", expression="8 * 9"),
            _step("remember it as crates", "remember", key="crates", value="{step1}"),
            _step("and note a todo to label that many", "todo_add", text="label {step1}"),
        ),
        _example(
            "I sowed the peas. Drop the gate one. Who's my vet?",
            _step("I sowed the peas", "todo_finish", id=5),
            _step("Drop the gate one", "todo_delete", id=2),
            _step("Who's my vet?", "recall", key="vet"),
        ),
        _example(
            "Check Bern. If it's under 3 degrees add 'wax' and drop the peas, if not add 'run'",
            _step("Check Bern", "weather", location="Bern"),
            _step("If it's under 3 degrees add 'wax'", "todo_add", COLD, text="wax"),
            _step("and drop the peas", "todo_delete", COLD, id=5),
            _step("if not add 'run'", "todo_add", "otherwise", text="run"),
        ),
        _example(
            "Zet lijm en touw op de lijst en bel de garage",
            _step("Zet lijm", "todo_add", text="lijm"),
            _step("en touw op de lijst", "todo_add", text="touw"),
            _step("en bel de garage", "cannot"),
        ),
        _example(
            "My mileage went down by 5%. Unless that's over 600, remind me to claim fuel",
            _step("My mileage went down by 5%", "calculator", expression="640 * (1 - 5 / 100)"),
            _step("My mileage went down by 5%", "remember", key="mileage", value="{step1}"),
            _step(
                "Unless that's over 600, remind me to claim fuel",
                "todo_add",
                "unless the mileage is over 600",
                text="claim fuel",
            ),
        ),
        _example(
            "Add 'service' if my mileage is under 900. Anything else to do?",
            _step(
                "Add 'service' if my mileage is under 900",
                "todo_add",
                "if my mileage is under 900",
                text="service",
            ),
            _step("Anything else to do?", "todo_list"),
        ),
        _example(
            "Hello! Please note rake, twine and pots. Thank you",
            _step("Hello! Please note rake", "todo_add", text="rake"),
            _step("twine", "todo_add", text="twine"),
            _step("and pots. Thank you", "todo_add", text="pots"),
        ),
        _example(
            "Note 'feed hens' and cross it off. Start the sprinkler.",
            _step("Note 'feed hens'", "todo_add", text="feed hens"),
            _step("and cross it off", "todo_finish", id="{step1}"),
            _step("Start the sprinkler", "cannot"),
        ),
        _example(
            "How come ferry 2 is stuck? Is Bern or Graz warmer?",
            _step("How come ferry 2 is stuck?", "search", query="ferry 2 stuck"),
            _step("Is Bern", "weather", location="Bern"),
            _step("or Graz warmer?", "weather", location="Graz"),
        ),
        _example(
            "Keep the wind in Bern as wind, then tell my vet",
            _step("the wind in Bern", "weather", location="Bern"),
            _step("Keep the wind in Bern as wind", "remember", key="wind", value="{step1}"),
            _step("then tell my vet", "cannot"),
        ),
        _example(
            "Se a Bari c'è vento, ricordami di chiudere la serra",
            _step("Se a Bari c'è vento", "weather", location="Bari"),
            _step(
                "ricordami di chiudere la serra",
                "todo_add",
                "if it is windy in Bari",
                text="chiudere la serra",
            ),
        ),
        _example(
            "Scrap the gate one, not the peas, in case Graz has fog",
            _step("in case Graz has fog", "weather", location="Graz"),
            _step("Scrap the gate one, not the peas", "todo_delete", "if Graz has fog", id=2),
        ),
        _example(
            "Did the peas and the gate",
            _step("Did the peas", "todo_finish", id=5),
            _step("and the gate", "todo_finish", id=2),
        ),
        _example(
            "Make the peas one Sow beans, and scrap the piano one",
            _step("Make the peas one Sow beans", "todo_reword", id=5, text="Sow beans"),
            _step("and scrap the piano one", "cannot"),
        ),
        _example(
            "Find the pier of ferry 7 and keep it as pier. My seat is 14C.",
            _step("Find the pier of ferry 7", "search", query="pier of ferry 7"),
            _step("and keep it as pier", "remember", key="pier", value="{step1}"),
            _step("My seat is 14C", "remember", key="seat", value="14C"),
        ),
        _example(
            "记下修屋顶，再告诉我兽医是谁",
            _step("记下修屋顶", "todo_add", text="修屋顶"),
            _step("再告诉我兽医是谁", "recall", key="vet"),
        ),
        _example(
            "Add nails and wood glue. What is twice my mileage?",
            _step("Add nails", "todo_add", text="nails"),
            _step("and wood glue", "todo_add", text="wood glue"),
            _step("What is twice my mileage?", "calculator", expression="640 * 2"),
        ),
    ]
)
