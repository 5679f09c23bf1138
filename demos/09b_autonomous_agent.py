"""An agent in five parts, with a memory.

A planner turns the task into checked steps. An executor runs them with the tools, and stores each
result in memory before it goes on. The agent joins those four. Memory and tools are in the files
agent_memory.py and agent_tools.py; the other three parts are here.

    python demos/09b_autonomous_agent.py
    python demos/09b_autonomous_agent.py "calculate 17 * 23" --rules --data my_agent
    python demos/09b_autonomous_agent.py "add the result to my todo list" --rules --data my_agent

Capabilities: strong @7 @8 @9; moderate @2 @5; minor @1 @4.
"""

import json
import logging
import os
import re
import sqlite3
import uuid
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import jsonschema
from openai import OpenAI

from helpers.agent_memory import Memory
from helpers.agent_rules import plan_by_rules
from helpers.agent_tools import MENU, Tools, check_targets
from helpers.providers import fitted, json_of

log = logging.getLogger("lesson")

QUESTIONS = [
    "Check the weather in New York and add 'Buy groceries' to my todo list.",
    "Calculate 17 * 23 and add the result to my todo list.",
]
AGENT = "learner"
MOST_STEPS, ATTEMPTS = 12, 3

Step = dict[str, Any]  # {"tool": ..., "arguments": {...}}
REFERENCE = re.compile(r"\{step ?(\d{1,6})\}")  # In an argument: that step's result.
CONDITION = re.compile(r"\b(?:if|unless)\b[^,.;]*", re.IGNORECASE)

PROMPT = """\
Turn the user's task into steps. Use only the steps that the task asks for.

Tools:
{menu}

In an argument, {{step1}} stands for the result of step 1. If the tools cannot do the task, give \
no steps.
Reply with JSON only: {{"steps": [{{"tool": "NAME", "arguments": {{...}}}}]}}"""

EXAMPLES: dict[str, list[Step]] = {
    "Book me a flight to Oslo.": [],
    "Put my last result on the list.": [
        {"tool": "recall", "arguments": {"key": "last_result"}},
        {"tool": "todo_add", "arguments": {"text": "{step1}"}},
    ],
    "Work out 8 * 9 and remember it as boxes.": [
        {"tool": "calculator", "arguments": {"expression": "8 * 9"}},
        {"tool": "remember", "arguments": {"key": "boxes", "value": "{step1}"}},
    ],
}


def closed(properties: dict[str, Any]) -> dict[str, Any]:
    """The schema of an object that has exactly these properties."""
    rules = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties} | rules


def plan_schema() -> dict[str, Any]:
    calls = [
        closed({"tool": {"type": "string", "enum": [name]}, "arguments": closed(fields)})
        for name, (_, fields) in MENU.items()
    ]
    return closed({"steps": {"type": "array", "items": {"anyOf": calls}}})


def check_plan(steps: Any) -> list[Step]:
    """Known tools, valid arguments, and references to earlier steps only. Raises ValueError."""
    if not isinstance(steps, list) or len(steps) > MOST_STEPS:
        raise ValueError(f'"steps" must be a list of at most {MOST_STEPS} steps.')
    for number, step in enumerate(steps, start=1):
        try:
            jsonschema.validate(step, closed({"tool": {"enum": list(MENU)}, "arguments": {}}))
            fields = MENU[step["tool"]][1]
            needed = [name for name, field in fields.items() if "null" not in field["type"]]
            jsonschema.validate(step["arguments"], closed(fields) | {"required": needed})
        except jsonschema.ValidationError as error:
            raise ValueError(f"Step {number}: {error.message}.") from error
        for target in map(int, REFERENCE.findall(json.dumps(step["arguments"]))):
            if not 1 <= target < number:
                raise ValueError(f"Step {number} refers to step {target}, not an earlier step.")
    return steps


def plan_by_model(task: str, known: str) -> list[Step] | None:
    """The planner. A checked plan, which may be empty, or None if no reply passed the check."""
    menu = "\n".join(
        f"- {name}({', '.join(fields)}): {about}" for name, (about, fields) in MENU.items()
    )
    messages: list[Any] = [{"role": "system", "content": PROMPT.format(menu=menu)}]
    for example, steps in EXAMPLES.items():
        messages.append({"role": "user", "content": example})
        messages.append({"role": "assistant", "content": json.dumps({"steps": steps})})
    messages.append({"role": "user", "content": known + task})
    for _ in range(ATTEMPTS):
        request = fitted(
            model=os.environ["OPENAI_MODEL"],
            messages=messages,
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "plan", "strict": True, "schema": plan_schema()},
            },
            temperature=0,
        )
        response = OpenAI().chat.completions.create(**request)
        text = json_of(response) or "(nothing)"
        log.info("Model wrote: %s", text)
        try:
            reply = json.loads(text)
            return check_plan(reply.get("steps") if isinstance(reply, dict) else reply)
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            messages.append({"role": "assistant", "content": text})
            messages.append({"role": "user", "content": f"{fault} Try again."})
    return None


def fill_in(name: str, value: Any, results: list[Any]) -> Any:
    """One argument, with each {stepN} replaced by that step's result."""

    def text_of(reference: re.Match[str]) -> str:
        result = results[int(reference[1]) - 1]
        text = str(result.get("text", result) if isinstance(result, dict) else result)
        return f"({text})" if name == "expression" else text  # -3 squared is (-3) ** 2.

    if not isinstance(value, str):
        return value
    if name == "value" and (whole := REFERENCE.fullmatch(value)):
        return results[int(whole[1]) - 1]  # A remembered number stays a number.
    return REFERENCE.sub(text_of, value)


def execute(plan: dict[str, Any], memory: Memory) -> tuple[str, Any]:
    """The executor. A step's effect and the note that it is done are stored together."""
    results: list[Any] = []
    for number, step in enumerate(plan["steps"], start=1):
        arguments = {key: fill_in(key, value, results) for key, value in step["arguments"].items()}
        if step["tool"] == "reason":
            return (
                "declined",
                f"Paused for your reasoning at step {number}: {arguments['question']}",
            )
        call = {"tool": step["tool"], "arguments": arguments}
        with memory.db:
            try:
                call["result"] = getattr(Tools(memory), step["tool"])(**arguments)
            except ValueError as error:
                call["error"] = str(error)
            if "result" in call and not step["tool"].startswith("todo_"):
                memory.remember("last_result", call["result"])
            plan["results"].append(done := {"step_number": number} | call)
            memory.note({"kind": "step"} | done)
            memory.save_plan(plan)
        if "error" in call:
            log.info("Tool error: %(error)s", call)
            return "gave_up", f"Step {number} failed: {call['error']}"
        log.info("Tool result: %(result)s", call)
        results.append(call["result"])
    return "answered", results if len(results) > 1 else results[0]


def what_is_known(memory: Memory) -> str:
    """The model knows only what it is sent. Without this it would guess keys and todo numbers."""
    known = {"Memory": memory.long_term(), "Todos": Tools(memory).todo_list()}
    return "".join(f"{name}: {str(value)[-2000:]}\n" for name, value in known.items() if value)


def carry_out(task: str, memory: Memory, rules: bool) -> tuple[str, Any]:
    """The agent: plan, store the plan, and execute it."""
    planner = "model"
    steps = None if rules else plan_by_model(task, what_is_known(memory))
    try:
        if steps is None:
            planner, steps = "rules", plan_by_rules(task)
        if not check_plan(steps):
            raise ValueError("No tool fits it.")
        if (condition := CONDITION.search(task)) and not CONDITION.search(json.dumps(steps)):
            raise ValueError(f"A plan that is made once cannot decide {condition[0]!r}.")
        if planner == "model":  # The rules take a todo's number from the task itself.
            check_targets(task, steps, memory)
    except ValueError as fault:
        return "declined", f"This task cannot be planned. {fault}"
    lines = (f"{n}. {step['tool']} {step['arguments']}" for n, step in enumerate(steps, start=1))
    log.info("Code checked: a plan by the %s\n%s", planner, "\n".join(lines))

    plan = dict(id=uuid.uuid4().hex, task=task, steps=steps, planned_by=planner, results=[])
    with memory.db:  # Before anything runs: after a crash, the stored plan says what is left.
        memory.note({"kind": "task", "task": task})
        memory.save_plan(plan)
    return execute(plan, memory)


def show(memory: Memory) -> None:
    lines = [
        f"{entry.get('tool', 'task')}: {entry.get('result', entry.get('error', entry.get('task')))}"
        for entry in memory.short_term()
    ]
    log.info("Short-term: %s", "\n".join(lines) or "(empty)")
    log.info("Long-term: %s", str(memory.long_term()))


def answer(
    question: str,
    *,
    rules: Annotated[bool, "plan by rules, with no model"] = False,
    data: Annotated[Path | None, "keep memory and todos in this folder"] = None,
) -> tuple[str, Any]:
    with TemporaryDirectory() as scratch:
        try:
            memory = Memory(data or Path(scratch), AGENT)
            with closing(memory.db):
                outcome = carry_out(question, memory, rules)
                show(memory)
        except sqlite3.Error as error:
            return "error", f"Cannot use agent.db in {data}: {error}. Try another --data."
    return outcome


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
