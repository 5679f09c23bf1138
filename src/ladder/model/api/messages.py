"""Anthropic's Messages API."""

import json
from collections.abc import Iterator

from ladder.model.api import chat
from ladder.model.api.chat import Json, Reply

ALIKE = ("max_tokens", "temperature", "top_p", "top_k")
REASONS = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}


def as_chat(body: Json) -> Json:
    system = [{"role": "system", "content": body["system"]}] if body.get("system") else []
    tools = (tool | {"parameters": tool["input_schema"]} for tool in body.get("tools") or [])
    choice = body.get("tool_choice") or {"type": "auto"}
    choices = {"any": "required", "tool": choice}
    return {name: body.get(name) for name in ALIKE} | {
        "messages": system + [each for turn in body["messages"] for each in _messages(turn)],
        "tools": list(tools),
        "tool_choice": choices.get(choice["type"], choice["type"]),
        "parallel_tool_calls": not choice.get("disable_parallel_tool_use"),
        "response_format": chat.response_format((body.get("output_config") or {}).get("format")),
        "stop": body.get("stop_sequences"),
    }


def _messages(turn: Json) -> Iterator[Json]:
    if isinstance(turn["content"], str):
        yield turn
        return
    words, calls, thought = [], [], None
    for block in turn["content"]:
        if block["type"] == "tool_result":
            result = {"tool_call_id": block.get("tool_use_id"), "content": block.get("content")}
            yield {"role": "tool"} | result
        elif block["type"] == "tool_use":
            function = {"name": block["name"], "arguments": block["input"]}
            calls.append({"id": block.get("id"), "function": function})
        elif block["type"] in ("thinking", "redacted_thinking"):
            thought = block.get("thinking")
        else:
            words.append(block)
    if words or calls:
        said = {"content": words, "tool_calls": calls, "reasoning_content": thought}
        yield {"role": turn["role"]} | said


def _thinking(reply: Reply, body: Json) -> list[Json]:
    """A client that did not ask for it may take the first block for the reply."""
    is_wanted = (body.get("thinking") or {}).get("type", "disabled") != "disabled"
    block = {"type": "thinking", "thinking": reply.reasoning, "signature": ""}
    return [block] if is_wanted and reply.reasoning else []


def whole(reply: Reply, body: Json) -> Json:
    calls = (
        {"type": "tool_use", "id": id, "name": name, "input": json.loads(arguments)}
        for id, name, arguments in reply.calls
    )
    words = [{"type": "text", "text": reply.text}] * bool(reply.text)
    return {
        "id": f"msg_{reply.id}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [*_thinking(reply, body), *words, *calls],
        "stop_reason": "stop_sequence" if reply.stop else REASONS.get(reply.finish),
        "stop_sequence": reply.stop,
        "usage": {"input_tokens": reply.read, "output_tokens": reply.written},
    }


def events(reply: Reply, body: Json) -> Iterator[Json]:
    def start(index: int, block: Json) -> Json:
        return {"type": "content_block_start", "index": index, "content_block": block}

    def delta(index: int, **fields: str) -> Json:
        return {"type": "content_block_delta", "index": index, "delta": fields}

    yield {"type": "message_start", "message": whole(reply, body) | {"content": []}}
    for block in (thinking := _thinking(reply, body)):
        yield start(0, block | {"thinking": ""})
        yield delta(0, type="thinking_delta", thinking=reply.reasoning)
        yield {"type": "content_block_stop", "index": 0}
    first = len(thinking)
    for number, piece in enumerate(reply.pieces):
        if not number:
            yield start(first, {"type": "text", "text": ""})
        yield delta(first, type="text_delta", text=piece)
    message = whole(reply, body)
    for index, block in enumerate(message["content"][first:], first):
        if block["type"] == "tool_use":
            yield start(index, block | {"input": {}})
            yield delta(index, type="input_json_delta", partial_json=json.dumps(block["input"]))
        yield {"type": "content_block_stop", "index": index}
    ending = {name: message[name] for name in ("stop_reason", "stop_sequence")}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}
