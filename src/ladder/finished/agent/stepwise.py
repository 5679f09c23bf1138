"""The protocols in which the model chooses one step at a time: json, native, react and lines."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from ladder.finished.agent.loop import Limits, Protocol
from ladder.finished.agent.repair import Messages
from ladder.finished.calls.arguments import check_call
from ladder.finished.calls.schemas import call_format, describe, native_tool
from ladder.finished.calls.tool import DECLINE, Call, Tool, object_schema
from ladder.finished.replies import lines, react
from ladder.finished.replies.json_calls import find_json, read_arguments, read_call
from ladder.finished.replies.labels import OBSERVATION
from ladder.finished.replies.reading import Answer, Decline, Reading, require_finished, text_of
from ladder.run import Run
from ladder.text import as_text, shorten

LONGEST_OBSERVATION = 6000
CALL_AS_TEXT = re.compile(r'(?:```\w*)?[\s\[]*+\{\s*+"(?:tool|call|function|name)"')
FINAL_ANSWER = Tool(
    "final_answer",
    "Give the answer, once the tools' results show it.",
    object_schema(answer={"description": "The answer."}),
)


class Stepwise(Protocol):
    prompt: str
    result_label = "Result: "

    def __init__(self, run: Run, tools: Sequence[Tool], limits: Limits | None = None) -> None:
        super().__init__(run, tools, limits)
        self.turns: list[Messages] = []  # One list of messages for each question.

    def begin(self, question: str) -> None:
        while self.turns and len(as_text(self.messages())) > self.limits.characters * 3 // 4:
            del self.turns[0]
            self.run.notice("The oldest turn was forgotten, to keep the context within its limit.")
        self.turns.append([{"role": "user", "content": question}])

    def messages(self) -> Messages:
        system = {"role": "system", "content": self.prompt.replace("{tools}", self.tool_list())}
        return [system, *(message for turn in self.turns for message in turn)]

    def tool_list(self) -> str:
        return describe(self.tools, as_functions=False)

    def observe(self, result: Any) -> None:
        self.run.show("Observe", "the result goes back to the model")
        self.tell(self.result_label + shorten(as_text(result), LONGEST_OBSERVATION))

    def object(self, cause: str) -> None:
        self.tell(f"Error: {shorten(cause, LONGEST_OBSERVATION)}")

    def tell(self, text: str) -> None:
        self.turns[-1].append({"role": "user", "content": text})


class TextProtocol(Stepwise):
    def propose(self) -> Reading:
        kept = "(an unusable reply)"
        try:
            text = text_of(self.ask(self.messages(), **self.options()))
            kept = self.history(text, None)
            move = self.read(text)
            if isinstance(move, Call):
                kept = self.history(text, move)
            return move
        finally:
            self.turns[-1].append({"role": "assistant", "content": kept})

    @abstractmethod
    def options(self) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, text: str) -> Reading: ...

    @abstractmethod
    def history(self, text: str, call: Call | None) -> str:
        """What is remembered of a reply: never a result that the model made up."""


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

    def tool_list(self) -> str:
        return describe([*self.tools, *self.endings])

    def options(self) -> dict[str, Any]:
        return {"response_format": call_format([*self.tools, *self.endings])}

    def read(self, text: str) -> Reading:
        match find_json(text):
            case [{"answer": value, **rest} | {"final_answer": value, **rest}] if not rest:
                return Answer(value)
        call = read_call(text, [*self.tools, *self.endings])
        if all(tool.name != call.tool for tool in self.endings):
            return call
        if call.tool == FINAL_ANSWER.name:
            return Answer(call.arguments["answer"])
        return Decline(call.arguments.get("reason") or "No tool fits the request.")

    def history(self, text: str, call: Call | None) -> str:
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
        return react.read_react(text, self.tools)

    def history(self, text: str, call: Call | None) -> str:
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
        return lines.read_lines(text, self.tools)

    def history(self, text: str, call: Call | None) -> str:
        return lines.lines_history(text)


class NativeProtocol(Stepwise):
    """The API's own tool calls. Several in one reply are run one an iteration."""

    result_label = ""
    prompt = (
        "Answer the user with the help of the tools. Never work out a result yourself. "
        "If no tool can help, reply: FALLBACK: the reason"
    )

    def __init__(self, run: Run, tools: Sequence[Tool], limits: Limits | None = None) -> None:
        super().__init__(run, tools, limits)
        self.waiting: list[Any] = []  # Calls whose ids have not been answered yet.

    def begin(self, question: str) -> None:
        while self.waiting:  # The last question ended early, and the API wants every id answered.
            self.object("This call was not run.")
        super().begin(question)

    def propose(self) -> Reading:
        if not self.waiting:
            response = self.ask(self.messages(), tools=[native_tool(tool) for tool in self.tools])
            require_finished(response)
            message = response.choices[0].message
            if not message.tool_calls:
                return self._read_words(text_of(response))
            self.turns[-1].append(message.model_dump(exclude_none=True, warnings=False))
            self.waiting = list(message.tool_calls)
        wanted = self.waiting[0].function
        return check_call(Call(wanted.name, read_arguments(wanted.arguments)), self.tools)

    def tell(self, text: str) -> None:
        if self.waiting:
            call = self.waiting.pop(0)
            self.turns[-1].append({"role": "tool", "tool_call_id": call.id, "content": text})
        else:
            super().tell(text)

    def _read_words(self, text: str) -> Reading:
        """An answer, unless it is a call that the server's own parser let through as text."""
        self.turns[-1].append({"role": "assistant", "content": OBSERVATION.split(text)[0] or text})
        if text.upper().startswith("FALLBACK"):
            return Decline(text[len("FALLBACK") :].lstrip(": ") or "No tool fits the request.")
        if "<tool_call>" in text or CALL_AS_TEXT.match(text):
            return read_call(text, self.tools)
        return Answer(text)
