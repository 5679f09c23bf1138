"""OpenAI's Responses API, with the history kept by the caller."""

from collections.abc import Iterator

from ladder.model.engine.api import chat
from ladder.model.engine.api.chat import Call, Json, Reply

ALIKE = ("temperature", "top_p", "tool_choice", "parallel_tool_calls")


def request(body: Json) -> chat.Request:
    if body.get("previous_response_id") or body.get("conversation"):
        raise ValueError("This server keeps no history. Send all of it in `input`.")
    messages = [{"role": "system", "content": text} for text in [body.get("instructions")] if text]
    given = body["input"]
    for item in [{"role": "user", "content": given}] if isinstance(given, str) else given:
        match item.get("type", "message"):
            case "message":
                messages.append({"role": item["role"], "content": item["content"]})
            case "function_call":
                if not messages or messages[-1]["role"] != "assistant":
                    messages.append({"role": "assistant"})
                messages[-1].setdefault("tool_calls", []).append({"function": item})
            case "function_call_output":
                messages.append({"role": "tool", "content": item["output"]})
            case kind if kind != "reasoning":
                raise ValueError(f"This server takes no input of the type {kind}.")
    return chat.request(
        {name: body.get(name) for name in ALIKE}
        | {
            "messages": messages,
            "tools": [tool for tool in body.get("tools") or [] if tool["type"] == "function"],
            "response_format": (body.get("text") or {}).get("format"),
            "max_tokens": body.get("max_output_tokens"),
        }
    )


def whole(reply: Reply, body: Json) -> Json:
    is_cut = reply.finish == "length"
    return _frame(reply, body) | {
        "status": "incomplete" if is_cut else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
        "output": [*[_message(reply)] * bool(reply.text), *map(_call, reply.calls)],
        "usage": {
            "input_tokens": reply.read,
            "input_tokens_details": {"cached_tokens": reply.cached},
            "output_tokens": reply.written,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.read + reply.written,
        },
    }


def events(reply: Reply, body: Json) -> Iterator[Json]:
    for number, (kind, fields) in enumerate(_events(reply, body)):
        yield {"type": f"response.{kind}", "sequence_number": number} | fields


def _events(reply: Reply, body: Json) -> Iterator[tuple[str, Json]]:
    yield "created", {"response": _frame(reply, body)}
    empty = _message(reply)
    place = {"output_index": 0, "item_id": empty["id"], "content_index": 0}
    for number, piece in enumerate(reply.pieces):
        if not number:
            begun = empty | {"status": "in_progress", "content": []}
            yield "output_item.added", {"output_index": 0, "item": begun}
            yield "content_part.added", place | {"part": empty["content"][0]}
        yield "output_text.delta", place | {"delta": piece, "logprobs": []}
    response = whole(reply, body)
    for index, item in enumerate(response["output"]):
        if item["type"] == "message":
            yield "output_text.done", place | {"text": reply.text, "logprobs": []}
            yield "content_part.done", place | {"part": item["content"][0]}
        else:
            yield "output_item.added", {"output_index": index, "item": item | {"arguments": ""}}
            where = {"output_index": index, "item_id": item["id"]}
            yield "function_call_arguments.delta", where | {"delta": item["arguments"]}
            done = {"name": item["name"], "arguments": item["arguments"]}
            yield "function_call_arguments.done", where | done
        yield "output_item.done", {"output_index": index, "item": item}
    yield response["status"], {"response": response}


def _frame(reply: Reply, body: Json) -> Json:
    return {
        "id": f"resp_{reply.id}",
        "object": "response",
        "created_at": reply.created,
        "model": body["model"],
        "status": "in_progress",
        "output": [],
        "tools": body.get("tools") or [],
        "tool_choice": body.get("tool_choice") or "auto",
        "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
    }


def _message(reply: Reply) -> Json:
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    about = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant"}
    return about | {"status": "completed", "content": [part]}


def _call(call: Call) -> Json:
    about = {"type": "function_call", "id": f"fc_{call.id}", "call_id": call.id}
    return about | {"status": "completed", "name": call.name, "arguments": call.arguments}
