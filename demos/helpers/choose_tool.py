"""Lesson 06c's `choose`, for any server: a menu, a schema for the reply, and a few attempts."""

import json
import logging
import os
from collections.abc import Callable
from typing import Any

from mcp.types import Tool
from openai import OpenAI

from .providers import fitted, json_of

log = logging.getLogger("lesson")

ATTEMPTS = 3
TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"]

PROMPT = """\
Choose the one tool that does what the user asks.

Tools:
{menu}
- none(): Use this when no other tool fits the request.

Reply with JSON only: {{"call": {{"tool": "NAME", "arguments": {{...}}}}}}"""

Validator = Callable[[str, dict[str, Tool]], dict[str, Any]]  # Gives a call, or a ValueError.


def choose(question: str, tools: dict[str, Tool], validate: Validator) -> dict[str, Any] | None:
    """The model proposes, and `validate` checks. None means that no attempt was usable."""
    menu = "\n".join(describe(name, tool) for name, tool in tools.items())
    messages: list[Any] = [
        {"role": "system", "content": PROMPT.format(menu=menu)},
        {"role": "user", "content": question},
    ]
    for _ in range(ATTEMPTS):
        request = fitted(
            model=os.environ["OPENAI_MODEL"],
            messages=messages,
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "call", "schema": reply_schema(tools)},
            },
            temperature=0,
        )
        response = OpenAI().chat.completions.create(**request)
        text = json_of(response) or "(nothing)"
        log.info("Model wrote: %s", text)
        try:
            return validate(text, tools)
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            messages.append({"role": "assistant", "content": text})
            messages.append({"role": "user", "content": f"{fault} Reply with one JSON call only."})
    return None


def describe(name: str, tool: Tool) -> str:
    """One line of the menu. An argument's schema is shown whole if it says more than its type."""
    arguments = []
    for key, field in tool.input_schema.get("properties", {}).items():
        is_simple = isinstance(field, dict) and field.keys() - {"title"} == {"type"}
        arguments.append(f"{key}: {field['type'] if is_simple else json.dumps(field)}")
    return f"- {name}({', '.join(arguments)}): {tool.description}"


def reply_schema(tools: dict[str, Tool]) -> dict[str, Any]:
    """Other people's schemas may hold anything, so this keeps only names and simple types."""

    def closed(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
        rules = {"required": required, "additionalProperties": False}
        return {"type": "object", "properties": properties} | rules

    def simple_type(field: Any) -> Any:
        kind = field.get("type") if isinstance(field, dict) else None
        return kind if kind in TYPES else TYPES

    def call(name: str, schema: dict[str, Any]) -> dict[str, Any]:
        fields = {
            key: {"type": simple_type(field)} for key, field in schema.get("properties", {}).items()
        }
        arguments = closed(fields, [key for key in schema.get("required", []) if key in fields])
        return closed({"tool": {"enum": [name]}, "arguments": arguments}, ["tool", "arguments"])

    calls = [call(name, tool.input_schema) for name, tool in tools.items()]
    return closed({"call": {"anyOf": [*calls, call("none", {})]}}, ["call"])
