"""Thinking as a tool.

The model writes one numbered thought at a time, and a tool keeps them. The tool does no thinking:
it validates each thought, refuses a revision of one that does not exist, and draws the tree.
Whatever follows "Update:" in the question is held back until two thoughts have been written.

    python demos/08_sequential_thinking.py
    python demos/08_sequential_thinking.py "Plan a picnic for Sunday. Update: it will rain."

Capabilities: strong @2 @7 @9; moderate @6 @8; minor @1.
"""

import json
import logging
import os
from typing import Any

from openai import OpenAI
from pydantic import ValidationError

from helpers.providers import fitted, json_of
from helpers.thought_tree import Thought, draw

log = logging.getLogger("lesson")

QUESTIONS = [
    "Plan how to send truck 12's brake parts on by train. Update: all trains are cancelled.",
    "A flood has stopped truck 12. How do we get its brake parts to the customer?",
]
MOST_THOUGHTS, ATTEMPTS = 6, 3


def think(history: list[Thought], fields: Any) -> dict[str, Any]:
    """The tool. It adds one thought, or raises ValueError and leaves the history as it was."""
    try:
        new = Thought.model_validate(fields)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}." for e in error.errors())
        raise ValueError(" ".join(faults)) from error
    known = [item.thought_number for item in history]
    for target in (new.revises_thought, new.branch_from_thought):
        if target is not None and target not in known:
            raise ValueError(f"It refers to {target}, but no such thought exists. So far: {known}.")
    if new.is_revision and not new.revises_thought:
        raise ValueError("A revision must name an earlier thought in revises_thought.")
    history.append(new)
    return {
        "thought_number": new.thought_number,
        "total_thoughts": max(new.total_thoughts, new.thought_number),
        "next_thought_needed": new.next_thought_needed,
        "branches": list(dict.fromkeys(item.branch_id for item in history if item.branch_id)),
        "thought_history_length": len(history),
    }


PROMPT = """\
Work through the user's problem in three or four steps, one step a reply. Reply with JSON:
{"thought_number":1,"total_thoughts":3,"thought":"One plain sentence.","next_thought_needed":true}
The last thought is your conclusion, and has next_thought_needed false.
To correct an earlier thought, give its number as revises_thought. Otherwise that is null."""


def thought_schema(number: int) -> dict[str, Any]:
    """The tool takes all of Thought's fields. A small model is asked for those it can manage."""
    fields = {
        "thought_number": {"type": "integer", "enum": [number]},  # Left alone, it loses count.
        "total_thoughts": {"type": "integer"},
        "thought": {"type": "string"},
        "next_thought_needed": {"type": "boolean"},
        "revises_thought": {"type": ["null", "integer"]},
    }
    rules = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields} | rules


def propose(messages: list[Any], number: int) -> str:
    request = fitted(
        model=os.environ["OPENAI_MODEL"],
        messages=messages,
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "thought", "strict": True, "schema": thought_schema(number)},
        },
        temperature=0,
    )
    response = OpenAI().chat.completions.create(**request)
    return json_of(response) or "(nothing)"


def add_thought(messages: list[Any], history: list[Thought]) -> bool:
    """Ask until the tool accepts a thought. False if it accepts none."""
    for _ in range(ATTEMPTS):
        text = propose(messages, number=len(history) + 1)
        log.info("Model wrote: %s", text)
        messages.append({"role": "assistant", "content": text})
        try:
            reply = json.loads(text)  # The fields alone, or inside an ordinary tool call.
            fields = reply.get("arguments", reply) if isinstance(reply, dict) else reply
            summary = think(history, fields)
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            messages.append({"role": "user", "content": f"{fault} Try again."})
            continue
        arguments = history[-1].model_dump(exclude_none=True)
        call = {"tool": "sequential_thinking", "arguments": arguments, "result": summary}
        log.info("Tool result: %(result)s", call)
        return True
    return False


def deliberate(question: str, history: list[Thought]) -> tuple[str, Any]:
    problem, _, update = (part.strip() for part in question.partition("Update:"))
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": problem}]
    for number in range(1, MOST_THOUGHTS + 1):
        if not add_thought(messages, history):
            return "gave_up", f"No usable thought in {ATTEMPTS} attempts."
        last = history[-1]
        nudge = f"Recorded. Write thought {number + 1}."
        if update and (number == 2 or not last.next_thought_needed):
            log.info("Update: %s", update)
            nudge += f" News: {update} Correct the thought that this makes wrong, and give its "
            nudge += "number as revises_thought."
            update = ""
        elif not last.next_thought_needed:
            return "answered", last.thought
        elif number + 1 >= min(last.total_thoughts, MOST_THOUGHTS):
            nudge += " It is the last, so conclude and set next_thought_needed to false."
        messages.append({"role": "user", "content": nudge})
    return "gave_up", f"The model was still thinking after {MOST_THOUGHTS} thoughts."


def answer(question: str) -> tuple[str, Any]:
    history: list[Thought] = []
    outcome = deliberate(question, history)
    draw(history)
    return outcome


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
