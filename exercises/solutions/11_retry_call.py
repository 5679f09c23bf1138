"""Write the validate-and-retry call, with the real SDK."""

import json
from typing import Any

import jsonschema
from openai import OpenAI


def validate(text: str, schema: dict[str, Any]) -> dict[str, Any]:
    """The parsed reply, or a ValueError whose message is written for the model to act on."""
    try:
        value = json.loads(text)
        jsonschema.validate(value, schema)
    except json.JSONDecodeError as error:
        raise ValueError("That is not JSON. Write no ``` marks and no other text.") from error
    except jsonschema.ValidationError as error:
        raise ValueError(f"At {error.json_path}: {error.message}.") from error
    return dict(value)


def ask_for_json(
    client: OpenAI, model: str, messages: list[Any], schema: dict[str, Any], attempts: int
) -> dict[str, Any] | None:
    history = list(messages)  # A copy, so that bad replies stay out of the caller's list.
    for _ in range(attempts):
        response = client.chat.completions.create(model=model, messages=history)
        text = response.choices[0].message.content or "(nothing)"
        try:
            return validate(text, schema)
        except ValueError as fault:
            history.append({"role": "assistant", "content": text})
            history.append({"role": "user", "content": f"{fault} Try again."})
    return None
