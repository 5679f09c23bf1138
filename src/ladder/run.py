"""One question's journey: the model it may ask, the events on the way, and how it ended."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from ladder.errors import LadderError
from ladder.model.access import Model, Waiting, unseen
from ladder.model.recordings import Exchange
from ladder.text import as_text

if TYPE_CHECKING:
    from openai import OpenAI

Status = Literal["answered", "declined", "gave_up", "error"]
Kind = Literal["note", "notice", "sent", "proposed", "checked", "refused", "returned", "ended"]


@dataclass(frozen=True)
class Outcome:
    status: Status
    answer: Any

    @property
    def exit_status(self) -> int:
        return 0 if self.status in ("answered", "declined") else 1


def answered(answer: Any) -> Outcome:
    return Outcome("answered", answer)


def declined(reason: str) -> Outcome:
    return Outcome("declined", reason)


def gave_up(reason: str) -> Outcome:
    return Outcome("gave_up", reason)


@dataclass(frozen=True)
class Event:
    kind: Kind
    label: str
    text: str
    seconds: float = 0.0
    tokens: int = 0


def call_text(tool: str, arguments: dict[str, Any]) -> str:
    values = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items())
    return f"{tool}({', '.join(values)})"


@dataclass
class Run:
    """Lessons reach the model through `client` and `model`, and report each stage here."""

    access: Model | None = None
    listener: Callable[[Event], None] | None = None
    events: list[Event] = field(default_factory=list)
    calls: list[dict[str, Any]] = field(default_factory=list)
    model_calls: int = 0
    outcome: Outcome | None = None
    _last_event_at: float = field(default_factory=time.perf_counter, repr=False)
    waiting: Waiting = field(default=unseen, repr=False)

    @cached_property
    def client(self) -> "OpenAI":
        """A real `openai` client. Replay, recording and provider differences sit beneath it."""
        from ladder.model.client import make_client  # `import openai` is slow: only when needed.

        model = self._model()
        return make_client(model, self._log_request, self._log_reply, self.notice, self.waiting)

    @property
    def model(self) -> str:
        """The model's name, to pass as `model=`."""
        return self._model().name

    @property
    def tokens(self) -> int:
        return sum(event.tokens for event in self.events)

    def begin(self, question: str) -> None:
        """Start on a question. In a chat, calls are counted afresh for each one."""
        self.calls, self.model_calls, self.outcome = [], 0, None
        if self.access:
            self.access.question = question
        self.show("Question", question)

    def show(self, label: str, value: Any) -> None:
        self.emit(Event("note", label, as_text(value)))

    def notice(self, text: str) -> None:
        """Something the user must see even when the output is JSON."""
        self.emit(Event("notice", "Notice", text))

    def checked(self, value: Any) -> None:
        self.emit(Event("checked", "Code checked", as_text(value)))

    def refused(self, cause: object) -> None:
        self.emit(Event("refused", "Code refused", str(cause)))

    def log_result(self, tool: str, arguments: dict[str, Any], result: Any) -> None:
        self.calls.append({"tool": tool, "arguments": arguments, "result": result})
        self._log_call("returned", "Tool result", f"{call_text(tool, arguments)} -> ", result)

    def log_error(self, tool: str, arguments: dict[str, Any], error: object) -> None:
        self.calls.append({"tool": tool, "arguments": arguments, "error": str(error)})
        self._log_call("refused", "Tool error", f"{call_text(tool, arguments)}: ", str(error))

    def end(self, outcome: Outcome) -> None:
        self.outcome = outcome
        label = {"answered": "Answer", "gave_up": "Gave up"}.get(outcome.status)
        self.emit(Event("ended", label or outcome.status.title(), as_text(outcome.answer)))

    def report(self, outcome: Outcome) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {
            "status": outcome.status,
            "answer": outcome.answer,
            "calls": self.calls,
            "model_calls": self.model_calls,
            "source": self.access.source if self.access else "none",
        }

    def emit(self, event: Event) -> None:
        self.events.append(event)
        if self.listener:
            self.listener(event)
        self._last_event_at = time.perf_counter()

    def _model(self) -> Model:
        if self.access is None:
            raise LadderError("This run has no model. Declare the lesson's capabilities first.")
        return self.access

    def _log_call(self, kind: Kind, label: str, call: str, value: Any) -> None:
        seconds = time.perf_counter() - self._last_event_at
        self.emit(Event(kind, label, call + as_text(value), seconds))

    def _log_request(self, request: dict[str, Any]) -> None:
        parts = [f"[{message['role']}]\n{_said(message)}" for message in request["messages"]]
        extras = [key for key in ("tools", "response_format") if key in request]
        parts += [f"[{key}]\n{as_text(request[key])}" for key in extras]
        self.emit(Event("sent", "Model was sent", "\n\n".join(parts)))

    def _log_reply(self, exchange: Exchange) -> None:
        self.model_calls += 1
        text = _said(exchange.response["choices"][0]["message"]) or "(nothing)"
        self.emit(Event("proposed", "Model wrote", text, exchange.seconds, exchange.tokens))


def _said(message: dict[str, Any]) -> str:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    lines = [f"tool call: {call['name']} {call['arguments']}" for call in calls]
    return "\n".join([as_text(message.get("content") or ""), *lines]).strip()
