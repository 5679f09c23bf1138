"""Make a small model reason briefly, and then make one valid call, or answer."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Json = dict[str, Any]
Ask = Callable[[list[Json], Json], str]  # Messages and a JSON schema in; the model's text out.


class Step(NamedTuple):
    reasoning: str
    calls: list[Json]  # Each has `name` and `arguments`, which is an object.
    to_answer: list[Json]  # If there is no call: the messages that get the answer from the model.


def decide(
    messages: list[Json],
    tools: list[Json],
    ask: Ask,
    must_call: bool = False,
    several: bool = False,
    reads_only: Mapping[str, bool] | None = None,
) -> Step:
    """`messages` are Chat Completions', with text for content. A tool is a `function` object."""
    prompt = [{"role": "user", "content": json.dumps([tools, messages])}]
    reply = json.loads(ask(prompt, {"type": "object"}))
    if "tool" not in reply:
        return Step(reply["note"], [], [*prompt, {"role": "user", "content": "Now answer."}])
    return Step(reply["note"], [{"name": reply["tool"], "arguments": reply["arguments"]}], [])


def describe(tool: Json) -> str:
    """A tool as the model sees it."""
    return json.dumps(tool)
