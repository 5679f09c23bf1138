"""A real `openai` client whose HTTP transport ends at a `Model`."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import httpx2
from openai import OpenAI

from ladder.errors import UNREADABLE_CALL, UsageError
from ladder.model.access import Model, Waiting, unseen
from ladder.model.recordings import Exchange
from ladder.text import as_text, well_formed


def make_client(
    model: Model,
    on_request: Callable[[dict[str, Any]], None],
    on_reply: Callable[[Exchange], None],
    notice: Callable[[str], None],
    waiting: Waiting = unseen,
) -> OpenAI:
    def handle(request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.read()) if request.url.path.endswith("/completions") else {}
        if "messages" not in body or body.get("stream"):
            raise UsageError(
                "The course's client makes whole chat completions only. For streaming or other "
                "endpoints, make your own with openai.OpenAI()."
            )
        on_request(body)
        exchange = model.exchange(body, notice, waiting)
        response = standardise(exchange.response, turn=len(body["messages"]))
        on_reply(replace(exchange, response=response))
        return httpx2.Response(200, json=response)

    # The key and the address belong to the provider below, which also does the retrying.
    return OpenAI(
        api_key="unused",
        base_url="http://ladder.invalid/v1",
        max_retries=0,
        http_client=httpx2.Client(transport=httpx2.MockTransport(handle)),
    )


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
