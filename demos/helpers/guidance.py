"""Make a small model reason briefly, and then make one valid call, or answer.

    story --> notes, a move --> checks --> call
                 |      |         |         ^
       answer <--+      | gives   | refuse  |
          ^             v up      v         |
          +--none-- follow a lead, blind ---+

The course runs this beneath the API, on each request with `tools` to a small local model. To use
it yourself, copy this file and those that it imports. Note 06f walks through it.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import guidance_prompts as prompts
from .guidance_checks import Checks
from .guidance_leads import follow_a_lead
from .guidance_questions import NOTE, Ask, Questions, filled_in
from .retelling import Story, phrases, pieces, retell
from .signatures import fields, simplified

Json = dict[str, Any]
Propose = Callable[[Story, list[Json]], Json]

MOST_FAILURES = 3  # After so many, what was asked for is not likely to exist.
MOST_CHOICES = 150  # In an enum.
MANY = 16  # Of more tools than this, the model first picks a few.


class Step(NamedTuple):
    reasoning: str
    calls: list[Json]  # One or none. It has `name` and `arguments`, which is an object.
    to_answer: list[Json]  # If there is no call: the messages that get the answer from the model.


def decide(
    messages: list[Json],
    tools: list[Json],
    ask: Ask,
    must_call: bool = False,
    reads_only: Mapping[str, bool] | None = None,
) -> Step:
    """The next step of a conversation. Each tool has `name`, `description` and `parameters`."""
    story = retell(messages)
    model = Questions(story, ask)
    checks = Checks(story, {tool["name"]: tool for tool in tools}, model, reads_only or {})
    if len(tools) > MANY:
        tools = model.shortlist(tools)

    def propose(shown: Story, allowed: list[Json]) -> Json:
        schema = moves(allowed, shown, not must_call, len(checks.tools) > MANY)
        return filled_in(ask, prompts.scene(shown, tools), schema)

    move = propose(checks.without_failures(keep_last=True), tools)
    notes = in_words(move)
    if must_call or not checks.is_finished(move):
        if not (objection := checks.objection(move)):
            return Step(notes, [as_call(move)], [])
        notes += f" Refused: {objection}"
        if other := second_try(checks, tools, move, propose):
            return Step(f"{notes}\n{in_words(other)}", [as_call(other)], [])
        if must_call:  # The caller wants a call, even a doubtful one.
            return Step(notes, [as_call(move)], [])
    is_found = move.get("missing") == "nothing" and not checks.just_failed()
    return Step(notes, [], prompts.to_answer(checks.for_the_answer(), is_found))


def second_try(checks: Checks, tools: list[Json], refused: Json, propose: Propose) -> Json | None:
    """A small model copies its own mistakes. So now it is shown none, and loses their tools."""
    shown = checks.without_failures()
    if len(checks.story.steps) - len(shown.steps) >= MOST_FAILURES:
        return None
    barred = [refused["tool"], *checks.just_failed()]
    others = [tool for tool in tools if tool["name"] not in barred]
    move = propose(shown, others) if others else refused
    is_sound = not checks.objection(move)
    if is_sound and checks.writes(move["tool"]):  # The user asked for it, so no lead is needed.
        return move
    return follow_a_lead(checks, tools, shown, move) or (move if is_sound else None)


def moves(tools: list[Json], story: Story, may_reply: bool, of_many: bool = False) -> Json:
    """The schema of what the model may write: notes first, and then a call or "reply"."""
    values = pieces(story.steps[-1][1]) if story.steps else phrases(story.request)
    quote = {"enum": values} if 0 < len(values) <= MOST_CHOICES else NOTE

    def notes(parameters: list[str]) -> Json:
        if story.steps:
            return {"asked_for": NOTE, "closest": quote, "which_is": NOTE, "missing": NOTE}
        # Among many tools, parameters' names are too alike to choose by.
        fits = {} if of_many else {"parameter": {"enum": parameters}}
        return {"given": quote, "which_is": NOTE, "asked_for": NOTE} | fits

    allowed = [fields(**notes(["none"]), tool={"const": "reply"})] if may_reply else []
    for tool in tools:
        given = {"type": "object"} | simplified(tool["parameters"])
        parameters = [*given.get("properties", {})] + ([] if given.get("required") else ["none"])
        allowed.append(fields(**notes(parameters), tool={"const": tool["name"]}, arguments=given))
    return {"anyOf": allowed}


def as_call(move: Json) -> Json:
    return {"name": move["tool"], "arguments": move["arguments"]}


def in_words(move: Json) -> str:
    return "; ".join(f"{name}: {note}" for name, note in move.items() if name != "arguments") + "."
