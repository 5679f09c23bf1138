"""The protocols in which the model writes one step at a time as text: json, react and lines."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ladder.errors import BadReply
from ladder.finished.agent.conversation import Conversation
from ladder.finished.agent.limits import Limits
from ladder.finished.calls.arguments import find_tool
from ladder.finished.calls.schemas import call_format, describe, without_unset
from ladder.finished.calls.tool import DECLINE, Call, Tool, object_schema
from ladder.finished.context.window import estimate
from ladder.finished.replies import lines, react
from ladder.finished.replies.json_calls import find_json, read_call
from ladder.finished.replies.labels import OBSERVATION
from ladder.finished.replies.reading import Answer, Decline, Reading, text_of
from ladder.run import Run
from ladder.text import as_text

FINAL_ANSWER = Tool(
    "final_answer",
    "Give the answer, once the tools' results show it.",
    object_schema(answer={"description": "The answer."}),
)


class TextProtocol(Conversation):
    """The prompt lists the first tools. Later ones are announced in a message, so it stays put."""

    def __init__(self, run: Run, tools: Sequence[Tool], limits: Limits | None = None) -> None:
        super().__init__(run, tools, limits)
        self.listed: list[Tool] | None = None

    def describe(self, tools: Sequence[Tool]) -> str:
        return describe(tools, as_functions=False)

    def tool_list(self, tools: Sequence[Tool]) -> str:
        return self.describe(tools)

    def tool_size(self, tool: Tool) -> int:
        return estimate(self.describe([tool]))

    def relist(self) -> None:
        self.listed = self.offered

    def request(self) -> dict[str, Any]:
        system = self.prompt.replace("{tools}", self.tool_list(self.listed or []))
        return {"messages": self.messages(system)} | self.options()

    def propose(self) -> Reading:
        if self.listed is None:
            self.relist()
        kept = "(an unusable reply)"
        try:
            text = text_of(self.reply())
            kept = self.remembered(text, None)
            move = self.read(text)
        except BadReply:
            self.say("assistant", kept)
            raise
        self.say("assistant", self.remembered(text, move) if isinstance(move, Call) else kept)
        return move

    def announce(self) -> bool:
        said = (message["content"] for message in self.history.messages())
        told = "\n".join([self.describe(self.listed or []), *said])
        if new := [tool for tool in self.offered if self.describe([tool]) not in told]:
            last = self.turn.messages[-1]
            last["content"] = f"Tools that you can call:\n{self.describe(new)}\n\n{last['content']}"
        return bool(new)

    @abstractmethod
    def options(self) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, text: str) -> Reading: ...

    @abstractmethod
    def remembered(self, text: str, call: Call | None) -> str:
        """What is kept of a reply: never a result that the model made up."""


class JsonProtocol(TextProtocol):
    prompt = """\
Answer the user by calling tools, one call a reply. Never work out a result yourself.

Tools:
{tools}

Reply with JSON only: {"tool": "NAME", "arguments": {...}}"""

    @property
    def endings(self) -> list[Tool]:
        taken = {tool.name for tool in self.tools}
        return [tool for tool in (FINAL_ANSWER, DECLINE) if tool.name not in taken]

    def describe(self, tools: Sequence[Tool]) -> str:
        return describe(tools)

    def tool_list(self, tools: Sequence[Tool]) -> str:
        return describe([*tools, *self.endings])

    def options(self) -> dict[str, Any]:
        return {"response_format": call_format([*self.offered, *self.endings])}

    def read(self, text: str) -> Reading:
        with suppress(BadReply):  # A result after the call is made up, as is all that follows.
            find_json(before := OBSERVATION.split(text)[0])
            text = before
        match find_json(text):
            case [{"answer": value, **rest} | {"final_answer": value, **rest}] if not rest:
                return Answer(value)
        call = read_call(text, [*self.usable, *self.endings])
        if all(tool.name != call.tool for tool in self.endings):
            tool = find_tool(call.tool, self.usable)
            return Call(call.tool, without_unset(call.arguments, tool))
        if call.tool == FINAL_ANSWER.name:
            return Answer(call.arguments["answer"])
        return Decline(call.arguments.get("reason") or "No tool fits the request.")

    def remembered(self, text: str, call: Call | None) -> str:
        if call:
            return as_text({"tool": call.tool, "arguments": call.arguments})
        return OBSERVATION.split(text)[0] or "(an unusable reply)"


class ReactProtocol(TextProtocol):
    result_label = "Observation: "
    prompt = """\
Answer the user by calling tools, one call a reply. Never work out a result yourself.

Tools:
{tools}

To call a tool, write these three lines and stop:
Thought: what to do next
Action: the tool's name
Action Input: its arguments, as a JSON object

The result comes back as an Observation. When the observations show the answer, write:
Thought: why you are finished
Final Answer: the answer

If no tool can help, write:
Fallback: the reason"""

    def options(self) -> dict[str, Any]:
        return {"stop": ["\nObservation:"]}

    def read(self, text: str) -> Reading:
        return react.read_react(text, self.usable)

    def remembered(self, text: str, call: Call | None) -> str:
        return react.react_history(text, call) if call else react.without_invention(text)


class LinesProtocol(TextProtocol):
    result_label = "RESULT: "
    prompt = """\
Answer the user by calling tools, one call a reply. Never work out a result yourself.

Tools:
{tools}

Each reply has three lines. The last is one of FUNCTION_CALL, FINAL_ANSWER and FALLBACK.
THINK: what to do next
CHECK: why that is right
FUNCTION_CALL: name|first argument|second argument

When a RESULT is the answer, the last line is:
FINAL_ANSWER: [value]
and you may add AUTOMATION_DONE. If no tool can help, it is:
FALLBACK: [reason]"""

    def options(self) -> dict[str, Any]:
        return {"stop": ["\nRESULT:"]}

    def read(self, text: str) -> Reading:
        return lines.read_lines(text, self.usable)

    def remembered(self, text: str, call: Call | None) -> str:
        return lines.lines_history(text)
