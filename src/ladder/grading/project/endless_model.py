"""A scripted model on loopback that never answers: each reply is one more tool call."""

import json
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal

from ladder.finished.calls.schemas import alternatives
from ladder.finished.calls.tool import Call, Schema
from ladder.grading.project.made_up_values import form_of, made_up
from ladder.model.streams import as_chunk
from ladder.text import as_text

Json = dict[str, Any]
Manner = Literal["plain", "slow", "cut off", "words"]
SLOW_SECONDS = 0.05
NAME_KEYS = ("tool", "tool_name", "name", "action", "function")
ARGUMENT_KEYS = ("arguments", "args", "parameters", "action_input", "input")


class EndlessModel(ThreadingHTTPServer):
    """Asks for `calls` in order, and then again. With none, it refuses every request."""

    def __init__(self, calls: Sequence[Call], manner: Manner = "plain") -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls, self.manner = calls, manner
        self.requests = 0

    @property
    def settings(self) -> dict[str, str]:
        url = f"http://127.0.0.1:{self.server_port}/v1"
        return {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "none"}

    def reply(self, request: Json) -> Json | None:
        self.requests += 1
        if not (self.calls and "messages" in request):
            return None
        call = self.calls[(self.requests - 1) % len(self.calls)]
        message = {"role": "assistant"} | self._in_manner(
            _worded(call, request, f"call_{self.requests}")
        )
        finish = "tool_calls" if "tool_calls" in message else "stop"
        return {
            "id": f"scripted-{self.requests}",
            "object": "chat.completion",
            "created": 0,
            "model": "scripted",
            "choices": [{"index": 0, "finish_reason": finish, "message": message}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        }

    def _in_manner(self, message: Json) -> Json:
        match self.manner:
            case "slow":
                time.sleep(SLOW_SECONDS)
            case "words":
                return {"content": f"Let me think about point {self.requests}."}
            case "cut off" if "tool_calls" in message:
                message["tool_calls"][0]["function"]["arguments"] = f'{{"n": {self.requests}'
            case "cut off":
                return {"content": message["content"][:-2]}
        return message

    def handle_error(self, *_: object) -> None:
        """A program that was stopped has hung up."""


@contextmanager
def endless_model(calls: Sequence[Call] = (), manner: Manner = "plain") -> Iterator[EndlessModel]:
    with EndlessModel(calls, manner) as model:
        threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()


def _worded(call: Call, request: Json, call_id: str) -> Json:
    """The call in the form that this request asks for: native, by a schema, in lines or as JSON."""
    arguments = json.dumps(call.arguments)
    if offered := request.get("tools"):
        names = (tool.get("function", {}).get("name", "") for tool in offered)
        name = next((name for name in names if name.endswith(f"__{call.tool}")), call.tool)
        function = {"name": name, "arguments": arguments}
        native = {"id": call_id, "type": "function", "function": function}
        return {"content": None, "tool_calls": [native]}
    if schema := (request.get("response_format") or {}).get("json_schema", {}).get("schema"):
        return {"content": json.dumps(_filled(schema, schema, call))}
    prompt = "\n".join(as_text(message.get("content")) for message in request["messages"][:2])
    if "Action Input:" in prompt:
        return {"content": f"Thought: Once more.\nAction: {call.tool}\nAction Input: {arguments}"}
    if "FUNCTION_CALL:" in prompt:
        values = map(as_text, call.arguments.values())
        return {"content": "FUNCTION_CALL: " + "|".join([call.tool, *values])}

    def shown(keys: Sequence[str]) -> str:
        return next((key for key in keys if f'"{key}"' in prompt), keys[0])

    plain = {shown(NAME_KEYS): call.tool, shown(ARGUMENT_KEYS): call.arguments}
    return {"content": json.dumps(plain)}


def _filled(schema: Schema, root: Schema, call: Call, depth: int = 0) -> Any:
    """A reply that fits the agent's own schema, with the call in it."""
    forms = alternatives(schema, root)
    naming = (form for form in forms if json.dumps(call.tool) in json.dumps(form))
    form = next(naming, form_of(schema, root))
    if "properties" not in form or depth > 4:
        return made_up(form, root)
    reply: Json = {}
    for key, field in form["properties"].items():
        inner = form_of(field, root)
        choices = inner.get("enum", [inner.get("const")])
        is_free_text = inner.get("type") == "string" and choices == [None]
        if key in ARGUMENT_KEYS:
            reply[key] = json.dumps(call.arguments) if is_free_text else call.arguments
        elif call.tool in choices or (key in NAME_KEYS and is_free_text):
            reply[key] = call.tool
        elif "properties" in inner:
            reply[key] = _filled(field, root, call, depth + 1)
        elif key in form.get("required", []):
            may_be_null = any(each.get("type") == "null" for each in alternatives(field, root))
            reply[key] = None if may_be_null else "" if is_free_text else made_up(field, root)
    return reply


class _Handler(BaseHTTPRequestHandler):
    server: EndlessModel

    def do_GET(self) -> None:
        self._send(200, json.dumps({"object": "list", "data": [{"id": "scripted"}]}))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply(request)
        if reply is None:
            self._send(400, json.dumps({"error": {"message": "No model answers this request."}}))
        elif request.get("stream"):
            events = f"data: {json.dumps(as_chunk(reply))}\n\ndata: [DONE]\n\n"
            self._send(200, events, "text/event-stream")
        else:
            self._send(200, json.dumps(reply))

    def _send(self, status: int, text: str, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_: Any) -> None:
        pass
