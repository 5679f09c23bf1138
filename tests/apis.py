"""A scripted model that calls `add`, and words the result: in three APIs, whole or streamed."""

import json

from support import completion, native

HEAD = {"id": "c", "created": 1, "model": "scripted"}
STREAM = {"Content-Type": "text/event-stream"}
ARGUMENTS = '{"a": 2, "b": 3}'


def events(*deltas, finish="stop"):
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in deltas]
    choices += [{"index": 0, "delta": {}, "finish_reason": finish}] * bool(finish)
    chunks = (HEAD | {"object": "chat.completion.chunk", "choices": [item]} for item in choices)
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return 200, body + "data: [DONE]\n\n" * bool(finish), STREAM


def named_events(*chunks):
    return 200, "".join(f"event: {c['type']}\ndata: {json.dumps(c)}\n\n" for c in chunks), STREAM


def whole(body):
    return 200, body, {"Content-Type": "application/json"}


def adding(request):
    if "input" in request:
        return _responses(request)
    return _messages(request) if "input_schema" in request["tools"][0] else _chat(request)


def _chat(request):
    last = request["messages"][-1]
    call, words = native("add", ARGUMENTS), ["It is ", f"{last['content']}."]
    if request.get("stream") and last["role"] == "tool":
        return events({"role": "assistant"}, *({"content": word} for word in words))
    if request.get("stream"):
        delta = {"role": "assistant", "tool_calls": [call | {"index": 0}]}
        return events(delta, finish="tool_calls")
    reply = completion(finish="tool_calls", tool_calls=[call])
    reply = completion("".join(words)) if last["role"] == "tool" else reply
    usage = {"prompt_tokens": 7, "completion_tokens": 3, "total_tokens": 10}
    return whole(reply | HEAD | {"object": "chat.completion", "usage": usage})


def _responses(request):
    item = {"type": "function_call", "id": "fc1", "call_id": "c1", "name": "add"}
    empty, item = item | {"arguments": ""}, item | {"arguments": ARGUMENTS}
    delta = {"type": "response.function_call_arguments.delta", "delta": ARGUMENTS}
    if result := request["input"][-1].get("output"):
        text = {"type": "output_text", "text": f"It is {result}.", "annotations": []}
        empty = {"type": "message", "id": "m1", "role": "assistant", "content": []}
        item = empty | {"content": [text], "status": "completed"}
        delta = {"type": "response.output_text.delta", "delta": text["text"], "content_index": 0}
    usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
    usage["input_tokens_details"] = {"cached_tokens": 0, "cache_write_tokens": 0}
    usage["output_tokens_details"] = {"reasoning_tokens": 0}
    begun = {"id": "r1", "object": "response", "created_at": 1, "model": "scripted", "output": []}
    done = begun | {"status": "completed", "output": [item], "usage": usage}
    if not request.get("stream"):
        return whole(done)
    return named_events(
        {"type": "response.created", "response": begun},
        {"type": "response.output_item.added", "output_index": 0, "item": empty},
        delta | {"item_id": item["id"], "output_index": 0},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": done},
    )


def _messages(request):
    empty = {"type": "tool_use", "id": "t1", "name": "add", "input": {}}
    block, reason = empty | {"input": json.loads(ARGUMENTS)}, "tool_use"
    delta = {"type": "input_json_delta", "partial_json": ARGUMENTS}
    if isinstance(last := request["messages"][-1]["content"], list):
        empty, reason = {"type": "text", "text": ""}, "end_turn"
        block = empty | {"text": f"It is {last[0]['content']}."}
        delta = block | {"type": "text_delta"}
    begun = {"id": "m1", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    begun["usage"] = {"input_tokens": 7, "output_tokens": 3}
    if not request.get("stream"):
        return whole(begun | {"content": [block], "stop_reason": reason})
    return named_events(
        {"type": "message_start", "message": begun},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    )
