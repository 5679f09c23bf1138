"""Thinking as a tool.

The model writes one numbered thought at a time, and a tool keeps them. The tool does no thinking:
it validates each thought, refuses a revision of one that does not exist, and draws the tree.

    python demos/08_sequential_thinking.py

Capabilities: strong @2 @7 @9; moderate @6 @8; minor @1.
"""

from functools import partial
from typing import Any

from openai.types.chat import ChatCompletion

from ladder import BadReply, Outcome, Run, ToolFailure, answered, gave_up, main
from ladder.agents.repair import Messages, chat, with_repair
from ladder.display.thoughts import draw_thoughts
from ladder.replies.json_calls import find_json, read_call, read_object
from ladder.tools.schemas import json_format
from ladder.tools.thinking import SequentialThinking, Thought
from ladder.tools.tool import Tool, object_schema

QUESTIONS = ["A flood has stopped truck 12. How do we get its brake parts to the customer?"]
MOST_THOUGHTS = 6

TOOL = Tool("sequential_thinking", "Record a thought.", Thought.model_json_schema(by_alias=False))
PROMPT = """\
Work through the user's problem in three or four steps, one step a reply. Reply with JSON:
{"thought_number":1,"total_thoughts":3,"thought":"One plain sentence.","next_thought_needed":true}
The last thought is your conclusion, and has next_thought_needed false.
To correct an earlier thought, give its number as revises_thought. Otherwise that is null."""


def propose(run: Run, messages: Messages, number: int) -> ChatCompletion:
    """The tool takes all of Thought's fields. A small model is asked for those it can manage."""
    schema = object_schema(
        thought_number={"type": "integer", "enum": [number]},  # Left alone, it loses count.
        total_thoughts={"type": "integer"},
        thought={"type": "string"},
        next_thought_needed={"type": "boolean"},
        revises_thought={"type": ["null", "integer"]},
    )
    return run.client.chat.completions.create(
        model=run.model,
        messages=messages,
        response_format=json_format("thought", schema),
        temperature=0,
    )


def read_thought(text: str) -> dict[str, Any]:
    """The fields alone, or the same fields inside an ordinary tool call."""
    if "thought_number" in find_json(text)[0]:
        return read_object(text, TOOL.schema)
    return read_call(text, [TOOL]).arguments


def answer(run: Run, question: str) -> Outcome:
    thinking = SequentialThinking()
    messages = chat(PROMPT, question)

    def record(text: str) -> dict[str, Any]:
        fields = {name: value for name, value in read_thought(text).items() if value is not None}
        try:
            summary = thinking.think(**fields).model_dump()
        except ToolFailure as failure:  # Valid JSON, but it refers to a thought that is not there.
            raise BadReply(str(failure)) from failure
        run.log_result(TOOL.name, fields, summary)
        messages.append({"role": "assistant", "content": text})
        return summary

    try:
        for number in range(1, MOST_THOUGHTS + 1):
            summary = with_repair(run, messages, partial(propose, number=number), record)
            if not summary["next_thought_needed"]:
                return answered(thinking.get_history()[-1].thought)
            nudge = f"Recorded. Write thought {number + 1}."
            if number + 1 >= min(summary["total_thoughts"], MOST_THOUGHTS):
                nudge += " It is the last, so conclude and set next_thought_needed to false."
            messages.append({"role": "user", "content": nudge})
        return gave_up(f"The model was still thinking after {MOST_THOUGHTS} thoughts.")
    finally:
        draw_thoughts(thinking.get_history())


if __name__ == "__main__":
    main(answer, QUESTIONS)
