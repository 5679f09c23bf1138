"""Call each tool as a confused model would, and read what comes back."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

from mcp import types

from ladder.errors import LadderError, ToolFailure
from ladder.finished.calls.schemas import alternatives, parameters
from ladder.finished.calls.tool import Call
from ladder.finished.servers.connection import as_tool, time_limit
from ladder.finished.servers.link import Host, Link
from ladder.grading.project.findings import Check, Finding, not_tried
from ladder.grading.project.made_up_values import UNLIKELY, form_of, made_up
from ladder.grading.project.scratch import Copy
from ladder.grading.project.server import linked
from ladder.grading.project.tool_design import words_in
from ladder.text import last_lines, shorten

EDGES: dict[str, list[Any]] = {"string": [""], "integer": [0, -1], "number": [0, -1], "array": [[]]}
RAISE = 'raise ToolError("what is wrong, and what to do instead")'
# All that the SDK says of an exception other than ToolError. A nested call repeats it.
SDK_WORDS = re.compile(r"Error executing tool [^\s:]+:?")


@dataclass(frozen=True)
class Probe:
    what: str
    arguments: dict[str, Any]
    must_fail: bool = True


@dataclass
class Questions:
    """Declines whatever a server asks the user. The tool may then rightly end with no error."""

    asked: list[str] = field(default_factory=list)

    def decline(self, server: str, question: types.ElicitRequestParams) -> types.ElicitResult:
        self.asked.append(question.message)
        return types.ElicitResult(action="decline")


def check_bad_arguments(copy: Copy, tools: list[types.Tool], allowed: Collection[str]) -> Check:
    findings, calls, questions = [], 0, Questions()
    with linked(copy, Host(elicit=questions.decline, longest_call=time_limit())) as link:
        for tool in tools:
            if (planned := list(probes(tool))) and tool.name not in allowed:
                cause = "It may change something, and calling it was not approved."
                fix = "Run the check at a terminal and answer y, or add --yes."
                findings.append(not_tried(cause, fix, tool.name))
                continue
            for probe in planned:
                calls += 1
                if finding := _try(link, tool, probe, questions):
                    findings.append(finding)
                    break  # One fault a tool: the next calls would mostly repeat it.
    if not (calls or findings):
        findings.append(not_tried("No tool takes an argument.", "Add a tool that looks one up."))
    handled = calls and all(finding.status != "failed" for finding in findings)
    seen = f"{calls} wrong or odd calls were all handled." if handled else ""
    return Check("bad_arguments", findings, seen)


def probes(listed: types.Tool) -> Iterator[Probe]:
    tool = as_tool(listed)
    root, fields = tool.schema, parameters(tool)
    base = made_up(root, root)
    if not (fields and isinstance(base, dict)):
        return
    for name in base:
        yield Probe("a missing argument", {key: base[key] for key in base if key != name})
    for name, schema in fields.items():
        kinds = {form.get("type") for form in alternatives(schema, root)}
        if None not in kinds and not {"object", "boolean"} <= kinds:
            wrong = True if "object" in kinds else {"wrong": "type"}
            yield Probe("a wrong type", base | {name: wrong})

    # A tool that only adds may be given a new id, and the greatest id of a few may well exist.
    may_create = not (tool.read_only or tool.destructive)
    ids = [
        name
        for name, value in base.items()
        if words_in(name)[-1:] == ["id"]
        and not form_of(fields.get(name), root).keys() & {"enum", "const"}
        and (isinstance(value, str) or (isinstance(value, int) and value >= UNLIKELY))
    ]
    if ids:
        yield Probe("an unknown id", base, must_fail=not may_create)
    elif base:
        yield Probe("made-up values", base, must_fail=False)
    for name, schema in fields.items():
        others = [] if name in base else [made_up(schema, root)]
        for value in [*others, *EDGES.get(form_of(schema, root).get("type", ""), [])]:
            yield Probe("an odd value", base | {name: value}, must_fail=False)


def send(link: Link, call: Call) -> types.CallToolResult:
    return link.request(lambda client: client.call_tool(call.tool, call.arguments))


def _try(link: Link, tool: types.Tool, probe: Probe, questions: Questions) -> Finding | None:
    call = Call(tool.name, probe.arguments)

    def fault(outcome: str, fix: str) -> Finding:
        return Finding(f"Given {probe.what}, {shorten(str(call), 120)} {outcome}", fix, tool.name)

    questions.asked.clear()
    try:
        result = send(link, call)
    except ToolFailure as refusal:
        return fault(
            f"gave a protocol error, which a client raises: {shorten(str(refusal), 200)}",
            f"Return an error that the model can read: {RAISE}",
        )
    except LadderError as error:
        link.broken = True  # A tool that hangs may hold up the whole server.
        if isinstance(error.__cause__, TimeoutError):
            return fault(
                f"gave no reply in {link.seconds:g} s.",
                "Limit the argument, as with Field(le=...), and give whatever the tool waits for "
                "a timeout. If it is only slow, raise LADDER_MCP_TIMEOUT.",
            )
        return fault(
            f"stopped the server.{last_lines(link.connector.stderr)}",
            f"Never exit from a tool. Instead: {RAISE}",
        )

    text = " ".join(block.text for block in result.content if block.type == "text")
    if not result.is_error:
        if not probe.must_fail or questions.asked:
            return None
        return fault(
            f"gave {shorten(text)!r} without is_error, so it looks like a success.",
            f"Check the arguments, and {RAISE}",
        )
    said = SDK_WORDS.sub("", text).strip()
    if not said:
        return fault(
            f"gave only {text!r}, so a model cannot tell what to change.",
            f"The SDK hides the message of every exception but one: {RAISE}",
        )
    if "Traceback (most recent call last)" in said or (said.isascii() and " " not in said):
        return fault(f"gave {shorten(said)!r}, which explains nothing to a model.", RAISE)
    return None
