"""A streamed reply is kept as `{"chunks": [...]}`. These turn one form into the other."""

import json
from collections.abc import Iterator
from typing import Any

import httpx2

from ladder.text import as_text

Json = dict[str, Any]
DONE = b"data: [DONE]\n\n"  # How a stream of completions ends.
JSON, EVENTS = {"content-type": "application/json"}, {"content-type": "text/event-stream"}


class Resumed(httpx2.SyncByteStream):
    """The body of a response that is made from another, which is still open."""

    def __init__(self, pieces: Iterator[bytes], response: httpx2.Response) -> None:
        self.pieces, self.response = pieces, response

    def __iter__(self) -> Iterator[bytes]:
        return self.pieces

    def close(self) -> None:
        self.response.close()


def is_stream(response: httpx2.Response) -> bool:
    kind: str = response.headers.get("Content-Type", "")
    return response.is_success and kind.startswith("text/event-stream")


def joined(chunks: list[Json]) -> Json:
    """A streamed chat completion as a whole one. Fields of a call that we do not know stay."""
    text, reasoning, finish = "", "", None
    calls: list[Json] = []
    under_way: dict[Any, Json] = {}
    for choice in (choice for chunk in chunks for choice in chunk.get("choices") or []):
        delta = choice.get("delta") or {}
        text += delta.get("content") or ""
        reasoning += as_text(delta.get("reasoning_content") or "")
        finish = choice.get("finish_reason") or finish
        for part in delta.get("tool_calls") or []:
            call = under_way.get(index := part.get("index") or 0)
            if call is None or _begins_another(part, call):
                calls.append(call := {"function": {"name": "", "arguments": ""}})
                under_way[index] = call
            call |= {k: v for k, v in part.items() if v and k not in ("index", "function")}
            for field in call["function"]:
                call["function"][field] += as_text((part.get("function") or {}).get(field) or "")
    message = {"content": text, "tool_calls": calls}
    message |= {"reasoning_content": reasoning} if reasoning else {}
    choice = {"index": 0, "finish_reason": finish, "message": message}
    return {"choices": [choice], "usage": usage_of(chunks) or None}


def _begins_another(part: Json, call: Json) -> bool:
    """Gemini gives every call the same index, or none, and may leave out the id as well."""
    if not ((part.get("function") or {}).get("name") and call["function"]["name"]):
        return False
    try:
        json.loads(call["function"]["arguments"])
    except ValueError:
        return bool(part.get("id")) and part["id"] != call.get("id")
    return True


def usage_of(chunks: list[Json]) -> Json:
    """Chat Completions has it in a last chunk, Responses inside one, and Messages in two."""
    places = (p for chunk in chunks for p in (chunk, chunk.get("response"), chunk.get("message")))
    usages = (place.get("usage") for place in places if isinstance(place, dict))
    return {k: v for usage in usages if isinstance(usage, dict) for k, v in usage.items() if v}


def tokens_of(response: Json) -> int:
    """Read and written, in a whole reply or its `chunks`."""
    usage = usage_of(response.get("chunks") or [response])
    counts = [usage.get("total_tokens")]
    if counts == [None]:
        counts = [usage.get("input_tokens"), usage.get("output_tokens")]
    return sum(count for count in counts if isinstance(count, int))


def as_event(chunk: Json) -> bytes:
    """Responses and Messages name each event after its type."""
    name = f"event: {chunk['type']}\n" if "type" in chunk else ""
    return f"{name}data: {json.dumps(chunk)}\n\n".encode()


def as_chunk(completion: Json) -> Json:
    """A whole chat completion as a stream of one chunk, for a server that does not stream."""
    choices = []
    for choice in completion["choices"]:
        delta = dict(choice["message"])
        if calls := delta.get("tool_calls"):
            delta["tool_calls"] = [call | {"index": n} for n, call in enumerate(calls)]
        others = {name: value for name, value in choice.items() if name != "message"}
        choices.append({"index": 0} | others | {"delta": delta})
    return completion | {"object": "chat.completion.chunk", "choices": choices}


def is_finished(chunks: list[Json]) -> bool:
    """Whether a stream that lacks the usual `[DONE]` has ended all the same."""
    return any(
        choice.get("finish_reason") for chunk in chunks for choice in chunk.get("choices") or []
    )
