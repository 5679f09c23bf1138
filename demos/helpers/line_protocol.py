"""Lesson 10's lines, `FUNCTION_CALL: name|a|b` and the rest, read as models really write them."""

import json
import re
from contextlib import suppress
from typing import Any

import jsonschema
from mcp.types import Tool

MOVE = re.compile(
    r"""(FUNCTION_CALL | FINAL_ANSWER | ^\W*FALLBACK) \**:[*\ ]*  # A label, perhaps in **bold**.
    ((?: (?!FINAL_ANSWER).                                      # The rest of its line,
       | \n (?=\s* [\w(] [^:\n]* [-+*/=] [^:\n]* $)             # and any lines of arithmetic.
    )*)""",
    re.VERBOSE | re.MULTILINE,
)


def describe(tool: Tool) -> str:
    """A tool's line in the prompt has the form of a call to it."""
    about = " ".join((tool.description or "").split())
    return f"{'|'.join([tool.name, *tool.input_schema['properties']])}: {about}"


def split_call(line: str, tools: dict[str, Tool]) -> tuple[Tool, list[Any]]:
    """`name|a|b` as a known tool and the values given to it, however many they are."""
    line = line.strip("`*|; ")
    if line.startswith("calculate|"):  # Models put calls among the steps: `a = 2; sqrt|a`.
        steps = line.replace("calculate|", "")
        steps = re.sub(r"([a-z_]+)\|([^;]*)", lambda m: f"{m[1]}({m[2].replace('|', ',')})", steps)
        line = f"calculate|{steps}"
    name, *values = (field.strip() for field in line.split("|"))
    if name not in tools:
        raise ValueError(f"There is no tool named {name[:40]}. Write `FUNCTION_CALL: name|...`.")
    if list(tools[name].input_schema["properties"]) != ["numbers"]:
        return tools[name], values
    # add_list|[1, 2] and add_list|1|2 mean the same. In [1,250, 900], 1,250 is not two numbers.
    comma = ", " if ", " in line else ","
    items = values[0].strip("[]").split(comma) if len(values) == 1 else values
    return tools[name], [[convert(item, {}) for item in items if item]]


def name_arguments(tool: Tool, values: list[Any]) -> dict[str, Any]:
    """The values under the names of the tool's fields, or a ValueError if they do not fit them."""
    fields = tool.input_schema["properties"]
    arguments = {
        key: convert(value, fields[key]) if isinstance(value, str) else value
        for key, value in zip(fields, values, strict=False)
    }
    try:
        jsonschema.validate(arguments, tool.input_schema)
    except jsonschema.ValidationError as error:
        raise ValueError(f"Wrong arguments for {tool.name}: {error.message[:200]}.") from error
    return arguments


def convert(text: str, schema: dict[str, Any]) -> Any:
    """An argument as its schema wants it. What is not JSON, such as 1/3, stays text."""
    if schema.get("type") != "string":
        with suppress(ValueError):
            return json.loads(text)
    return text.strip("\"' ")
