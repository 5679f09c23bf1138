"""Put `demos/helpers/guidance.py` beneath the API: tools in, and an ordinary reply out.

The model is sent other requests than the caller's, the inner ones. None of them has tools, so
nothing is ever guided twice.
"""

import json
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress

import httpx2

from ladder.helpers import guidance
from ladder.model.adapting import WITH_TOOLS
from ladder.model.api import APIS, chat
from ladder.model.api.chat import Json, Pieces, Reply
from ladder.model.engine.store import REPLY_TOKENS
from ladder.model.failures import broken_off, is_completion
from ladder.model.recording_file import Inner
from ladder.model.recordings import request_key
from ladder.model.shapes import mended
from ladder.model.streams import DONE, EVENTS, JSON, Resumed, as_event, is_stream, joined, usage_of

NO_ARGUMENTS = {"type": "object", "properties": {}}
OF_THE_BODY = ("content-type", "content-length", "content-encoding", "transfer-encoding")
ANSWERED: dict[str, Json] = {}  # For each model, its answers to guidance's narrow questions.
MOST_KEPT = 1000


class _Failed(Exception):
    """An inner request got an error, which the caller now gets."""


def can_guide(path: str, body: Json) -> bool:
    """Whether the request offers tools, and holds nothing that guidance would lose."""
    with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
        request = chat.request(APIS[path].as_chat(body))
        offers_tools = 0 < len(request.tools) == len(body["tools"])  # And none is built in.
        return offers_tools and request.tool_choice != "none" and not request.is_continued
    return False


class Turn:
    """One request that `can_guide`."""

    def __init__(
        self,
        path: str,
        body: Json,
        send: Callable[[Json], httpx2.Response],
        inner: list[Inner],
        fit: Callable[[Json], Json] = dict,
    ) -> None:
        """Each inner request goes through `fit` to `send`, and with its reply into `inner`."""
        self.api, self.body, self.send, self.inner, self.fit = APIS[path], body, send, inner, fit
        self.as_chat = self.api.as_chat(body)
        self.request = chat.request(self.as_chat)
        self.reply = Reply(read=0, id=request_key(body))  # No random id enters a later request.
        self.last = httpx2.Response(200)  # The latest inner response.

    def respond(self, reads_only: Mapping[str, bool] | None = None) -> httpx2.Response:
        """Nothing is sent before the model has decided, so an error still has its status."""
        try:
            self.reply.pieces = self._take_step(reads_only)
        except _Failed:
            return self.last
        except ValueError as error:
            if not (self.inner and _finish(self.inner[-1].response) == "length"):
                fault = {"message": f"The model's reply is of no use: {error}"}
                kind = {"type": "invalid_request_error", "code": "tool_use_failed"}
                return httpx2.Response(400, json={"error": fault | kind})
            self.reply.pieces = self._no_words("length", [])
        headers = {k: v for k, v in self.last.headers.items() if k not in OF_THE_BODY}
        if not self.body.get("stream"):
            list(self.reply.pieces)
            whole = json.dumps(self.api.whole(self.reply, self.body))
            return httpx2.Response(200, headers=headers | JSON, content=whole)
        stream, request = Resumed(self._events(), self.last), httpx2.Request("POST", "/")
        return httpx2.Response(200, headers=headers | EVENTS, stream=stream, request=request)

    def _take_step(self, reads_only: Mapping[str, bool] | None) -> Pieces:
        if sum(map(len, list(ANSWERED.values()))) > MOST_KEPT:
            ANSWERED.clear()
        request = self.request
        step = guidance.decide(
            [message.as_sent() for message in request.messages],
            [t.model_dump() | {"parameters": t.parameters or NO_ARGUMENTS} for t in request.chosen],
            self._ask,
            must_call=request.must_call,
            reads_only=reads_only,
            answered=ANSWERED.setdefault(self.body["model"], {}),
        )
        self.reply.reasoning = step.reasoning
        return self._no_words("stop", [step.call]) if step.call else self._answer(step.to_answer)

    def _ask(self, messages: list[Json], schema: Json) -> str:
        form = {"type": "json_schema", "json_schema": {"name": "step", "schema": schema}}
        request = {"messages": messages, "response_format": form, "temperature": 0}
        if self.request.max_tokens > REPLY_TOKENS:  # Room for a long argument.
            request["max_tokens"] = self.request.max_tokens
        return _words(self._exchange(request))

    def _answer(self, messages: list[Json]) -> Pieces:
        """The caller's own request, with other messages and no tools."""
        request = {k: v for k, v in self.as_chat.items() if v is not None and k not in WITH_TOOLS}
        if self.body.get("stream"):
            request |= {"stream": True, "stream_options": {"include_usage": True}}
        return self._written(self._exchange(request | {"messages": messages}))

    def _exchange(self, request: Json) -> Inner:
        """A stream is left open, for `_streamed` to read."""
        request, started = self.fit({"model": self.body["model"]} | request), time.perf_counter()
        self.last = self.send(request)
        response = {"chunks": []} if is_stream(self.last) else _read(self.last)
        self.inner.append(Inner(request, response, time.perf_counter() - started))
        if not (is_stream(self.last) or (self.last.is_success and is_completion(response))):
            raise _Failed
        return self.inner[-1]

    def _no_words(self, finish: str, calls: list[Json]) -> Pieces:
        made = [(call["name"], json.dumps(call["arguments"], ensure_ascii=False)) for call in calls]
        self._end(finish, made)
        yield from ()

    def _written(self, answer: Inner) -> Pieces:
        for piece in self._streamed(answer) if is_stream(self.last) else [_words(answer)]:
            if piece:
                self.reply.text += piece
                yield piece
        self._end(_finish(answer.response) or "stop", [])

    def _streamed(self, answer: Inner) -> Iterator[str]:
        started, chunks = time.perf_counter(), answer.response["chunks"]
        with closing(self.last):
            for event in httpx2.EventSource(self.last):
                if event.data not in ("", "[DONE]"):
                    chunks.append(chunk := json.loads(event.data))
                    if error := chunk.get("error") or broken_off(chunk):
                        raise _Failed(error)
                    yield joined([chunk])["choices"][0]["message"]["content"]
        answer.seconds += time.perf_counter() - started
        if not _finish(answer.response):
            raise httpx2.RemoteProtocolError("it has no end")

    def _end(self, finish: str, calls: list[tuple[str, str]]) -> None:
        usages = [usage_of(each.response.get("chunks", [each.response])) for each in self.inner]
        self.reply.read = sum(usage.get("prompt_tokens", 0) for usage in usages)
        details = (usage.get("prompt_tokens_details", {}) for usage in usages)
        cached = sum(each.get("cached_tokens") or 0 for each in details)
        written = sum(usage.get("completion_tokens", 0) for usage in usages)
        self.reply.end(finish, calls, cached, written)

    def _events(self) -> Iterator[bytes]:
        try:
            yield from map(as_event, self.api.events(self.reply, self.body))
        except _Failed as failed:
            yield as_event({"type": "error", "error": failed.args[0]})
        else:
            yield from [DONE] * (self.api is chat)


def _read(response: httpx2.Response) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(body := response.json(), dict):
            return body
    return {"text_body": response.text}


def _words(exchange: Inner) -> str:
    message = mended(exchange.response, exchange.request or {})["choices"][0]["message"]
    return message.get("content") or ""


def _finish(response: Json) -> str | None:
    whole = joined(response["chunks"]) if "chunks" in response else response
    finish: str | None = whole["choices"][0].get("finish_reason")
    return finish
