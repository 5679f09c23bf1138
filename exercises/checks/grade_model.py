"""A real `OpenAI` client whose replies are scripted or recorded. Nothing leaves the process."""

import json
from typing import Any, NoReturn, Self

import httpx2
from grade_common import COURSE, Message, refusal, unusable
from openai import OpenAI

MODEL = "exercise-model"


class Halt(BaseException):
    """Ends an answer's loop. It is no `Exception`, so `except Exception` lets it through."""


class Provider:
    """Gives its replies in order, and then the last one again. Use it in a `with` block.

    Like a real provider, it answers a malformed request with status 400. A request beyond `limit`
    halts the answer, with `too_many` as the reason. Either fails the check as the block ends.
    """

    def __init__(self, replies: list[dict[str, Any]], limit: int, too_many: str) -> None:
        self.replies, self.limit, self.too_many = replies, limit, too_many
        self.requests: list[dict[str, Any]] = []
        self.fault: str | None = None
        self.client = OpenAI(
            api_key="none",
            base_url="http://127.0.0.1/v1",  # Never contacted: the transport answers by itself.
            http_client=httpx2.Client(transport=httpx2.MockTransport(self.respond)),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()
        assert self.fault is None, self.fault

    def halt(self, why: str) -> NoReturn:
        self.fault = self.fault or why  # The first fault is the cause of any others.
        raise Halt

    def respond(self, request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.content or "{}")
        if not request.url.path.endswith("/chat/completions") or body.get("stream"):
            self.halt("this model answers only chat.completions.create, with no streaming")
        self.requests.append(body)
        if len(self.requests) > self.limit:
            self.halt(self.too_many)
        if why := request_refusal(body):
            self.fault = self.fault or f"request {len(self.requests)} was refused (400): {why}"
            return httpx2.Response(400, json={"error": {"message": why}})
        return httpx2.Response(
            200, json=self.replies[min(len(self.requests), len(self.replies)) - 1]
        )


def request_refusal(body: dict[str, Any]) -> str | None:
    if body.get("model") != MODEL:
        return f"there is no model {body.get('model')!r}; use the name that you were given"
    for tool in body.get("tools") or []:
        match tool:
            case {"type": "function", "function": {"name": str()}}:
                continue
        return 'each of `tools` must look like {"type": "function", "function": {"name": ...}}'
    return refusal(body.get("messages"))


def scripted(content: str | None, *calls: dict[str, Any]) -> dict[str, Any]:
    """A reply that was written for a check, in the form in which the API sends one."""
    message = {"role": "assistant", "content": content} | ({"tool_calls": calls} if calls else {})
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop", "message": message}
    fields = {"id": "scripted", "object": "chat.completion", "created": 0, "model": MODEL}
    return fields | {"choices": [choice]}


def message_in(reply: dict[str, Any]) -> Message:
    return dict(reply["choices"][0]["message"])


def recorded_conversations(path: str) -> list[list[dict[str, Any]]]:
    """Each run of exchanges in a recording in which a request carries on from the reply before."""
    conversations: list[list[dict[str, Any]]] = []
    try:
        _, *lines = (COURSE / path).read_text("utf-8-sig").strip().split("\n")
        for exchange in map(json.loads, lines):
            if len(exchange["request"]["messages"]) <= 2:  # A system prompt and a question.
                conversations.append([exchange])
            else:
                earlier = [each for each in conversations if follows(exchange, each[-1])]
                conversations += [[*each, exchange] for each in earlier[:1]]
    except OSError as error:
        raise unusable(f"{path} cannot be read ({error.strerror})", path) from error
    except (ValueError, LookupError, TypeError) as error:
        raise unusable(f"{path} is damaged", path) from error
    return conversations


def follows(exchange: dict[str, Any], earlier: dict[str, Any]) -> bool:
    """Whether the earlier exchange's reply is the latest one in this exchange's request."""

    def gist(message: Message) -> tuple[str, list[str]]:
        ids = [call["id"] for call in message.get("tool_calls") or []]
        return (message.get("content") or "").strip(), ids

    before = [*earlier["request"]["messages"], message_in(earlier["response"])]
    messages = exchange["request"]["messages"]
    start, added = messages[: len(before)], messages[len(before) :]
    same_start = list(map(gist, start)) == list(map(gist, before))
    return same_start and all(message["role"] != "assistant" for message in added)
