"""Replay what the first release's native protocol recorded. A reply is found by its request."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ladder.finished.agent.loop import Limits
from ladder.finished.agent.native import NativeProtocol
from ladder.finished.calls.schemas import native_tool, strict_arguments
from ladder.finished.calls.tool import Tool, plain
from ladder.finished.replies.reading import Answer, Decline
from ladder.model.recordings import request_key
from ladder.run import Run
from ladder.text import as_text, shorten

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletionFunctionToolParam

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
    requests = model.recording.requests(model.question)
    return any(request["messages"][0]["content"].startswith(prompt) for request in requests)


def opening_is_recorded(run: Run, tools: Sequence[Tool]) -> bool:
    """For a recording that holds each request's hash but not its text, as `ladder eval`'s do."""
    model = run.access
    if not model or model.provider or not model.recording:
        return False
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": model.question}]
    request = {"model": run.model, "messages": messages, "temperature": 0, "tools": listed(tools)}
    return request_key(request) in model.recording.exchanges


def listed(tools: Sequence[Tool]) -> list["ChatCompletionFunctionToolParam"]:
    served = [tool for tool in tools if tool.server] or tools  # No resource readers.
    return [native_tool(replace(tool, schema=strict_arguments(tool))) for tool in served]


class EarlierNative(NativeProtocol):
    """Asks in that release's words. The replies are read as any others are."""

    prompt = PROMPT

    def instruct(self, instructions: Mapping[str, str | None]) -> None:
        pass

    def request(self) -> dict[str, Any]:
        return {"messages": self.messages(self.prompt), "tools": listed(self.tools)}

    def reply(self) -> Any:
        return self.ask(**self.request())

    def _read_reply(self) -> Answer | Decline | None:
        ending = super()._read_reply()
        self.waiting = deepcopy(self.waiting)  # The history keeps the arguments as written.
        return ending

    def tell(self, text: str) -> None:
        if self.waiting:
            super().tell(text)
        else:
            self.say("user", text)

    def observe(self, result: Any) -> None:
        self.run.show("Code sends", "the result goes back to the model")
        self.tell(shorten(as_text(plain(result)), LONGEST_RESULT))


class Native(NativeProtocol):
    def __new__(cls, run: Run, tools: Sequence[Tool], limits: Limits | None = None) -> Any:
        """Today's protocol, unless only the earlier one's replies are recorded."""
        has_earlier = replays(run, PROMPT) or opening_is_recorded(run, tools)
        is_earlier = has_earlier and not replays(run, NativeProtocol.prompt)
        return (EarlierNative if is_earlier else NativeProtocol)(run, tools, limits)
