"""Chat Completions. The other APIs are put into this one's request, and made from its reply."""

import json
import secrets
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, model_validator

Json = dict[str, Any]


def text_of(content: Any) -> Any:
    """A message's words, which may come in parts."""
    if not isinstance(content, list):
        return content
    if not all(isinstance(part, dict) and type(part.get("text")) is str for part in content):
        raise ValueError("This model reads only text.")
    return "\n".join(part["text"] for part in content)


def _decoded(arguments: Any) -> Any:
    return json.loads(arguments or "{}") if isinstance(arguments, str) else arguments


def _listed(stop: Any) -> Any:
    return [each for each in (stop if isinstance(stop, list) else [stop]) if each != ""]


class Part(BaseModel, allow_inf_nan=False):
    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {k: v for k, v in given.items() if v is not None} if type(given) is dict else given


class Function(Part):
    name: str
    arguments: Annotated[Any, BeforeValidator(_decoded)] = {}


class PastCall(Part):
    function: Function


class Message(Part):
    role: Annotated[str, BeforeValidator(lambda role: "system" if role == "developer" else role)]
    content: Annotated[str, BeforeValidator(text_of)] = ""
    tool_calls: list[PastCall] = []


class Tool(Part):
    name: str = Field(validation_alias=AliasPath("function", "name"))
    description: str = Field("", validation_alias=AliasPath("function", "description"))
    parameters: Json = Field({}, validation_alias=AliasPath("function", "parameters"))


class Named(Part):
    name: str = Field(validation_alias=AliasPath("function", "name"))


class Format(Part):
    type: Literal["text", "json_object", "json_schema"] = "text"
    shape: Json = Field(
        default={"type": "object"},
        validation_alias=AliasChoices(AliasPath("json_schema", "schema"), "schema"),
    )


class Request(Part):
    """The defaults are llama.cpp's."""

    messages: list[Message] = Field(min_length=1)
    tools: list[Tool] = []
    tool_choice: Literal["auto", "none", "required"] | Named = "auto"
    parallel_tool_calls: bool = True
    response_format: Format = Format()
    max_tokens: int | None = Field(
        None, gt=0, validation_alias=AliasChoices("max_completion_tokens", "max_tokens")
    )
    stop: Annotated[list[str], BeforeValidator(_listed)] = []
    temperature: float = Field(0.8, ge=0)
    top_k: int = Field(40, ge=0)
    top_p: float = Field(0.95, ge=0, le=1)
    min_p: float = Field(0.05, ge=0, le=1)
    presence_penalty: float = 0
    frequency_penalty: float = 0
    logit_bias: dict[int, float] = {}
    seed: int | None = None
    n: int = 1
    logprobs: bool = False

    @model_validator(mode="after")
    def _can_be_served(self) -> "Request":
        if self.n != 1 or self.logprobs:
            raise ValueError("`n` and `logprobs` need: ladder setup --runtime llama.cpp")
        if self.must_call and not self.callable:
            raise ValueError("`tool_choice` asks for a tool that is not in `tools`.")
        return self

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in ("auto", "none")

    @property
    def schema_(self) -> Json | None:
        return None if self.response_format.type == "text" else self.response_format.shape

    @property
    def callable(self) -> list[Tool]:
        """As in llama.cpp, a reply that must fit a schema makes no call."""
        if isinstance(self.tool_choice, Named):
            return [tool for tool in self.tools if tool.name == self.tool_choice.name]
        is_barred = self.tool_choice == "none" or (self.schema_ is not None and not self.must_call)
        return [] if is_barred else self.tools

    @property
    def is_continued(self) -> bool:
        *earlier, last = self.messages
        return bool(earlier) and last.role == "assistant" and not last.tool_calls


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


@dataclass
class Reply:
    """It is whole once `pieces` has run out."""

    read: int
    pieces: Iterator[str] = iter(())
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    created: int = field(default_factory=lambda: int(time.time()))
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    finish: str = ""
    cached: int = 0
    written: int = 0

    def end(self, finish: str, calls: list[tuple[str, str]], cached: int, written: int) -> None:
        self.calls = [Call(f"call_{secrets.token_hex(12)}", *call) for call in calls]
        self.finish = "tool_calls" if calls and finish == "stop" else finish
        self.cached, self.written = cached, written


def request(body: Json) -> Request:
    return Request.model_validate(body)


def whole(reply: Reply, body: Json) -> Json:
    message = {"role": "assistant", "content": reply.text} | _calls(reply)
    choice = {"index": 0, "finish_reason": reply.finish, "message": message}
    return _frame(reply, body, "chat.completion") | {"choices": [choice], "usage": _usage(reply)}


def events(reply: Reply, body: Json) -> Iterator[Json]:
    frame = _frame(reply, body, "chat.completion.chunk")

    def chunk(delta: Json, finish: str | None = None) -> Json:
        return frame | {"choices": [{"index": 0, "finish_reason": finish, "delta": delta}]}

    yield chunk({"role": "assistant", "content": None})
    yield from (chunk({"content": piece}) for piece in reply.pieces)
    for index, call in enumerate(_calls(reply).get("tool_calls", [])):
        yield chunk({"tool_calls": [call | {"index": index}]})
    yield chunk({}, reply.finish)
    if (body.get("stream_options") or {}).get("include_usage"):
        yield frame | {"choices": [], "usage": _usage(reply)}


def _frame(reply: Reply, body: Json, kind: str) -> Json:
    name = f"chatcmpl-{reply.id}"
    return {"id": name, "object": kind, "created": reply.created, "model": body["model"]}


def _calls(reply: Reply) -> Json:
    calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for id, name, arguments in reply.calls
    ]
    return {"tool_calls": calls} if calls else {}


def _usage(reply: Reply) -> Json:
    return {
        "prompt_tokens": reply.read,
        "completion_tokens": reply.written,
        "total_tokens": reply.read + reply.written,
        "prompt_tokens_details": {"cached_tokens": reply.cached},
    }
