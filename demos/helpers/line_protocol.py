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
OPERATION = re.compile(r"[\w)] *[-+*/%^!×÷−(]|\dx")


def describe(tool: Tool) -> str:
    """A tool's line in the prompt has the form of a call to it."""
    about = " ".join((tool.description or "").split())
    return f"{'|'.join([tool.name, *tool.input_schema['properties']])}: {about}"


def first_move(turn: str) -> tuple[str, str, str]:
    """The turn up to the end of its first move, since the rest is made up; the label; its text."""
    if not (move := MOVE.search(turn)):
        raise ValueError("Write a short FUNCTION_CALL, FINAL_ANSWER or FALLBACK line.")
    kept, label, rest = turn[: move.end()], move[1], move[2].strip()
    if label == "FUNCTION_CALL":
        return kept, label, rest
    if label == "FINAL_ANSWER":
        return kept, label, rest.partition("\n")[0]
    return kept, "FALLBACK", rest.strip("[]") or "No tool can help with that."


def final_answer(prose: str) -> str:
    """What follows the last FINAL_ANSWER label, if there is one."""
    answers = re.findall(r"FINAL_ANSWER\**:[*\s]*(.*)", prose)
    return answers[-1].strip("[]`* ") if answers else ""


def read_call(line: str, tools: dict[str, Tool]) -> dict[str, Any]:
    """`name|a|b` as a checked call."""
    tool, values = split_call(line, tools)
    fields = tool.input_schema["properties"]
    if len(values) > len(fields):  # Dropping the rest would give a wrong sum, and no error.
        raise ValueError(f"Too many arguments: {tool.name} takes only {', '.join(fields)}.")
    if tool.name == "calculate":
        worked_out("".join(values))
    return {"tool": tool.name, "arguments": name_arguments(tool, values)}


def worked_out(steps: str) -> str:
    """The steps, unless they end at a guess: `answer = 420` would become a tool's result."""
    is_worked: dict[str, bool] = {}
    last = False
    for step in filter(str.strip, re.split("[;\n]", steps)):
        sides = [side.strip() for side in step.split("=")]
        last = bool(OPERATION.search(step)) or is_worked.get(sides[-1], False)
        is_worked[sides[0]] = last
    if not last:
        raise ValueError("The last step works nothing out. Write the whole calculation.")
    return steps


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
