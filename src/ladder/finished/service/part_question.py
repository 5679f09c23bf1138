"""A narrow question, which the model answers without seeing its plan: what do these words ask?"""

from ladder.finished.calls.tool import object_schema
from ladder.finished.service.steps import Json
from ladder.helpers import agent_questions

KINDS = {
    "answer": "look up or calculate something, or show the list",
    "add": "put one item or reminder on the todo list",
    "finish": "tick off a todo, or the user says that they did it",
    "reopen": "mark a todo as not done after all",
    "reword": "change a todo's text",
    "delete": "remove a todo, or the user no longer needs it",
    "store": "keep or update a fact or a number in memory",
    "device": "the assistant itself is to send, call, buy, book, or work an app or a device",
    "nothing": "a greeting, a filler, only a condition, or something to leave as it is",
}
PROMPT = (
    "A user gave an assistant a task. Say briefly what the given words of it mean, and then what "
    "they ask for. Ignore the task's other words.\n\n"
    + "".join(f"- {kind}: {about}\n" for kind, about in KINDS.items())
    + "\n"
)


def _request(words: str, task: str, todo: str) -> str:
    return (f"On the todo list: {todo}\n" if todo else "") + agent_questions.in_context(words, task)


def _example(words: str, means: str, asks: str, task: str = "", todo: str = "") -> tuple[str, Json]:
    return _request(words, task or words, todo), {"means": means, "asks": asks.split()}


EXAMPLES = dict(
    [
        _example("and phone the garage", "you phone the garage now", "device"),
        _example("Remind me to phone the garage", "a reminder to phone", "add"),
        _example("The peas are sown", "the todo was done", "finish", todo="Sow peas"),
        _example("Who's my vet?", "a question", "answer"),
        _example("Put glue and string on the list", "two items: glue, string", "add add"),
        _example(
            "tante bellen", "one item of the list", "add", "Noteer lijm, tante bellen en touw"
        ),
        _example("Good morning, would you", "a greeting", "nothing"),
        _example("my seat is 14C", "a fact to keep", "store"),
        _example("Accendi il forno", "you turn on the oven now", "device"),
        _example("No need for the gate now", "the todo is not wanted", "delete", todo="Oil gate"),
        _example("and twine", "one more item", "add"),
        _example("then read me the lot", "show the list", "answer"),
        _example("If it snows in Bern", "a condition", "nothing"),
        _example("If it's under 3 degrees note 'order wax'", "one item: order wax", "add"),
        _example("Keep the wind in Bern as wind", "look it up, and keep it", "answer store"),
        _example("Start a timer", "you start a timer now", "device", "Start a timer and note rice"),
        _example("Make the peas one Sow beans", "a new text", "reword", todo="Sow peas"),
        _example("Schrap de kaas en toon de lijst", "remove cheese, show list", "delete answer"),
        _example("My mileage fell by 5", "a kept number changed", "store"),
        _example("remember my shoe size is 41", "a fact to keep", "store"),
        _example("och räkna ut 8 gånger 9", "a sum to work out", "answer"),
        _example("so note it down", "the same item again", "nothing", "No glue, so note it down"),
        _example(
            "Did the peas and the gate", "two todos were done", "finish finish", todo="Sow peas"
        ),
        _example("and keep it as crates", "keep the result", "store"),
    ]
)
SCHEMA = object_schema(
    means={"type": "string"},
    asks={"type": "array", "items": {"type": "string", "enum": list(KINDS)}},
)


def asked_by(words: str, task: str, ask: agent_questions.Ask, todo: str = "") -> list[str]:
    """One of KINDS for each thing that some words of a task ask for. They may speak of a `todo`."""
    messages = agent_questions.messages_for(PROMPT, EXAMPLES, _request(words, task, todo))
    return list(ask(messages, SCHEMA)["asks"])
