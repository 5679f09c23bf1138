"""Thinking as a tool.

    model --> thought --> think --> history
      ^                     |          |
      +-- next, or a fault -+          +-> tree

The model writes one numbered thought at a time, so code can check each, and bring in news between
two: whatever follows "Update:" in the question. The tool, `think`, does no thinking. It checks a
thought and keeps it. It is in helpers/thought_tree.py, since 08_thinking_server.py offers it too.

    python demos/08_sequential_thinking.py
    python demos/08_sequential_thinking.py "Plan a picnic for Sunday. Update: it will rain."

Capabilities: strong @2 @7 @9; moderate @6 @8; minor @1.
"""

import json
import logging
import os
from typing import Any

from openai import OpenAI

from helpers.providers import fitted, json_of
from helpers.thought_tree import Thought, draw, think

log = logging.getLogger("lesson")

QUESTIONS = [
    "Plan how to send truck 12's brake parts on by train. Update: all trains are cancelled.",
    "A flood has stopped truck 12. How do we get its brake parts to the customer?",
]
MOST_THOUGHTS = 6
ATTEMPTS = 3


def deliberate(question: str, history: list[Thought]) -> tuple[str, Any]:
    """Ask for thought after thought. The update is held back until two have been written."""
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


PROMPT = """\
Work through the user's problem in three or four steps, one step a reply. Reply with JSON:
{"thought_number":1,"total_thoughts":3,"thought":"One plain sentence.","next_thought_needed":true}
The last thought is your conclusion, and has next_thought_needed false.
To correct an earlier thought, give its number as revises_thought. Otherwise that is null."""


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


def answer(question: str) -> tuple[str, Any]:
    history: list[Thought] = []
    outcome = deliberate(question, history)
    draw(history)
    return outcome


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
