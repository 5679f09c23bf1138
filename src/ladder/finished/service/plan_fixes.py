"""Fix the mistakes in a model's steps that have only one reading. A retry seldom does."""

import json
import re

from ladder.finished.service.steps import CHANGES, REFERENCE, Step, facts, referred_to
from ladder.text import as_text

ALWAYS = "always"
CONDITIONAL = re.compile(r"\b(?:if|unless)\b", re.IGNORECASE)
QUESTION = re.compile(r"(?:also,? |and )?(?:what|who|where|which|how)\b[^.?]*\?$", re.IGNORECASE)
A_SUM = re.compile(r"[\d)}] *[-+*/^%] *[\d({]")


def fix_steps(written: list[Step], task: str, known: str) -> list[Step]:
    steps = _without_run_on(written, task)
    for at in reversed(range(len(steps))):
        if len(steps) > 1 and _is_idle(steps[at], task):
            steps = _without(steps, at)
    for at, step in enumerate(steps):
        _fix_condition(step, steps[at + 1 :], task)
        _fix_todo(step, steps[:at], task, known)
    return steps


def is_made_up(part: object, task: str) -> bool:
    said = facts(as_text(part or ""))
    return len(said - facts(task)) > len(said) / 2


def _without_run_on(steps: list[Step], task: str) -> list[Step]:
    """A small model runs on after the task, and copies the todos that it was shown."""
    for at, step in enumerate(steps[1:], start=1):
        is_unasked = is_made_up(step.get("part"), task) and step["tool"] in CHANGES
        if is_unasked or _adds_again(steps[at - 1], step):
            steps = steps[:at]
            break
    while steps[1:] and is_made_up(steps[-1].get("part"), task):
        steps = steps[:-1]
    return steps


def _adds_again(before: Step, step: Step) -> bool:
    """Whether a step adds the very todo that the one before it has reworded."""
    is_the_same = before["arguments"].get("text") == step["arguments"].get("text")
    return (before["tool"], step["tool"]) == ("todo_update", "todo_add") and is_the_same


def _is_idle(step: Step, task: str) -> bool:
    """A comparison with no sum in it, which "when" makes anyway; or a change for a question."""
    if step["tool"] == "calculator" and CONDITIONAL.search(task):
        expression = as_text(step["arguments"].get("expression", ""))
        return bool(re.search("[<>]", expression)) and not A_SUM.search(expression)
    return step["tool"] in CHANGES and bool(QUESTION.match(as_text(step.get("part", ""))))


def _without(steps: list[Step], at: int) -> list[Step]:
    """Later steps move up, and references with them. A step whose result is used stays."""
    if at + 1 in referred_to(steps):
        return steps

    def moved(reference: re.Match[str]) -> str:
        return f"{{step{int(reference[1]) - (int(reference[1]) > at)}}}"

    kept: list[Step] = json.loads(REFERENCE.sub(moved, json.dumps(steps[:at] + steps[at + 1 :])))
    return kept


def _fix_condition(step: Step, later: list[Step], task: str) -> None:
    if step.get("when") in ("if", "unless") and step["tool"] not in CHANGES:
        del step["when"]
    when, part = step.get("when") or ALWAYS, as_text(step.get("part", ""))
    says_nothing = not facts(REFERENCE.sub("", when)) and not CONDITIONAL.search(task)
    is_the_claim = CONDITIONAL.match(part) and (when == ALWAYS or facts(part) <= facts(when))
    if is_the_claim and later and step["tool"] not in CHANGES:  # It only gets the fact.
        when = ALWAYS
        if len(later) == 1 and (later[0].get("when") or ALWAYS) == ALWAYS:
            later[0]["when"] = part
    if when == ALWAYS or (says_nothing and REFERENCE.search(when)):
        step.pop("when", None)


def _fix_todo(step: Step, earlier: list[Step], task: str, known: str) -> None:
    given = step["arguments"]
    if given.get("text") and given.get("done") is False:  # To reword is not to reopen.
        del given["done"]
    added = [n for n, before in enumerate(earlier, start=1) if before["tool"] == "todo_add"]
    number = given.get("id")
    is_known = f"\n{number}. " in known or str(number) in facts(task)
    if isinstance(number, int) and len(added) == 1 and not is_known:
        given["id"] = f"{{step{added[0]}}}"  # The model guessed the new todo's number.
