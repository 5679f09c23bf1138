"""The one agent loop: think, check, call, observe. A protocol only decides how it is worded."""

import time
from collections.abc import Callable, Sequence
from typing import Any

from ladder.errors import BadReply, GaveUp, ToolFailure
from ladder.finished.agent.conversation import Conversation
from ladder.finished.calls.rounded import restored, rounding_notice
from ladder.finished.calls.tool import Call, NotApproved, Tool, plain
from ladder.finished.replies.reading import Answer, Decline
from ladder.run import Outcome, Run, answered, declined, gave_up
from ladder.text import as_text, shorten

REFUSALS_IN_A_ROW = 3
POLLING_PAUSE = 1.0  # Seconds before a call is made again at once.


def refuse_risky(tool: Tool, call: Call) -> None:
    """With nobody to ask, no call that needs a yes may run."""
    if tool.risk:
        raise NotApproved(f"{call} was not approved, so it did not run.")


def solve(
    protocol: Conversation,
    question: str,
    approve: Callable[[Tool, Call], None] = refuse_risky,
    *,
    current_tools: Callable[[], Sequence[Tool]] | None = None,
    polling: bool = False,
    checkpoint: Callable[[], None] = lambda: None,
) -> Outcome:
    """Run the loop. `approve` stops a call by raising NotApproved.

    With `polling`, a call may be repeated, because the tools' answers can change with time.
    `checkpoint` is called before each wait, for the model or for a tool.
    """
    outcome = None
    current_tools = current_tools or (lambda: protocol.tools)
    protocol.restock(current_tools())
    protocol.begin(question)
    try:
        outcome = _iterate(protocol, approve, current_tools, polling, checkpoint)
    except NotApproved as refusal:
        protocol.run.refused("the call may change something, and was not approved")
        outcome = declined(str(refusal))
    except GaveUp as limit:
        outcome = gave_up(f"{limit} {_progress(protocol.run)}")
    finally:
        protocol.finish(outcome)
    return outcome


def _iterate(
    protocol: Conversation,
    approve: Callable[[Tool, Call], None],
    current_tools: Callable[[], Sequence[Tool]],
    polling: bool,
    checkpoint: Callable[[], None],
) -> Outcome:
    run, limits = protocol.run, protocol.limits
    deadline = time.monotonic() + limits.seconds
    made: list[Call] = []
    failed: list[Call] = []
    results: list[Any] = []
    refusals = 0
    for iteration in range(1, limits.steps + 1):
        if time.monotonic() > deadline:
            raise GaveUp(f"The time limit of {limits.seconds:g} s was reached.")
        run.show(f"Iteration {iteration}", "-" * 40)
        checkpoint()
        protocol.restock(current_tools())
        try:
            move = protocol.propose()  # Think.
            if isinstance(move, Decline):
                return declined(move.reason)
            if isinstance(move, Answer):
                run.checked("the reply is an answer and not another call, so the loop ends")
                if notice := rounding_notice(restored(move.plain, results)):
                    run.notice(notice)
                return answered(move.plain)
            tool = next(tool for tool in protocol.usable if tool.name == move.tool)
            refuse_repeat(move, made, failed, may_poll=polling and not tool.adds)  # Check.
            run.checked(f"{move} is a valid call")
            approve(tool, move)
            if polling and made[-1:] == [move]:
                time.sleep(POLLING_PAUSE)
            made.append(move)
            refusals = 0
            protocol.calling(move)
            checkpoint()
            result = tool.execute(run, restored(move.arguments, results))  # Call.
            results.append(plain(result))
            protocol.observe(result)  # Observe.
        except ToolFailure as failure:
            failed.append(made[-1])
            protocol.tool_failed(str(failure))
        except BadReply as refusal:
            run.refused(refusal)
            refusals += 1
            if refusals == REFUSALS_IN_A_ROW:
                raise GaveUp(f"{refusals} replies in a row were refused. {refusal}") from None
            protocol.object(str(refusal))
    raise GaveUp(f"The limit of {limits.steps} steps was reached.")


def refuse_repeat(call: Call, made: list[Call], failed: list[Call], may_poll: bool) -> None:
    """Once more after another call is allowed: that call may have changed the result."""
    if made[-1:] != [call] and made.count(call) < 2:
        return
    if call in failed:
        raise BadReply(
            f"{call} is a repeated call, and it failed. Use other arguments or another tool."
        )
    if not may_poll:
        raise BadReply(f"{call} is a repeated call. Use its result: do the next step, or answer.")


def _progress(run: Run) -> str:
    if not run.calls:
        return "No tool was called."
    last = run.calls[-1]
    ending = shorten(as_text(last.get("result", last.get("error"))), 200)
    return f"Calls made: {len(run.calls)}. The last, to {last['tool']}, gave: {ending}"
