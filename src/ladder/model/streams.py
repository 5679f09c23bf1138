"""A streamed reply is kept as `{"chunks": [...]}`. These turn one form into the other."""

from typing import Any

Json = dict[str, Any]


def joined(chunks: list[Json]) -> Json:
    """The text, calls and token count of a streamed chat completion, as a whole one."""
    text = ""
    calls: dict[int, dict[str, str]] = {}
    for choice in (choice for chunk in chunks for choice in chunk.get("choices") or []):
        delta = choice.get("delta") or {}
        text += delta.get("content") or ""
        for part in delta.get("tool_calls") or []:
            call = calls.setdefault(part.get("index") or 0, {"name": "", "arguments": ""})
            for field in call:
                call[field] += (part.get("function") or {}).get(field) or ""
    message = {"content": text, "tool_calls": [{"function": call} for call in calls.values()]}
    return {"choices": [{"message": message}], "usage": usage_of(chunks)}


def usage_of(chunks: list[Json]) -> Any:
    """Chat Completions puts it in a last chunk, and Responses inside the last event."""
    usages = (chunk.get("usage") or (chunk.get("response") or {}).get("usage") for chunk in chunks)
    return next(filter(None, usages), None)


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
        chunk.get("type") in ("response.completed", "response.incomplete")
        or any(choice.get("finish_reason") for choice in chunk.get("choices") or [])
        for chunk in chunks
    )
