"""Validate the reply, and ask for a repair.

    model --> reply --> validate --> calculator
      ^                    |
      +---- the fault -----+

The same request goes out three ways: with a prompt alone, with a JSON schema, and with validation
plus a bounded retry that tells the model what was wrong.

    python demos/02a_validate_and_repair.py "What is 5 plus 3?"
    python demos/02a_validate_and_repair.py --layer repair

Capabilities: strong @7 @8; moderate @2; minor @1 @4.
"""

import json
import logging
import os
from typing import Annotated, Any, Literal

import jsonschema
from openai import OpenAI, omit
from openai.types.shared_params import ResponseFormatJSONSchema

from helpers.calculator_from_01a import calculator
from helpers.providers import fitted, json_of, text_of

log = logging.getLogger("lesson")

QUESTIONS = ["What is 11 multiplied by 6?", "What is 5 plus 3?", "wat is 12 tiemz 7"]
ATTEMPTS = 3


def ask_and_repair(messages: list[Any]) -> dict[str, Any] | None:
    """Show the model its reply and the fault. The same request would only get the same reply."""
    for attempt in range(1, ATTEMPTS + 1):
        # The schema is held back so that you can watch a repair. In your own code, always send it.
        text = propose(messages, with_schema=attempt == ATTEMPTS)
        try:
            return validate(text)
        except ValueError as fault:
            log.error("Code refused: %s", fault)
            messages = [
                *messages,
                {"role": "assistant", "content": text},
                {"role": "user", "content": f"{fault} Try again."},
            ]
    return None


PROMPT = """\
Turn the user's question into a call to a calculator. Return only JSON, with the fields
tool ("calculator"), operation ("add", "subtract", "multiply" or "divide"), a and b."""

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
FORMAT: ResponseFormatJSONSchema = {
    "type": "json_schema",
    "json_schema": {"name": "calculation", "strict": True, "schema": SCHEMA},
}


def propose(messages: list[Any], with_schema: bool) -> str:
    request = fitted(
        model=os.environ["OPENAI_MODEL"],
        messages=messages,
        response_format=FORMAT if with_schema else omit,
        temperature=0,
    )
    response = OpenAI().chat.completions.create(**request)
    text = (json_of(response) if with_schema else text_of(response)) or "(nothing)"
    log.info("Model wrote: %s", text)
    return text


def validate(text: str) -> dict[str, Any]:
    """The request, or a ValueError whose message is written for the model to act on."""
    try:
        request = json.loads(text)
        if not (isinstance(request, dict) and request.get("tool") == "none"):
            jsonschema.validate(request, SCHEMA)
    except json.JSONDecodeError as error:
        fix = "Remove the ``` marks and any other text." if "```" in text else f"{error.msg}."
        raise ValueError(f"That is not valid JSON. {fix}") from error
    except jsonschema.ValidationError as error:
        field = ".".join(map(str, error.path)) or "it"
        raise ValueError(f"In {field}, {error.message}.") from error
    return dict(request)


def ask_once(messages: list[Any], with_schema: bool) -> dict[str, Any] | None:
    try:
        return validate(propose(messages, with_schema))
    except ValueError as fault:
        log.error("Code refused: %s", fault)
        return None


def execute(request: dict[str, Any] | None) -> tuple[str, Any]:
    if request is None:
        return "gave_up", "The model wrote no usable reply."
    if request["tool"] == "none":
        return "declined", "The calculator cannot answer that."
    log.info("Code checked: the reply matches the schema")
    arguments = {name: request[name] for name in ("operation", "a", "b")}
    call = {"tool": "calculator", "arguments": arguments}
    try:
        result = calculator(**arguments)
    except ValueError as error:
        log.info("Tool error: %(error)s", call | {"error": str(error)})
        return "declined", str(error)
    log.info("Tool result: %(result)s", call | {"result": result})
    return "answered", result


def answer(
    question: str,
    *,
    layer: Annotated[Literal["all", "prompt", "schema", "repair"], "which to try"] = "all",
) -> tuple[str, Any]:
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    if layer in ("all", "prompt"):
        log.info("Layer 1: a prompt alone")
        outcome = execute(ask_once(messages, with_schema=False))
    if layer in ("all", "schema"):
        log.info("Layer 2: the prompt and a JSON schema")
        outcome = execute(ask_once(messages, with_schema=True))
    if layer in ("all", "repair"):
        log.info("Layer 3: validation and retry")
        outcome = execute(ask_and_repair(messages))
    return outcome  # The last layer's.


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
