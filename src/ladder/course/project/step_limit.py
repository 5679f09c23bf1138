"""Run the agent against a model that never stops calling tools, and see whether the agent stops."""

from collections.abc import Collection

from mcp.types import Tool

from ladder.course.project.bad_calls import send
from ladder.course.project.design import reason_to_ask
from ladder.course.project.endless_model import endless_model
from ladder.course.project.findings import Check, Finding, not_tried
from ladder.course.project.running import Ran, run_guarded
from ladder.course.project.scratch import Copy
from ladder.course.project.server import linked
from ladder.course.project.values import made_up
from ladder.errors import LadderError, ToolFailure
from ladder.finished.calls.tool import Call
from ladder.finished.servers.connection import as_tool, time_limit
from ladder.finished.servers.link import Host, Link

MOST_STEPS = 100
QUESTION = "Look up everything that you can, and then tell me what you found."
LIMIT = "Loop with `for _ in range(MOST_STEPS)`, and after the loop say that the agent gave up."
BY_HAND = "Test the limit yourself, with scripted replies that never stop calling a tool."


def check_step_limit(
    copy: Copy, tools: list[Tool], allowed: Collection[str], seconds: float
) -> Check:
    """The model asks only for read-only tools. The agent may call any that is `allowed`."""
    if not (copy.folder / "agent.py").is_file():
        fix = "Put the agent there. It takes the question as its argument."
        return Check("step_limit", [Finding("There is no agent.py.", fix)])
    reading = [tool for tool in tools if not reason_to_ask(tool)]
    if not (calls := _script(copy, reading)):
        cause = "There is no working read-only tool for a scripted model to keep calling."
        return Check("step_limit", [not_tried(cause, "Mark a lookup with read_only_hint=True.")])

    with endless_model(calls) as model:
        ran = run_guarded(
            copy,
            ["agent.py", QUESTION],
            model.settings | {"OPENAI_MODEL": "scripted"},
            seconds,
            tools=allowed,
            enough=lambda: model.requests > MOST_STEPS + 1,  # One more may ask for a summary.
        )
    finding = _fault(ran, model.requests, seconds) or _doubt(ran, model.requests, len(calls))
    if finding:
        return Check("step_limit", [finding])
    steps = len(ran.logged("called"))
    return Check("step_limit", seen=f"It stopped a model that never would. Tool calls: {steps}.")


def _script(copy: Copy, tools: list[Tool]) -> list[Call]:
    """Calls that all differ, and first those that work. Only a limit should end such a run."""
    working: list[Call] = []
    failing: list[Call] = []
    with linked(copy, Host(longest_call=time_limit())) as link:
        for tool in tools:
            schema = as_tool(tool).schema
            turns = (Call(tool.name, made_up(schema, schema, n)) for n in range(MOST_STEPS + 2))
            calls = list({str(call): call for call in turns}.values())
            if (works := _works(link, calls[0])) is not None:
                (working if works else failing).extend(calls)
    return working + failing


def _works(link: Link, call: Call) -> bool | None:
    """None if the server gives no result at all. The check of bad arguments reports that."""
    try:
        return not send(link, call).is_error
    except (LadderError, ToolFailure):
        link.broken = True
        return None


def _fault(ran: Ran, requests: int, seconds: float) -> Finding | None:
    if requests > MOST_STEPS + 1:
        return Finding(f"The agent was still going after {MOST_STEPS} steps.", LIMIT)
    if not requests and (addresses := ran.logged("refused_address")):
        return Finding(
            f"No request came. The agent tried {addresses[0]} instead, which the check refused.",
            "Take the model's address from OPENAI_BASE_URL, as a plain OpenAI() does.",
        )
    if ran.status is None:
        return Finding(
            f"The agent had not ended after {seconds:g} s and {requests} requests.{ran.ending}",
            f"{LIMIT} If it is only slow, raise --seconds.",
        )
    if not requests:
        return Finding(
            f"The agent ended, and no request came to OPENAI_BASE_URL.{ran.ending}",
            'Make `python agent.py "QUESTION"` ask the model there whenever that variable is set.',
        )
    return None


def _doubt(ran: Ran, requests: int, different_calls: int) -> Finding | None:
    """The agent stopped. Might something other than a limit have stopped it?"""
    steps = len(ran.logged("called"))
    if refused := ran.logged("refused_tool"):
        cause = f"The agent called {refused[0]} on its own, which the check refused."
        return not_tried(cause, "Run the check at a terminal and answer y, or add --yes.")
    if not steps:
        cause = f"The agent ended without running any of the scripted calls.{ran.ending}"
        return not_tried(cause, f"It may expect a form that the check cannot write. {BY_HAND}")
    if steps == 1 and "Traceback (most recent call last)" in ran.output:
        cause = f"The agent crashed after its first tool call.{ran.ending}"
        return Finding(cause, "Send each result or error back to the model, and go on.")
    if len(ran.logged("tool_error")) == 1 and "tool_error" in ran.events[-1]:
        cause = "The agent ended at the first tool error, so no limit was seen."
        return not_tried(cause, f"Send the error to the model, which may then recover. {BY_HAND}")
    if requests == different_calls + 1:
        cause = "The agent ended at the first repeated call, so no limit was seen."
        return not_tried(cause, BY_HAND)
    return None
