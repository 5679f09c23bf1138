"""The request of `Planner.plan`, which sees no memory. Users' recordings hold these very words."""

from functools import partial

from ladder.finished.agent.repair import chat, with_repair
from ladder.finished.calls.schemas import call_schema, describe
from ladder.finished.calls.tool import object_schema
from ladder.finished.replies.json_calls import find_json, read_object
from ladder.finished.service.asking import ask_for
from ladder.finished.service.steps import TOOLS, Step, check_plan
from ladder.run import Run
from ladder.text import as_text

PROMPT = f"""\
Turn the user's task into steps. Use only the steps that the task asks for.

Tools:
{describe(TOOLS)}

In an argument, {{step1}} stands for the result of step 1. If the tools cannot do the task, give \
no steps.
Reply with JSON only: {{"steps": [{{"tool": "NAME", "arguments": {{...}}}}]}}"""


def _reply(**steps: dict[str, str]) -> str:
    return as_text({"steps": [{"tool": tool, "arguments": given} for tool, given in steps.items()]})


EXAMPLES = {
    "Book me a flight to Oslo.": _reply(),
    "Put my last result on the list.": _reply(
        recall={"key": "last_result"}, todo_add={"text": "{step1}"}
    ),
    "Work out 8 * 9 and remember it as boxes.": _reply(
        calculator={"expression": "8 * 9"}, remember={"key": "boxes", "value": "{step1}"}
    ),
}
ASKED = object_schema(steps={"type": "array", "items": {"anyOf": [call_schema(t) for t in TOOLS]}})
STEP = object_schema(tool={"type": "string"}, arguments={"type": "object"})
ACCEPTED = object_schema(steps={"type": "array", "items": STEP})


def plan_by_model(run: Run, task: str) -> list[Step]:
    propose = partial(ask_for, "plan", ASKED)
    return with_repair(run, chat(PROMPT, task, EXAMPLES), propose, _read_steps)


def _read_steps(text: str) -> list[Step]:
    found = find_json(text)
    whole = text if "steps" in found[0] else as_text({"steps": found})  # A bare list of steps.
    return check_plan(read_object(whole, ACCEPTED)["steps"])
