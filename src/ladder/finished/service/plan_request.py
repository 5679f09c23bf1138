"""Ask a model for a task's checklist: each part of the task, quoted, with the step that does it."""

import json
import re
from functools import partial
from typing import Any

from ladder.errors import BadReply
from ladder.finished.agent.repair import Messages, chat, with_repair
from ladder.finished.replies.json_calls import find_json
from ladder.finished.service.asking import ask, reply_to
from ladder.finished.service.part_question import asked_by
from ladder.finished.service.plan_check import Check, is_a_sum, is_from
from ladder.finished.service.plan_prompt import EXAMPLES, PROMPT, request
from ladder.finished.service.plan_schema import plan_schema
from ladder.finished.service.refusal import NotUnderstood
from ladder.finished.service.steps import REFERENCE, Json, Step, check_plan, referred_to
from ladder.helpers import agent_quotes
from ladder.run import Run
from ladder.text import as_text

ATTEMPTS = 2
IN_BRACKETS = re.compile(r"[\[<](step ?\d+)[\]>]")  # Or it would be stored as it is.
# The model is offered `todo_update` as three tools, each with one meaning.
UPDATES: dict[str, Json] = {
    "todo_finish": {"done": True},
    "todo_reopen": {"done": False},
    "todo_reword": {},
}


def plan_by_model(run: Run, task: str, known: str, todos: list[Json], keys: list[str]) -> Json:
    """`steps`, and the `parts` of the task that they do. Raises NotUnderstood or GaveUp."""
    schema = plan_schema([todo["id"] for todo in todos])
    check = Check(task, known, todos, keys, partial(ask, run))

    def propose(run: Run, repairs: Messages) -> Any:
        # A small model plans whatever the user said last, so the causes go before the task.
        causes = [message["content"] for message in repairs if message["role"] == "user"]
        return reply_to("plan", schema, run, chat(PROMPT, request(known, task, causes), EXAMPLES))

    return with_repair(run, [], propose, partial(_read, check), ATTEMPTS)


def _read(check: Check, text: str) -> Json:
    written = [_as_run(step, check) for step in _written(text)]
    for at in reversed(range(len(written))):
        if at + 1 not in referred_to(written) and _is_idle(written, at, check):
            written = _without(written, at)  # If its words did ask for something, `check` says so.
    for step in written:
        if step["tool"] == "cannot":
            raise NotUnderstood(step["part"])
    steps, parts = check_plan(written), [step["part"] for step in written]
    check.whole([step | {"part": part} for step, part in zip(steps, parts, strict=True)])
    return {"steps": steps, "parts": parts}


def _written(text: str) -> list[Json]:
    found = find_json(text)
    steps = found[0].get("steps", found)  # Or a bare list of steps.
    if not (isinstance(steps, list) and all(map(_is_a_step, steps))):
        raise BadReply('Reply with "steps": a list, in which each has a "tool" and "arguments".')
    if not steps:
        raise BadReply("The plan has no steps.")
    return steps


def _is_a_step(step: Any) -> bool:
    match step:
        case {"tool": str(), "arguments": dict()}:
            return isinstance(step.get("when") or "", str)
    return False


def _as_run(written: Json, check: Check) -> Step:
    """A step as the executor takes it, with its `part`."""
    tool = written["tool"]
    given = json.loads(IN_BRACKETS.sub(r"{\1}", json.dumps(written["arguments"])))
    if tool in UPDATES:
        tool, given = "todo_update", given | UPDATES[tool]
    if isinstance(key := given.get("key"), str) and key not in check.keys:  # As in Home_City.
        same = (old for old in check.keys if agent_quotes.plain(old) == agent_quotes.plain(key))
        given["key"] = next(same, key)
    step = {"part": as_text(written.get("part") or check.task), "tool": tool, "arguments": given}
    return step | (
        {"when": written["when"]} if (written.get("when") or "always") != "always" else {}
    )


def _is_idle(steps: list[Step], at: int, check: Check) -> bool:
    """Whether a step repeats one, or is for no request of the task, or is only its condition."""
    step = steps[at]
    if step in steps[:at] or not is_from(step["part"], check.task):
        return True
    if step["tool"] == "calculator" and any("when" in later for later in steps[at + 1 :]):
        return not is_a_sum(as_text(step["arguments"].get("expression", "")))
    if step["tool"] == "cannot" and len(steps) > 1:
        return asked_by(step["part"], step["part"], check.ask) == ["nothing"]
    return False


def _without(steps: list[Step], at: int) -> list[Step]:
    """Later steps move up, and references with them."""

    def moved(reference: re.Match[str]) -> str:
        return f"{{step{int(reference[1]) - (int(reference[1]) > at)}}}"

    kept: list[Step] = json.loads(REFERENCE.sub(moved, json.dumps(steps[:at] + steps[at + 1 :])))
    return kept
