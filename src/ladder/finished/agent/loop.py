"""The one agent loop: think, check, call, observe. A protocol only decides how it is worded."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ladder.errors import BadReply, GaveUp, ToolFailure
from ladder.finished.calls.rounded import restored, rounding_notice
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.replies.reading import Answer, Decline, Reading
from ladder.run import Outcome, Run, answered, declined, gave_up
from ladder.text import as_text, shorten

REFUSALS_IN_A_ROW = 3


@dataclass(frozen=True)
class Limits:
    steps: int = 12
    seconds: float = 600
    characters: int = 28_000  # Of one request: about 8,000 tokens.

    def check_size(self, messages: list[Any], tools: Any = None) -> None:
        if (size := len(as_text([messages, tools]))) > self.characters:
            raise GaveUp(
                f"The context has grown to {size:,} characters; the limit is {self.characters:,}."
            )


class Protocol(ABC):
    """One conversation with the model. It lasts for a whole chat."""

    model_steers = True  # The model picks each call after seeing the last result.

    def __init__(self, run: Run, tools: Sequence[Tool], limits: Limits | None = None) -> None:
        self.run = run
        self.tools = tools
        self.limits = limits or Limits()

    @abstractmethod
    def begin(self, question: str) -> None: ...

    @abstractmethod
    def propose(self) -> Reading:
        """The next move, with any arguments checked. Raises BadReply."""

    @abstractmethod
    def observe(self, result: Any) -> None:
        """The proposed call ran, and this is its result."""

    @abstractmethod
    def object(self, cause: str) -> None:
        """The last move was refused, or its tool failed."""

    def ask(self, messages: list[Any], **options: Any) -> Any:
        self.limits.check_size(messages, options.get("tools"))
        return self.run.client.chat.completions.create(
            model=self.run.model, messages=messages, temperature=0, **options
        )


def solve(
    protocol: Protocol,
    question: str,
    verify: Callable[[Answer, list[Any]], Any] = lambda answer, results: answer.plain,
    approve: Callable[[Call], bool] = lambda call: False,
) -> Outcome:
    """Run the loop. `verify` may refuse an answer; `approve` is asked before a destructive call."""
    run, limits = protocol.run, protocol.limits
    tools = {tool.name: tool for tool in protocol.tools}
    deadline = time.monotonic() + limits.seconds
    made: list[Call] = []
    results: list[Any] = []
    refusals = 0
    protocol.begin(question)
    try:
        for iteration in range(1, limits.steps + 1):
            if time.monotonic() > deadline:
                raise GaveUp(f"The time limit of {limits.seconds:g} s was reached.")
            run.show(f"Iteration {iteration}", "-" * 40)
            try:
                move = protocol.propose()  # Think.
                if isinstance(move, Decline):
                    return declined(move.reason)
                if isinstance(move, Answer):
                    value = verify(move, results)
                    run.checked("the answer is accepted")
                    if notice := rounding_notice(restored(value, results)):
                        run.notice(notice)
                    return answered(value)
                if protocol.model_steers:  # Check.
                    refuse_repeat(move, made)
                run.checked(f"{move} is a valid call")
                if tools[move.tool].destructive and not approve(move):
                    run.refused(f"{move.tool} is destructive, and was not approved")
                    return declined(f"{move} was not approved, so it did not run.")
                made.append(move)
                refusals = 0
                arguments = restored(move.arguments, results)
                results.append(tools[move.tool].execute(run, arguments))  # Call.
                protocol.observe(results[-1])  # Observe.
            except ToolFailure as failure:
                protocol.object(f"The tool failed: {failure}")
            except BadReply as refusal:
                run.refused(refusal)
                refusals += 1
                if refusals == REFUSALS_IN_A_ROW:
                    raise GaveUp(f"{refusals} replies in a row were refused. {refusal}") from None
                protocol.object(str(refusal))
        raise GaveUp(f"The limit of {limits.steps} steps was reached.")
    except GaveUp as limit:
        return gave_up(f"{limit} {_progress(run)}")


def refuse_repeat(call: Call, made: list[Call]) -> None:
    """Once more after another call is allowed: that call may have changed the result."""
    if made[-1:] == [call] or made.count(call) >= 2:
        raise BadReply(f"{call} is a repeated call. Use its result: do the next step, or answer.")


def _progress(run: Run) -> str:
    if not run.calls:
        return "No tool was called."
    last = run.calls[-1]
    ending = shorten(as_text(last.get("result", last.get("error"))), 200)
    return f"Calls made: {len(run.calls)}. The last, to {last['tool']}, gave: {ending}"
