"""Providers' replies in the one shape that programs expect."""

import json
import re
from contextlib import suppress
from typing import Any

from ladder.errors import UNREADABLE_CALL
from ladder.text import as_text, well_formed

REASONING = re.compile(r"\s*<think>(.*?)</think>\s*(.*)", re.DOTALL)
FENCED = re.compile(r"\s*```(?:json)?\n(.*)```\s*", re.DOTALL)


def standardise(response: dict[str, Any], turn: int) -> dict[str, Any]:
    """A copy in OpenAI's shape. Fields that we do not know stay: Gemini needs its own back."""
    if "choices" not in response:  # The model replied, but the server could not read its call.
        choice = {"index": 0, "finish_reason": UNREADABLE_CALL, "message": {"content": None}}
        response = response | {"choices": [choice]}
    text = well_formed(json.dumps(response, ensure_ascii=False))
    copy: dict[str, Any] = json.loads(text, parse_constant=str)
    message = copy["choices"][0]["message"]
    message["role"] = "assistant"
    if isinstance(content := message.get("content"), list):
        parts = (part.get("text", "") for part in content if isinstance(part, dict))
        message["content"] = "".join(map(as_text, parts))
    elif content is not None:
        message["content"] = as_text(content)
    ids = set()
    for number, call in enumerate(message.get("tool_calls") or []):
        if not isinstance(call.get("id"), str) or not call["id"] or call["id"] in ids:
            call["id"] = f"call_{turn}_{number}"
        ids.add(call["id"])
        call["type"] = "function"
        call["function"]["arguments"] = as_text(call["function"].get("arguments") or {})
    return copy


def unwrap(completion: dict[str, Any], request: dict[str, Any]) -> None:
    """Leave only the reply in `content`, as a server does that knows reasoning and schemas."""
    message = completion["choices"][0]["message"]
    if reasoned := REASONING.fullmatch(message.get("content") or ""):
        message["reasoning_content"], message["content"] = reasoned.groups()
    if request.get("response_format") and (
        fenced := FENCED.fullmatch(message.get("content") or "")
    ):
        with suppress(ValueError):
            json.loads(fenced[1])
            message["content"] = fenced[1].strip()
