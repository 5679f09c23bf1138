"""Replay what the first release's native protocol recorded. A reply is found by its request."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ladder.finished.agent.loop import Limits
from ladder.finished.agent.native import NativeProtocol
from ladder.finished.calls.schemas import native_tool, strict_arguments
from ladder.finished.calls.tool import Tool, plain
from ladder.run import Run
from ladder.text import as_text, shorten

PROMPT = (
    "Answer the user with the help of the tools. Never work out a result yourself. "
    "If no tool can help, reply: FALLBACK: the reason"
)
LONGEST_RESULT = 6000


def replays(run: Run, prompt: str) -> bool:
    """Whether this run replays a question that was recorded under this system prompt."""
    model = run.access
    if not model or model.provider or not model.recording:
        return False
    return any(
        item.request["messages"][0]["content"].startswith(prompt)
        for item in model.recording.exchanges.values()
        if item.request and model.question in ("", item.question)
    )


class EarlierNative(NativeProtocol):
    """Asks in that release's words. The replies are read as any others are."""

    prompt = PROMPT

    def instruct(self, instructions: Mapping[str, str | None]) -> None:
        pass

    def request(self) -> dict[str, Any]:
        served = [tool for tool in self.tools if tool.server] or self.tools  # No resource readers.
        tools = [native_tool(replace(tool, schema=strict_arguments(tool))) for tool in served]
        return {"messages": self.messages(self.prompt), "tools": tools}

    def reply(self) -> Any:
        return self.ask(**self.request())

    def observe(self, result: Any) -> None:
        self.run.show("Observe", "the result goes back to the model")
        self.tell(shorten(as_text(plain(result)), LONGEST_RESULT))


class Native(NativeProtocol):
    def __new__(cls, run: Run, tools: Sequence[Tool], limits: Limits | None = None) -> Any:
        """Today's protocol, unless only the earlier one's replies are recorded."""
        is_earlier = replays(run, PROMPT) and not replays(run, NativeProtocol.prompt)
        return (EarlierNative if is_earlier else NativeProtocol)(run, tools, limits)
