"""A streamed reply is kept as `{"chunks": [...]}`. These turn one form into the other."""

from typing import Any

from ladder.text import as_text

Json = dict[str, Any]


def joined(chunks: list[Json]) -> Json:
    """A streamed chat completion as a whole one. Fields of a call that we do not know stay."""
    text, finish = "", None
    calls: dict[Any, Json] = {}
    for choice in (choice for chunk in chunks for choice in chunk.get("choices") or []):
        delta = choice.get("delta") or {}
        text += delta.get("content") or ""
        finish = choice.get("finish_reason") or finish
        for part in delta.get("tool_calls") or []:
            key = part.get("index", part.get("id")) or 0  # Gemini numbers no call.
            call = calls.setdefault(key, {"function": {"name": "", "arguments": ""}})
            call |= {k: v for k, v in part.items() if v and k not in ("index", "function")}
            for field in call["function"]:
                call["function"][field] += as_text((part.get("function") or {}).get(field) or "")
    message = {"content": text, "tool_calls": list(calls.values())}
    choice = {"index": 0, "finish_reason": finish, "message": message}
    return {"choices": [choice], "usage": usage_of(chunks)}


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
