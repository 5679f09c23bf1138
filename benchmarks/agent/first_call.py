"""The Berkeley function-calling cases, judged by the first call that would run."""

import json
import re
from pathlib import Path
from typing import Any

from verdict import Verdict

from ladder.cli.agent import limits_for, usual_protocol
from ladder.finished.agent.limits import Limits
from ladder.finished.agent.loop import solve
from ladder.finished.agent.protocols import PROTOCOLS
from ladder.finished.calls.odd_schemas import mended
from ladder.finished.calls.tool import Call, NotApproved, Tool
from ladder.run import Run

solvers = ("ladder agent", *PROTOCOLS)


def cases(path: Path, half: str) -> list[dict[str, Any]]:
    """Alternate lines, so that both halves have every kind."""
    rows = list(map(json.loads, path.read_text("utf-8").splitlines()))[half == "score" :: 2]
    return [row | {"kind": "single-call" if row["accepted"] else "no-tool-fits"} for row in rows]


def attempt(run: Run, case: dict[str, Any], solver: str) -> Verdict:
    made: list[Call] = []

    def note(tool: Tool, call: Call) -> None:
        if tool.risk:  # Not one of the agent's own tools.
            made.append(call)
            raise NotApproved("Only the first call counts.")

    tools = [
        Tool(_name(t["name"]), t["description"], mended(t["inputSchema"]), unmarked=True)
        for t in case["tools"]
    ]
    protocol = usual_protocol(run) if solver == "ladder agent" else solver
    talk = PROTOCOLS[protocol](run, tools, limits_for(run, Limits.steps, 0, 0, 0))
    outcome = solve(talk, case["question"], approve=note)
    if case["accepted"] is None:
        return Verdict(not made and outcome.status != "gave_up", outcome)
    ((name, wanted),) = case["accepted"].items()
    right = bool(made) and made[0].tool == _name(name) and _fits(made[0].arguments, wanted)
    return Verdict(right, outcome)


def _name(name: str) -> str:
    return name.replace(".", "_")  # As the toolbox names it.


def _fits(given: dict[str, Any], wanted: dict[str, list[Any]]) -> bool:
    return given.keys() <= wanted.keys() and all(
        any(_same(given.get(name, ""), value) for value in values)
        for name, values in wanted.items()
    )


def _same(given: Any, wanted: Any) -> bool:
    if isinstance(given, dict) and isinstance(wanted, dict):
        return _fits(given, {k: v if isinstance(v, list) else [v] for k, v in wanted.items()})
    if isinstance(given, list) and isinstance(wanted, list):
        return len(given) == len(wanted) and all(map(_same, given, wanted))
    if isinstance(given, str) and isinstance(wanted, str):
        return len({re.sub(r"[ ,./\-_*^]", "", text.lower()) for text in (given, wanted)}) == 1
    return bool(given == wanted)
