"""Settle a step that depends on earlier results: whether it runs, and with what value.

The model is asked one narrow question at a time. Code applies "unless" and "otherwise", because
a small model that is asked to negate often does not.
"""

from typing import Any

from ladder.finished.agent.repair import chat
from ladder.finished.calls.tool import Schema, object_schema
from ladder.finished.service.asking import ask
from ladder.finished.service.steps import CONDITION, WORDY, Json, referred_to
from ladder.helpers import agent_quotes
from ladder.run import Run, call_text
from ladder.text import as_text, shorten

READ_OUT = ("text", "value", "location", "query", "expression")
LONGEST_RESULT = 1200  # Characters.
UNKNOWN = "unknown"
TEXT = {"type": "string"}

PROMPT = f"""\
Answer the last question from the facts alone. First give the fact that decides it. If no fact \
does, answer {UNKNOWN}. Reply with JSON only."""


def _is_it_so(claim: str) -> str:
    return f"Is it true that {claim}?"


def _what_value(part: str, tool: str, arguments: Json, name: str) -> str:
    call = call_text(tool, arguments | {name: "___"})
    return f'The user said: "{part}"\nWhat goes in the blank of {call}?'


def _reply(fact: str, answer: str) -> str:
    return as_text({"fact": fact, "answer": answer})


BERN = 'weather(location="Bern") gave: Bern: windy, 19 C\n\n'
FERRY = 'search(query="ferry") gave: Ferry 2 is cancelled. Ferry 7 sails on time, from pier 3.\n\n'
EXAMPLES = {
    BERN + _is_it_so("it's snowing in Bern"): _reply("Bern is windy, which is not snowy", "no"),
    BERN + _is_it_so("it is under 22 degrees"): _reply("It is 19 C, and 19 is less than 22", "yes"),
    FERRY + _is_it_so("ferry 7 is cancelled"): _reply("Ferry 7 sails on time", "no"),
    FERRY + _is_it_so("the shop is open"): _reply("No fact is about the shop", UNKNOWN),
    FERRY + _what_value("save the pier of ferry 7", "remember", {"key": "pier"}, "value"): _reply(
        "Ferry 7 sails from pier 3", "pier 3"
    ),
    BERN + _what_value("add a todo to dress for that weather", "todo_add", {}, "text"): _reply(
        "Bern is windy, at 19 C", "dress for windy, 19 C"
    ),
}


def waits_for_a_model(plan: Json) -> bool:
    return "when" in plan["steps"][len(plan["results"])] or bool(_open_arguments(plan))


def _open_arguments(plan: Json) -> list[str]:
    """Those of a model's next step that it wrote before it could know them."""
    at = len(plan["results"])
    wordy = {n for n, step in enumerate(plan["steps"][:at], start=1) if step["tool"] in WORDY}
    if not (wordy and plan.get("parts")):
        return []

    def is_open(name: str, value: Any) -> bool:
        if sources := referred_to(value):
            return not wordy.isdisjoint(sources)
        return name == "value" and not agent_quotes.is_quote(as_text(value), plan["parts"][at])

    given = plan["steps"][at]["arguments"]
    return [name for name in given if name in READ_OUT and is_open(name, given[name])]


def settle(run: Run, plan: Json, known: str) -> Json:
    """For the plan's next step: `runs`, `because` and `arguments`, or an `error`."""
    at = len(plan["results"])
    step, told = plan["steps"][at], _facts(plan, known)
    settled: Json = _judge(run, plan, told) if "when" in step else {"runs": True}
    for name in _open_arguments(plan) if settled.get("runs") else []:
        question = _what_value(plan["parts"][at], step["tool"], step["arguments"], name)
        sources = [plan["results"][n - 1]["result"] for n in referred_to(step["arguments"][name])]
        answer = UNKNOWN if [] in sources else _ask(run, told + question, TEXT)["answer"]
        if answer.strip().lower() in ("", UNKNOWN):
            return {"error": f"The results do not show what is needed to {plan['parts'][at]}."}
        settled.setdefault("arguments", {})[name] = answer
    return settled


def _judge(run: Run, plan: Json, told: str) -> Json:
    when = plan["steps"][len(plan["results"])]["when"]
    done = zip(plan["steps"], plan["results"], strict=False)
    judged = [(step["when"], not ended.get("skipped")) for step, ended in done if "when" in step]
    if judged and judged[-1][0] == when:  # A second step under the same condition.
        return {"runs": judged[-1][1]}
    condition = CONDITION.fullmatch(when)
    if not (condition and condition["claim"]):
        return {"runs": not judged[-1][1]}
    reply = is_true(run, condition["claim"], told)
    if reply["answer"] == UNKNOWN:
        return {"error": f"Nothing that is known shows whether {condition['claim']}."}
    runs = (reply["answer"] == "yes") == (condition["word"].lower() == "if")
    return {"runs": runs, "because": reply["fact"]}


def is_true(run: Run, claim: str, told: str) -> Json:
    """The `answer` (yes, no or unknown), and the `fact` of those told that decides it."""
    return _ask(run, told + _is_it_so(claim), TEXT | {"enum": ["yes", "no", UNKNOWN]})


def _facts(plan: Json, known: str) -> str:
    lines = [
        f"{call_text(done['tool'], done['arguments'])} gave: {_in_words(done)}"
        for done in plan["results"]
        if not done.get("skipped")
    ]
    return "\n".join([known, *lines, "", ""])


def _in_words(done: Json) -> str:
    result = done["result"]
    if done["tool"] == "search":
        result = " ".join(hit["text"] for hit in result) or "nothing"
    return shorten(as_text(result), LONGEST_RESULT)


def _ask(run: Run, request: str, answer: Schema) -> Json:
    return ask(run, chat(PROMPT, request, EXAMPLES), object_schema(fact=TEXT, answer=answer))
