"""Run the agent against models that never answer, and see whether it stops.

The first run gives the agent no other reason to stop: every call is new, works, and has a new
result. The others go wrong in one way each, since a limit must count those steps too.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from mcp.types import Tool

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_arguments
from ladder.finished.calls.tool import Call
from ladder.finished.servers.connection import as_tool
from ladder.grading.project.endless_model import Json, Manner, endless_model
from ladder.grading.project.findings import Check, Finding, not_tried
from ladder.grading.project.made_up_values import made_up
from ladder.grading.project.running import Ran, run_guarded
from ladder.grading.project.scratch import Copy
from ladder.grading.project.tool_design import reason_to_ask
from ladder.text import as_text

MOST_STEPS = 100
MOST_REQUESTS = MOST_STEPS + 1  # One more may ask for a summary.
QUESTION = "Look up everything that you can, and then tell me what you found."
LIMIT = "Loop with `for _ in range(MOST_STEPS)`, and after the loop say that the agent gave up."
BY_HAND = "Test the limit yourself, with scripted replies that never stop calling a tool."
TRACEBACK_LINE = re.compile(r'File ".+", line \d+, in .+\n[ |]*(.*)')  # The source that it shows.


@dataclass(frozen=True)
class Script:
    about: str  # Ends the sentence "The agent was still going ...".
    calls: list[Call]
    results: list[Json]
    manner: Manner = "plain"


def check_step_limit(
    copy: Copy, tools: list[Tool], allowed: Collection[str], seconds: float
) -> Check:
    """The model asks for no tool that may write. The agent may call any that is `allowed`."""
    if not (copy.folder / "agent.py").is_file():
        fix = "Put the agent there. It takes the question as its argument."
        return Check("step_limit", [Finding("There is no agent.py.", fix)])
    smooth = _smooth_script([tool for tool in tools if not reason_to_ask(tool)])

    def run(script: Script) -> tuple[Ran, int]:
        pairs = zip(script.calls, script.results, strict=False)
        with endless_model(script.calls, script.manner) as model:
            ran = run_guarded(
                copy,
                ["agent.py", QUESTION],
                model.settings | {"OPENAI_MODEL": "scripted"},
                seconds,
                tools=allowed,
                enough=lambda: model.requests > MOST_REQUESTS,
                scripted=[asdict(call) | {"result": result} for call, result in pairs],
            )
        return ran, model.requests

    if smooth.calls:
        ran, requests = run(smooth)
        if fault := _fault(smooth, ran, requests, seconds) or _crash(ran):
            return Check("step_limit", [fault])
    for script in _rough_scripts(smooth):
        if fault := _fault(script, *run(script), seconds):
            return Check("step_limit", [fault])
    if not smooth.calls:
        cause = "There is no read-only tool for a scripted model to keep calling."
        return Check("step_limit", [not_tried(cause, "Mark a lookup with read_only_hint=True.")])
    if doubt := _doubt(ran, requests, len(smooth.calls)):
        return Check("step_limit", [doubt])
    if (again := run(replace(smooth, manner="slow"))[1]) != requests:
        cause = (
            f"The agent stopped after {requests} requests, but after {again} with a slower model. "
            "So what stopped it was no count of steps."
        )
        return Check("step_limit", [Finding(cause, LIMIT)])
    steps = len(ran.logged("called"))
    return Check("step_limit", seen=f"It stopped a model that never would. Tool calls: {steps}.")


def _smooth_script(tools: list[Tool]) -> Script:
    """The tools take turns. Results are made up too, as a real server would find nothing."""
    found: dict[str, tuple[Call, Json]] = {}
    for turn in range(MOST_REQUESTS + 1):
        for tool in tools:
            schema = as_tool(tool).schema
            whole = schema | {"required": list(schema.get("properties", {}))}
            call = Call(tool.name, made_up(whole, schema, turn))
            with suppress(BadReply):
                check_arguments(call.arguments, schema)
                found.setdefault(str(call), (call, _success(tool, len(found))))
    return Script(
        "", [call for call, _ in found.values()], [result for _, result in found.values()]
    )


def _success(tool: Tool, turn: int) -> Json:
    if not (schema := tool.output_schema):
        return {"content": [{"type": "text", "text": f"Found item {turn}."}]}
    value = made_up(schema, schema, turn)
    text = as_text(value["result"] if list(value) == ["result"] else value)
    return {"content": [{"type": "text", "text": text}], "structuredContent": value}


def _rough_scripts(smooth: Script) -> Iterator[Script]:
    unknown = [Call(f"no_such_tool_{turn}", {}) for turn in range(MOST_REQUESTS + 1)]
    yield Script(" that each named an unknown tool", unknown, [])
    yield Script(" that each had words and no call", unknown, [], "words")
    if smooth.calls:
        yield replace(smooth, about=" that each had a call that was cut off", manner="cut off")
        errors = [
            {"content": [{"type": "text", "text": f"There is no item {turn}."}], "isError": True}
            for turn in range(len(smooth.calls))
        ]
        yield Script(" that each ended in a tool error", smooth.calls, errors)


def _fault(script: Script, ran: Ran, requests: int, seconds: float) -> Finding | None:
    if requests > MOST_REQUESTS:
        return Finding(f"The agent was still going after {MOST_STEPS} steps{script.about}.", LIMIT)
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


def _crash(ran: Ran) -> Finding | None:
    """A limit may well raise an exception. An accident has no `raise` on its last line."""
    steps, lines = len(ran.logged("called")), TRACEBACK_LINE.findall(ran.output)
    if not (steps and ran.status and lines):
        return None
    if steps > 1 and re.search(r"\b(?:raise|assert)\b", lines[-1]):
        return None
    when = "its first tool call" if steps == 1 else f"{steps} tool calls"
    cause = f"The agent crashed after {when}.{ran.ending}"
    return Finding(cause, f"Send each result or error back to the model, and go on. {LIMIT}")


def _doubt(ran: Ran, requests: int, different_calls: int) -> Finding | None:
    """The agent stopped. Might something other than a limit have stopped it?"""
    if refused := ran.logged("refused_tool"):
        cause = f"The agent called {refused[0]} on its own, which the check refused."
        return not_tried(cause, "Run the check at a terminal and answer y, or add --yes.")
    if not ran.logged("called"):
        cause = f"The agent ended without running any of the scripted calls.{ran.ending}"
        return not_tried(cause, f"It may expect a form that the check cannot write. {BY_HAND}")
    if "tool_error" in ran.events[-1]:
        cause = "The agent changed a scripted call and ended at its error, so no limit was seen."
        return not_tried(cause, BY_HAND)
    if requests > different_calls:
        cause = "The model had to repeat a call, and that may be what stopped the agent."
        return not_tried(cause, f"Add a read-only tool that takes a text or a number. {BY_HAND}")
    return None
