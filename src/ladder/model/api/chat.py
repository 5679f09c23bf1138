"""Chat Completions. The other APIs are put into this one's request, and made from its reply."""

import json
import secrets
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import (
    AfterValidator,
    AliasChoices,
    AliasPath,
    BaseModel,
    BeforeValidator,
    Field,
    model_validator,
)

Json = dict[str, Any]
Pieces = Generator[str, None, None]
Limit = Annotated[int, AfterValidator(lambda given: max(given, 0))]  # 0 or less: there is none.
Nudge = Annotated[float, Field(ge=-1000, le=1000)]
OTHER_RUNTIME = "llama.cpp has more: run `ladder setup --runtime llama.cpp` where the model is."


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
    id: str = ""
    function: Function


class Message(Part):
    role: Annotated[str, BeforeValidator(lambda role: "system" if role == "developer" else role)]
    content: Annotated[str, BeforeValidator(text_of)] = ""
    tool_calls: list[PastCall] = []
    tool_call_id: str = ""
    reasoning_content: str = ""

    def as_sent(self) -> Json:
        """In the API's own form, with text for content."""
        calls = [
            Call(c.id, c.function.name, json.dumps(c.function.arguments, ensure_ascii=False))
            for c in self.tool_calls
        ]
        others = self.model_dump(exclude={"tool_calls"}, exclude_defaults=True)
        return {"role": self.role, "content": self.content} | others | _calls(calls)


class Tool(Part):
    name: str
    description: str = ""
    parameters: Json = {}


def _unwrapped(given: Any) -> Any:
    return given.get("function", given) if isinstance(given, dict) else given


class Format(Part):
    type: Literal["text", "json_object", "json_schema"] = "text"
    shape: Json = Field(
        default={"type": "object"},
        validation_alias=AliasChoices(AliasPath("json_schema", "schema"), "schema"),
    )


class Request(Part):
    """The defaults are llama.cpp's."""

    messages: list[Message] = Field(min_length=1)
    tools: list[Annotated[Tool, BeforeValidator(_unwrapped)]] = []
    tool_choice: Annotated[
        Literal["auto", "none", "required"] | Tool, BeforeValidator(_unwrapped)
    ] = "auto"
    parallel_tool_calls: bool = True
    response_format: Format = Format()
    max_tokens: Limit = Field(
        0, validation_alias=AliasChoices("max_completion_tokens", "max_tokens")
    )
    stop: Annotated[list[str], BeforeValidator(_listed)] = []
    temperature: float = Field(0.8, ge=0)
    top_k: Limit = 40
    top_p: float = Field(0.95, ge=0, le=1)
    min_p: float = Field(0.05, ge=0, le=1)
    presence_penalty: Nudge = 0
    frequency_penalty: Nudge = 0
    logit_bias: dict[int, Nudge] = {}
    seed: int | None = None
    n: int = 1
    logprobs: bool = False
    grammar: str = ""
    stream_options: Json = {}
    think: bool = Field(False, validation_alias=AliasPath("chat_template_kwargs", "think"))

    @model_validator(mode="after")
    def _can_be_served(self) -> "Request":
        if self.n != 1 or self.logprobs or self.grammar:
            raise ValueError(f"`n`, `logprobs` and `grammar` are not served. {OTHER_RUNTIME}")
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
    def chosen(self) -> list[Tool]:
        if isinstance(self.tool_choice, Tool):
            return [tool for tool in self.tools if tool.name == self.tool_choice.name]
        return self.tools

    @property
    def callable(self) -> list[Tool]:
        """As in llama.cpp, a reply that must fit a schema makes no call."""
        is_barred = self.tool_choice == "none" or (self.schema_ is not None and not self.must_call)
        return [] if is_barred else self.chosen

    @property
    def is_continued(self) -> bool:
        *earlier, last = self.messages
        return bool(earlier) and last.role == "assistant" and not last.tool_calls

    @property
    def begun(self) -> str:
        """A conversation may end in the model's own words. Its reply then opens with them."""
        return self.messages[-1].content if self.is_continued else ""


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


@dataclass
class Reply:
    """It is whole once `pieces` has run out."""

    read: int
    pieces: Pieces = field(init=False)
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    created: int = field(default_factory=lambda: int(time.time()))
    reasoning: str = ""  # All of it is there before the first piece.
    text: str = ""
    calls: list[Call] = field(default_factory=list)
    finish: str = ""
    stop: str | None = None  # The caller's stop sequence, if that ended it.
    cached: int = 0
    written: int = 0

    def end(
        self, finish: str, calls: list[tuple[str, str]], cached: int, written: int, stop: str = ""
    ) -> None:
        self.calls = [Call(f"call_{self.id}_{n}", *call) for n, call in enumerate(calls)]
        self.finish = "tool_calls" if calls and finish == "stop" else finish
        self.cached, self.written, self.stop = cached, written, stop or None


def as_chat(body: Json) -> Json:
    return body


def response_format(flat: Json | None) -> Json | None:
    """The other APIs put a schema's fields beside its type."""
    if not flat or flat["type"] != "json_schema":
        return flat
    fields = {name: value for name, value in flat.items() if name != "type"}
    return {"type": "json_schema", "json_schema": {"name": "answer"} | fields}


def request(body: Json) -> Request:
    return Request.model_validate(body)


def whole(reply: Reply, body: Json) -> Json:
    message = {"role": "assistant", "content": reply.text} | _reasoning(reply)
    message |= _calls(reply.calls)
    choice = {"index": 0, "finish_reason": reply.finish, "message": message}
    return _frame(reply, body, "chat.completion") | {"choices": [choice], "usage": _usage(reply)}


def events(reply: Reply, body: Json) -> Iterator[Json]:
    frame = _frame(reply, body, "chat.completion.chunk")

    def chunk(delta: Json, finish: str | None = None) -> Json:
        return frame | {"choices": [{"index": 0, "finish_reason": finish, "delta": delta}]}

    yield chunk({"role": "assistant", "content": None} | _reasoning(reply))
    yield from (chunk({"content": piece}) for piece in reply.pieces)
    for index, call in enumerate(_calls(reply.calls).get("tool_calls", [])):
        yield chunk({"tool_calls": [call | {"index": index}]})
    yield chunk({}, reply.finish)
    if (body.get("stream_options") or {}).get("include_usage"):
        yield frame | {"choices": [], "usage": _usage(reply)}


def _frame(reply: Reply, body: Json, kind: str) -> Json:
    name = f"chatcmpl-{reply.id}"
    return {"id": name, "object": kind, "created": reply.created, "model": body["model"]}


def _reasoning(reply: Reply) -> Json:
    return {"reasoning_content": reply.reasoning} if reply.reasoning else {}


def _calls(made: list[Call]) -> Json:
    calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for id, name, arguments in made
    ]
    return {"tool_calls": calls} if calls else {}


def _usage(reply: Reply) -> Json:
    return {
        "prompt_tokens": reply.read,
        "completion_tokens": reply.written,
        "total_tokens": reply.read + reply.written,
        "prompt_tokens_details": {"cached_tokens": reply.cached},
    }
