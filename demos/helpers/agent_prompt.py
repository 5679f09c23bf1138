"""Lesson 09b's request to the model: lesson 06c's choice of a tool, for a whole list of steps."""

import json
import logging
import os
from typing import Any

import jsonschema
from openai import OpenAI

from .agent_steps import MENU, Step, check_plan, closed
from .providers import fitted, json_of

log = logging.getLogger("lesson")

ATTEMPTS = 3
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


def plan_by_model(task: str, values: dict[str, Any], todos: list[Any]) -> list[Step] | None:
    """A checked plan, which may be empty, or None if no reply passed the check."""
    menu = "\n".join(
        f"- {name}({', '.join(fields)}): {about}" for name, (about, fields) in MENU.items()
    )
    messages: list[Any] = [{"role": "system", "content": PROMPT.format(menu=menu)}]
    for example, steps in EXAMPLES.items():
        messages.append({"role": "user", "content": example})
        messages.append({"role": "assistant", "content": json.dumps({"steps": steps})})
    messages.append({"role": "user", "content": what_is_known(values, todos) + task})
    for _ in range(ATTEMPTS):
        text = reply_to(messages, "plan", plan_schema())
        try:
            reply = json.loads(text)
            return check_plan(reply.get("steps") if isinstance(reply, dict) else reply)
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            messages.append({"role": "assistant", "content": text})
            messages.append({"role": "user", "content": f"{fault} Try again."})
    return None


def ask(messages: list[Any], schema: dict[str, Any]) -> dict[str, Any]:
    """The reply to a narrow question about the task. Raises ValueError if it does not fit."""
    try:
        jsonschema.validate(reply := json.loads(reply_to(messages, "answer", schema)), schema)
    except (ValueError, jsonschema.ValidationError) as fault:
        raise ValueError("The model gave no usable answer to a question about it.") from fault
    return dict(reply)


def reply_to(messages: list[Any], name: str, schema: dict[str, Any]) -> str:
    request = fitted(
        model=os.environ["OPENAI_MODEL"],
        messages=messages,
        response_format={
            "type": "json_schema",
            "json_schema": {"name": name, "strict": True, "schema": schema},
        },
        temperature=0,
    )
    text = json_of(OpenAI().chat.completions.create(**request)) or "(nothing)"
    log.info("Model wrote: %s", text)
    return text


def what_is_known(values: dict[str, Any], todos: list[Any]) -> str:
    """Long-term memory and the todos, as text to go before the task: the end of each, if long."""
    known = {"Memory": values, "Todos": todos}
    return "".join(f"{name}: {str(value)[-2000:]}\n" for name, value in known.items() if value)


def plan_schema() -> dict[str, Any]:
    calls = [
        closed({"tool": {"type": "string", "enum": [name]}, "arguments": closed(fields)})
        for name, (_, fields) in MENU.items()
    ]
    return closed({"steps": {"type": "array", "items": {"anyOf": calls}}})
