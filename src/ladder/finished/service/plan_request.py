"""Ask a model for the steps of a task, seeing the agent's memory and todos.

Each step names the part of the task that it does. That keeps a small model on the task, and lets
code see what it left out.
"""

from functools import partial
from typing import TYPE_CHECKING, Any

from ladder.errors import BadReply
from ladder.finished.agent.repair import Messages, chat, with_repair
from ladder.finished.calls.schemas import json_format, strict_arguments
from ladder.finished.calls.tool import Schema, Tool, object_schema
from ladder.finished.replies.json_calls import find_json
from ladder.finished.service.plan_fixes import fix_steps
from ladder.finished.service.plan_prompt import EXAMPLES, PROMPT, request
from ladder.finished.service.plan_review import Review
from ladder.finished.service.refusal import NotUnderstood
from ladder.finished.service.steps import TOOLS, Json, check_plan
from ladder.run import Run
from ladder.text import as_text

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion

TEXT = {"type": "string"}
NO_TOOL = Tool("cannot", "", object_schema())


def _step_schema(tool: Tool) -> Schema:
    arguments = strict_arguments(tool)
    if "id" in arguments["properties"]:  # A todo that an earlier step adds has no number yet.
        arguments["properties"]["id"] = {"type": ["integer", "string"]}
    name = TEXT | {"enum": [tool.name]}
    return object_schema(part=TEXT, when=TEXT, tool=name, arguments=arguments)


STEPS = {"type": "array", "items": {"anyOf": [_step_schema(tool) for tool in [*TOOLS, NO_TOOL]]}}


def plan_by_model(run: Run, review: Review) -> Json:
    """`steps`, and the `parts` of the task that they do. Raises NotUnderstood or GaveUp."""

    def propose(run: Run, repairs: Messages) -> Any:
        # A small model plans whatever the user said last, so the causes go before the task.
        causes = [message["content"] for message in repairs if message["role"] == "user"]
        messages = chat(PROMPT, request(review.known, review.task, causes), EXAMPLES)
        return ask_for("plan", object_schema(steps=STEPS), run, messages)

    return with_repair(run, [], propose, partial(_read, review))


def ask_for(name: str, schema: Schema, run: Run, messages: Messages) -> "ChatCompletion":
    """The one kind of request that the planner makes: JSON that fits a schema."""
    return run.chat(messages, response_format=json_format(name, schema))


def _read(review: Review, text: str) -> Json:
    written = fix_steps(_written(text), review.task, review.known)
    parts = [as_text(step.get("part") or review.task) for step in written]
    for step, part in zip(written, parts, strict=True):
        if step["tool"] == NO_TOOL.name:
            raise NotUnderstood(part)
    if not (steps := check_plan(written)):
        raise NotUnderstood(review.task)
    review.check(steps, parts)
    return {"steps": steps, "parts": parts}


def _written(text: str) -> list[Json]:
    found = find_json(text)
    steps = found[0].get("steps", found)  # Or a bare list of steps.
    if not (isinstance(steps, list) and all(map(_is_a_step, steps))):
        raise BadReply('Reply with "steps": a list, in which each has a "tool" and "arguments".')
    return steps


def _is_a_step(step: Any) -> bool:
    match step:
        case {"tool": str(), "arguments": dict()}:
            return isinstance(step.get("when") or "", str)
    return False
