"""Two narrow questions about a task, which the model answers without seeing its own plan.

Asked "is this plan right?", a small model says yes. So it is asked something easier, whose reply
code can hold against the plan. `benchmarks/task_questions.py` measures each question by itself.
"""

import json
from collections.abc import Callable
from typing import Any

from .agent_steps import Step, as_text, closed

Json = dict[str, Any]
Ask = Callable[[list[Json], Json], Json]  # Messages and a schema in; a reply that fits it out.
TEXT = {"type": "string"}
NONE = "none"
CHANGES = ("todo_add", "todo_update", "todo_delete", "remember")


def messages_for(prompt: str, examples: dict[str, Json], request: str) -> list[Json]:
    messages = [{"role": "system", "content": f"{prompt} Reply with JSON only."}]
    for asked, reply in examples.items():
        messages.append({"role": "user", "content": asked})
        messages.append({"role": "assistant", "content": as_text(reply)})
    return [*messages, {"role": "user", "content": request}]


def in_context(words: str, task: str) -> str:
    return f"Words: {words}" if words == task else f"Task: {task}\nWords: {words}"


def contexts(words: str, task: str) -> list[str]:
    """Words are asked about alone, and if that goes against the plan, again within their task.

    Alone, "tick it off" may be unclear. Within a task, a small model may answer for other words.
    """
    return [words] if words == task else [words, task]


CONDITION_PROMPT = """\
Is all of the task to be done in any case, or is some of it done only if something is so? Outline \
the task in a few words, then answer."""
ANY_CASE, ONLY_IF = "in any case", "only if"
CONDITION_EXAMPLES = {
    task: {"outline": outline, "answer": answer}
    for task, outline, answer in [
        ("Look up the ferry and note 'pack bags'", "do A and do B", ANY_CASE),
        ("Note 'wax skis' if it snows in Bern", "do A if B", ONLY_IF),
        ("How warm is Graz? Drop the kite one.", "a question, and do A", ANY_CASE),
        ("Schrap de kaas, tenzij het koud is", "do A unless B", ONLY_IF),
        ("Add 'ask if the gym is open'", "do A", ANY_CASE),
        ("Guarda il meteo a Bari, poi segna 'pane'", "do A, then do B", ANY_CASE),
        ("See about ferry 2. Should it be late, note 'wait'", "do A, and if B do C", ONLY_IF),
        ("The gate is oiled, so tick it off", "a fact, and do A", ANY_CASE),
    ]
}


def has_condition(task: str, ask: Ask) -> bool:
    schema = closed({"outline": TEXT, "answer": TEXT | {"enum": [ANY_CASE, ONLY_IF]}})
    reply = ask(messages_for(CONDITION_PROMPT, CONDITION_EXAMPLES, task), schema)
    return bool(reply["answer"] == ONLY_IF)


def check_whole(task: str, steps: list[Step], ask: Ask) -> None:
    """Raises ValueError if there is no step, or if the task and the plan differ on a condition."""
    if not steps:
        raise ValueError("No tool fits it.")
    if any(step["tool"] in CHANGES for step in steps):  # A needless lookup does no harm.
        planned, asked = any("when" in step for step in steps), has_condition(task, ask)
        if asked and not planned:
            raise ValueError("The task has a condition, which the plan ignores.")
        if planned and not asked:
            raise ValueError("The plan has a condition, which the task does not.")


def _which(entries: list[str], words: str, task: str) -> str:
    return f"List: {json.dumps(entries, ensure_ascii=False)}\n{in_context(words, task)}"


def _named(*pairs: tuple[str, str]) -> Json:
    return {"named": [{"word": word, "entry": entry} for word, entry in pairs]}


JOBS = ["Oil the gate (2)", "Sow peas (5)", "Wash the car (6)"]
NAMED_PROMPT = f"""\
Which entries of the list do the words speak of? For each, copy the user's key word, then give the \
entry. If the list has no such thing, the entry is {NONE}."""
NAMED_EXAMPLES = {
    _which(JOBS, "drop the gate one", "Add glue, drop the gate one"): _named(("gate", JOBS[0])),
    _which(JOBS, "Scrap the piano job", "Scrap the piano job"): _named(("piano", NONE)),
    _which(JOBS, "Ho seminato i piselli", "Ho seminato i piselli"): _named(("piselli", JOBS[1])),
    _which(JOBS, "Bin 2 and 6", "Bin 2 and 6"): _named(("2", JOBS[0]), ("6", JOBS[2])),
    _which(JOBS, "Schrap de kaas", "Schrap de kaas"): _named(("kaas", NONE)),
    _which(JOBS, "I washed the dog", "I washed the dog"): _named(("dog", NONE)),
    _which(["vet", "mileage"], "My seat is 4C", "My seat is 4C"): _named(("seat", NONE)),
    _which(["vet", "mileage"], "Reset it", "My mileage is off. Reset it"): _named(
        ("mileage", "mileage")
    ),
}


def entries_named(entries: list[str], words: str, task: str, ask: Ask) -> dict[str, str]:
    """The entries that some words of a task speak of, each with the word that names it."""
    named = closed({"word": TEXT, "entry": TEXT | {"enum": [*entries, NONE]}})
    messages = messages_for(NAMED_PROMPT, NAMED_EXAMPLES, _which(entries, words, task))
    reply = ask(messages, closed({"named": {"type": "array", "items": named}}))
    return {found["entry"]: found["word"] for found in reply["named"] if found["entry"] != NONE}
