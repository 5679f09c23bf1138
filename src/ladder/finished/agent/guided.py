"""The guided protocol, for small models: native calls, decided by `demos/helpers/guidance.py`."""

from dataclasses import replace
from typing import Any

from ladder.errors import BadReply
from ladder.finished.agent.native import NativeProtocol
from ladder.finished.calls.schemas import native_tool
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.context.window import estimate
from ladder.finished.replies.calls_in_text import NOT_A_CALL
from ladder.finished.replies.reading import Answer
from ladder.helpers import signatures


class GuidedProtocol(NativeProtocol):
    prompt = "Help the user, with the tools where they are needed."
    reserved_tokens = 1800  # For the guidance's own instructions and examples.

    @property
    def offered(self) -> list[Tool]:
        """The agent's own come last, so that a new one leaves the others in the engine's cache."""
        return [*self.menu.offered, *self.helpers]

    def tool_size(self, tool: Tool) -> int:
        return estimate(_described(tool))

    def as_read(self) -> list[Any]:
        return [self.messages(self.prompt), list(map(_described, self.offered))]

    def request(self) -> dict[str, Any]:
        marks = {tool.name: tool.read_only for tool in self.offered if tool.read_only is not None}
        request = super().request() | {"guided": marks}
        if len({tool.server for tool in self.menu.offered}) > 1:
            request["tools"] = [native_tool(_with_server(tool)) for tool in self.offered]
        return request

    def written_calls(self, text: str) -> list[Call]:
        """A call in the answer has not passed the guidance's checks, so it never runs."""
        if super().written_calls(text):
            raise BadReply(NOT_A_CALL)
        return []

    def read_words(self, text: str) -> Answer:
        return Answer(text)


def _with_server(tool: Tool) -> Tool:
    """A server's name, such as "memory", often says more than its tools' own words do."""
    return replace(tool, description=f"[{tool.server}] {tool.description}") if tool.server else tool


def _described(tool: Tool) -> str:
    return signatures.describe(dict(native_tool(tool)["function"]))
