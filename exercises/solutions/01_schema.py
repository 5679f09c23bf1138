"""Write a schema."""

from typing import Any


def schema() -> dict[str, Any]:
    return {
        "type": "object",
        "properties": {
            "tool": {"type": "string", "enum": ["convert"]},
            "amount": {"type": "number"},
            "unit": {"type": "string", "enum": ["km", "miles"]},
        },
        "required": ["tool", "amount", "unit"],
        "additionalProperties": False,
    }
