"""The model writes a JSON tool call.

    model --> reply --> validate --> calculator
      ^                    |
    question               +--> gave up

The model turns any wording into `tool`, `operation`, `a` and `b`. It never does the arithmetic:
code reads the JSON and runs the calculator.

    python demos/01b_tool_json.py "wat is 12 tiemz 7"

Capabilities: strong @7 @8; minor @1 @4.
"""

import json
import logging
import operator
import os
from fractions import Fraction
from typing import Any

import jsonschema
from openai import OpenAI

from helpers.providers import fitted, json_of

log = logging.getLogger("lesson")

QUESTIONS = ["What is 11 multiplied by 6?", "What is 5 plus 3?", "wat is 12 tiemz 7"]

PROMPT = """\
Turn the user's question into a call to a calculator. Do not work out the answer.
Reply with one JSON object that has these fields:
tool: "calculator", or "none" if the question is not arithmetic
operation: "add", "subtract", "multiply" or "divide"
a: the first number
b: the second number"""

SCHEMA: dict[str, Any] = {
    "type": "object",
    "properties": {
        "tool": {"type": "string", "enum": ["calculator", "none"]},
        "operation": {"type": "string", "enum": ["add", "subtract", "multiply", "divide"]},
        "a": {"type": "number"},
        "b": {"type": "number"},
    },
    "required": ["tool", "operation", "a", "b"],
    "additionalProperties": False,
}


def propose(question: str) -> str:
    """The model writes the call that it would like. All that comes back is text."""
    client = OpenAI()  # It reads OPENAI_BASE_URL and OPENAI_API_KEY.
    request = fitted(  # It leaves out any option that this model's provider refuses.
        model=os.environ["OPENAI_MODEL"],
        messages=[{"role": "system", "content": PROMPT}, {"role": "user", "content": question}],
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "calculation", "strict": True, "schema": SCHEMA},
        },
        temperature=0,
    )
    response = client.chat.completions.create(**request)
    return json_of(response) or "(nothing)"


def validate(text: str) -> dict[str, Any] | None:
    """The calculator's arguments, or None if the model chose no tool. Raises if it is invalid."""
    reply = json.loads(text)
    if isinstance(reply, dict) and reply.get("tool") == "none":
        return None  # Nothing will run, so the other fields do not matter.
    jsonschema.validate(reply, SCHEMA)  # Not every server enforces the schema that it was sent.
    return {"operation": reply["operation"], "a": reply["a"], "b": reply["b"]}


OPERATIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def calculator(operation: str, a: float, b: float) -> float:
    """The tool. Fractions keep it exact: 0.1 plus 0.2 is 0.3."""
    if operation == "divide" and b == 0:
        raise ValueError("Division by zero is undefined.")
    exact = OPERATIONS[operation](Fraction(str(a)), Fraction(str(b)))
    return int(exact) if exact.denominator == 1 else float(exact)


def answer(question: str) -> tuple[str, Any]:
    text = propose(question)
    log.info("Model wrote: %s", text)
    try:
        arguments = validate(text)
    except jsonschema.ValidationError as fault:
        return "gave_up", f"The reply does not match the schema: {fault.message}."
    except ValueError as fault:
        return "gave_up", f"The reply is not JSON: {fault}."
    if arguments is None:
        return "declined", "The calculator cannot answer that."
    log.info("Code checked: the reply matches the schema")

    call = {"tool": "calculator", "arguments": arguments}
    try:
        result = calculator(**arguments)
    except (ValueError, OverflowError) as error:
        log.info("Tool error: %(error)s", call | {"error": str(error)})
        return "declined", str(error)
    log.info("Tool result: %(result)s", call | {"result": result})
    return "answered", result


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
