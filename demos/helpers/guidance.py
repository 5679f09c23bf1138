"""Make a small model reason briefly, and then make one valid call, or answer.

    story --> notes, a move --> checks --> call
                 |      |         |         ^
       answer <--+      | gives   | refuse  |
          ^             v up      v         |
          +--none-- try again, or a lead ---+

The course runs this beneath the API, on each request with `tools` to a small local model. To use
it yourself, copy this file and those that it imports. Note 06f walks through it.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from . import guidance_menus as menus
from . import guidance_prompts as prompts
from .guidance_checks import Checks
from .guidance_leads import follow_a_lead
from .guidance_questions import NOTE, NOTE_OR_NULL, Ask, Questions, filled_in
from .retelling import Story, phrases, pieces, retell
from .signatures import fields, simplified

Json = dict[str, Any]

MOST_FAILURES = 3  # After so many, what was asked for is not likely to exist.
MOST_CHOICES = 150  # In an enum.


class Step(NamedTuple):
    reasoning: str
    call: Json | None  # It has `name` and `arguments`, which is an object.
    to_answer: list[Json]  # If there is no call: the messages that get the answer from the model.


def decide(
    messages: list[Json],
    tools: list[Json],
    ask: Ask,
    must_call: bool = False,
    reads_only: Mapping[str, bool] | None = None,
    answered: Json | None = None,
) -> Step:
    """The next step of a conversation. Each tool has `name`, `description` and `parameters`.

    With `must_call`, the step is a call. `reads_only` holds the servers' marks, by tool name.
    `answered` keeps this model's answers to narrow questions, from one step to the next.
    """
    story = retell(messages)
    model = Questions(story, ask, {} if answered is None else answered)
    checks = Checks(story, {tool["name"]: tool for tool in tools}, model, reads_only or {})
    move = propose(checks, checks.without_failures(keep_last=True), must_call)
    if checks.overlooks_its_tool(move):
        move = propose(checks, story, must_call=True)
    said, objection = in_words(move), ""
    if must_call or not checks.is_finished(move):
        sound: Json | None = move
        if objection := checks.objection(move):
            sound = second_try(checks, move, must_call)
            said += f" Refused: {objection}" + (f"\n{in_words(sound)}" if sound else "")
        if sound and (look := menus.look_first(checks, sound)):
            return Step(f"{said}\n{in_words(look)}", as_call(look), [])
        if sound or must_call:  # The caller may want a call, even a doubtful one.
            return Step(said, as_call(sound or move), [])
    is_found = move.get("missing") is None and not (objection or checks.just_failed())
    is_undone = not is_found and not checks.changed_by() and model.wants_a_change()
    return Step(said, None, prompts.to_answer(checks.for_the_answer(), is_found, is_undone))


def second_try(checks: Checks, refused: Json, must_call: bool) -> Json | None:
    """A small model copies its mistakes. So hide the failed calls, and bar the refused tool."""
    shown = checks.without_failures()
    if len(checks.story.steps) - len(shown.steps) >= MOST_FAILURES:
        return None
    move = propose(checks, shown, must_call, refused)
    is_sound = not checks.objection(move)
    if is_sound and checks.is_write(move):
        if checks.may_write_instead(refused):
            return move
        is_sound = False
    lead = None if checks.has_many_tools else follow_a_lead(checks, shown, move)
    return lead or (move if is_sound else None)


def propose(checks: Checks, shown: Story, must_call: bool, refused: Json | None = None) -> Json:
    """The model's move. It is still shown a barred tool, but cannot write its name."""
    tools, worked, noted = list(checks.tools.values()), prompts.NEXT_STEP, notes
    if checks.has_many_tools:
        tools = menus.shortlist(checks.model, tools, (refused or {}).get("missing"))
        worked, noted = menus.NEXT_STEP, menus.notes
    barred = [refused["tool"], *checks.just_failed()] if refused else []
    allowed = [tool for tool in tools if tool["name"] not in barred]
    if refused and not allowed:
        return refused
    schema = moves(allowed, partial(noted, shown), may_reply=not must_call)
    return filled_in(checks.model.ask, [*worked, prompts.scene(shown, tools)], schema)


def moves(tools: list[Json], noted: Callable[[list[str]], Json], may_reply: bool) -> Json:
    """The schema of what the model may write: notes first, and then a call or "reply"."""
    allowed = [fields(**noted(["none"]), tool={"const": "reply"})] if may_reply else []
    for tool in tools:
        given = {"type": "object"} | simplified(tool.get("parameters"))
        parameters = [*given.get("properties", {})] + ([] if given.get("required") else ["none"])
        allowed.append(fields(**noted(parameters), tool={"const": tool["name"]}, arguments=given))
    return {"anyOf": allowed}


def notes(story: Story, parameters: list[str]) -> Json:
    """The notes before a call with these parameters. One value can only be quoted."""
    values = pieces(story.steps[-1].result) if story.steps else phrases(story.request)
    quote = {"enum": values} if 0 < len(values) <= MOST_CHOICES else NOTE
    if story.steps:
        return {"asked_for": NOTE, "closest": quote, "which_is": NOTE, "missing": NOTE_OR_NULL}
    return {"given": quote, "which_is": NOTE, "asked_for": NOTE, "parameter": {"enum": parameters}}


def as_call(move: Json) -> Json:
    return {"name": move["tool"], "arguments": move["arguments"]}


def in_words(move: Json) -> str:
    noted = (f"{name}: {note or 'nothing'}" for name, note in move.items() if name != "arguments")
    return "; ".join(noted) + "."
