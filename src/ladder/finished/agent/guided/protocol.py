"""The guided protocol, for small models.

A schema makes each reply say what it needs and has before it acts. After a dead end the schema
narrows, so that the model cannot write the same mistake again. The prompt never changes for that,
and so the engine's cache holds.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from ladder.errors import BadReply
from ladder.finished.agent.guided.examples import EXAMPLES, OPENING, REQUEST, after_result
from ladder.finished.agent.guided.ids import KnownIds
from ladder.finished.agent.guided.steering import Steering, WrongTurn
from ladder.finished.agent.guided.subtasks import LIKELY, subtasks
from ladder.finished.agent.limits import Limits
from ladder.finished.agent.repair import Messages
from ladder.finished.agent.text_protocols import TextProtocol
from ladder.finished.calls.arguments import find_tool
from ladder.finished.calls.schemas import describe, in_brief
from ladder.finished.calls.tool import Call, Tool, object_schema, plain
from ladder.finished.context.offered_tools import FIND, matching
from ladder.finished.context.window import estimate
from ladder.finished.replies.json_calls import find_json, read_call
from ladder.finished.replies.reading import Answer, Decline, Reading
from ladder.run import Run
from ladder.text import as_text, shorten

TEXT = {"type": "string"}
NOTE = {"type": "string", "maxLength": 200}
NOTES = ("found", "need", "have")
CATALOGUE_SHARE = 1 / 3  # Of the window, for a short line on every tool.


class GuidedProtocol(TextProtocol):
    prompt = (
        "You help the user by calling tools, one call a reply. You know nothing about the user's "
        "data until a tool shows it. Work forwards: call the tool that takes what you have. Never "
        "make up an id, a path or a value. Write a rate of 8% as 0.08, unless the tool asks for a "
        'percentage. To repeat a call until something has finished, write "wait": true in place '
        'of "tool". Answer as soon as the results show the answer.'
    )
    question_label = REQUEST
    most_tools = 26

    def __init__(self, run: Run, tools: Sequence[Tool], limits: Limits | None = None) -> None:
        super().__init__(run, tools, limits)
        self.steering = Steering("", KnownIds())
        self.menu.for_a_question, self.menu.fills_up = 4, False
        self.dropping = False

    def begin(self, question: str) -> None:
        super().begin(question)
        self.steering = Steering(question, self.steering.known_ids)
        self.steering.known_ids.note(question, self.usable)
        if self.menu.partial and len(parts := subtasks(question)) > 1:
            for part in parts:
                self.menu.offer([tool.name for tool in matching(part, self.tools)[:LIKELY]])
            self.steering.hint = f"the first thing to do: {parts[0]}"

    def propose(self) -> Reading:
        if self.turn.calls and self.steering.replies + 1 == self.limits.steps:
            self.steering.conclude()  # The last step: the results may already hold the answer.
        return super().propose()

    def describe(self, tools: Sequence[Tool]) -> str:
        return describe(tools)

    def relist(self) -> None:
        """The tools come with the question, as in the examples, and none in the system prompt."""
        self.listed = []

    @property
    def catalogue(self) -> str:
        """A small model seldom thinks of searching for a tool, so it is shown all, if they fit."""
        text = in_brief(self.tools) if self.menu.partial else ""
        return text if estimate(text) <= self.window.room * CATALOGUE_SHARE else ""

    @property
    def offered(self) -> list[Tool]:
        return [t for t in super().offered if not (t.name == FIND and self.catalogue)]

    @property
    def within_reach(self) -> Sequence[Tool]:
        return (
            list({t.name: t for t in [*self.offered, *self.tools]}.values())
            if self.catalogue
            else self.offered
        )

    def messages(self, system: str) -> Messages:
        first, *others = super().messages(system)
        catalogue = f"Your tools, in brief:\n{self.catalogue}\n\n" if self.catalogue else ""
        opening = {"role": "user", "content": OPENING + catalogue + others[0]["content"]}
        return [first, *EXAMPLES, opening, *others[1:]]

    def options(self) -> dict[str, Any]:
        """The notes come first in each move, so the model writes them before it chooses."""
        steering = self.steering
        order = ("found", "need") if self.turn.calls else ("need", "have")
        notes = dict.fromkeys(order, NOTE)
        if steering.hint:
            notes[order[1]] = {"const": steering.hint}
        moves = [
            object_schema(**notes, tool={"const": name}, arguments=arguments)
            for name, arguments in steering.choices(self.within_reach).items()
        ]
        if not (moves and steering.must_look):
            moves += [object_schema(**notes, **{end: TEXT}) for end in ("answer", "ask", "cannot")]
            if steering.tried and not steering.only:
                moves.append(object_schema(**notes, wait={"const": True}))
        step = {"name": "step", "schema": {"anyOf": moves}}
        return {"response_format": {"type": "json_schema", "json_schema": step}}

    def read(self, text: str) -> Reading:
        self.steering.replied()
        try:
            return self._move({k: v for k, v in _written(text).items() if k not in NOTES})
        except WrongTurn:
            self.dropping = True
            raise

    def _move(self, move: dict[str, Any]) -> Reading:
        match move:
            case {"answer": answer}:
                self.steering.check_answer(self.within_reach)
                return Answer(answer)
            case {"ask": question}:
                return Decline(as_text(question))
            case {"cannot": reason}:
                self.steering.check_giving_up(self.within_reach)
                return Decline(as_text(reason))
            case {"wait": True} if self.steering.tried:
                return self.steering.tried[-1]
        call = read_call(as_text(move), self.usable)
        tool = find_tool(call.tool, self.usable)
        told = " ".join(m["content"] for m in self.history.messages() if m["role"] != "assistant")
        self.steering.check_call(call, tool, self.within_reach, told)
        if len(self.history.turns) == 1 and not (self.turn.calls or self.history.summaries):
            self.steering.check_numbers(call, tool)
        return call

    def calling(self, call: Call) -> None:
        super().calling(call)
        self.steering.tried.append(call)

    def observe(self, result: Any) -> None:
        super().observe(result)
        if len(text := as_text(plain(result))) > self.window.characters:
            text = self.turn.messages[-1]["content"]  # Steer by the part that the model sees.
        self.steering.succeeded(self._running, text, self.usable)
        leads = self.steering.leads(self.within_reach)
        self.turn.messages[-1]["content"] += after_result(leads, shorten(self.turn.question, 400))

    def tool_failed(self, cause: str) -> None:
        self.steering.failed(self._running, cause, self.within_reach)
        super().tool_failed(cause)

    def object(self, cause: str) -> None:
        if self.dropping:
            self.dropping = False
            self.turn.messages.pop()
        else:
            super().object(cause)

    @property
    def _running(self) -> Tool:
        return find_tool(self.steering.tried[-1].tool, self.usable)

    def remembered(self, text: str, call: Call | None) -> str:
        with suppress(BadReply):
            return as_text(_written(text))
        return "(an unusable reply)"

    def closing_words(self, text: str) -> str:
        return as_text({"found": "nothing more", "need": "nothing", "answer": text})

    def answer_so_far(self, text: str) -> str:
        with suppress(ValueError, LookupError, TypeError):
            return str(from_json(text, allow_partial="trailing-strings")["answer"])
        return ""


def _written(text: str) -> dict[str, Any]:
    """The reply's object. An answer beside a call came before the result, so it is made up."""
    move = find_json(text)[0]
    return {key: value for key, value in move.items() if key != "answer" or "tool" not in move}
