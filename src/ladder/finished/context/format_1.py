"""Migrate a saved turn from format 1, in which `guided` wrote its calls and answers as JSON text.

Each message becomes one message, so a turn's positions of its results still hold.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from ladder.text import as_text, shorten

Message = dict[str, Any]
TOOL_LISTS = re.compile(r"\A(?:Tools that you can call:\n(?:- .*\n)+\n)+")
LEADS = re.compile(r"\nNot yet looked up: .*\Z")
NOTES = ("found", "need", "have")


def with_native_calls(
    messages: list[Message], question: str, ending: str, ids: Iterator[str]
) -> list[Message]:
    """A guided turn's messages as they are today. `ids` are for its calls."""
    turn: list[Message] = []
    last_call: Message | None = None
    for message in messages:
        text = message["content"]
        if message["role"] != "assistant":
            turn.append(_after(turn, _without_prompting(text, question)))
            continue
        move = _move(text)
        match move:
            case {"answer": words} | {"ask": words} | {"cannot": words}:
                said: Message = {"content": as_text(words)}
            case {"tool": str(name), "arguments": dict(arguments)}:
                last_call = {"name": name, "arguments": as_text(arguments)}
                said = _calling(last_call, next(ids))
            case {"wait": True} if last_call:
                said = _calling(last_call, next(ids))
            case _:
                said, move = {"content": text}, {}
        if notes := [f"{name}: {move[name]}" for name in NOTES if name in move]:
            said["reasoning_content"] = "\n".join(notes)
        turn.append({"role": "assistant"} | said)
    if turn and "tool_calls" in turn[-1]:  # The turn ended there, and every id needs a reply.
        turn.append(_after(turn, "Error: This call was not run, or did not finish."))
        turn.append({"role": "assistant", "content": f"I stopped here. {ending}"})
    return turn


def _move(text: str) -> Message:
    try:
        move = json.loads(text)
    except ValueError:
        return {}
    return move if isinstance(move, dict) else {}


def _calling(function: Message, call_id: str) -> Message:
    return {"tool_calls": [{"id": call_id, "type": "function", "function": function}]}


def _after(turn: list[Message], text: str) -> Message:
    """What follows a call is its result. Anything else is the user's."""
    if calls := turn and turn[-1].get("tool_calls"):
        result = text.removeprefix("Result: ")
        return {"role": "tool", "tool_call_id": calls[0]["id"], "content": result}
    return {"role": "user", "content": text}


def _without_prompting(text: str, question: str) -> str:
    """Without the lists of tools, the label and the reminders that code had added."""
    text = TOOL_LISTS.sub("", text)
    if text.endswith(reminder := f"\nThe request was: {shorten(question, 400)}"):
        return LEADS.sub("", text.removesuffix(reminder))
    if text.endswith(request := f"Request: {question}"):
        return text.removesuffix(request) + question
    return text
