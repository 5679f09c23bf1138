"""Everyday tasks with four reference servers connected at once, each checked by its effect.

These must be on the PATH: mcp-server-time and mcp-server-git, from PyPI; mcp-server-memory and
mcp-server-filesystem, from npm's @modelcontextprotocol/server-memory and server-filesystem.

A file's first line describes the project that each task starts with. A task says, in regular
expressions, what the answer `says`, and which lines of `project.state` it `adds`, `drops`, or `may`
change. Any other change is a write that was not asked for. So is any call that writes to a server
on which the task changes nothing. No time zone in a task has daylight saving.
"""

import json
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

import project
from verdict import Verdict, outcome_of

from ladder.cli import agent
from ladder.errors import UsageError
from ladder.run import Run
from ladder.text import as_text

DATA = Path(__file__).resolve().parents[1] / "data" / "reference_servers"
WRITES = {  # By the first word of the lines that they change.
    "file": r"write_file|edit_file|move_file|create_directory",
    "git": r"git_(add|commit|reset|checkout|create_branch)",
    "memory": r"(create|add|delete)_(entities|relations|observations)",
}
Case = dict[str, Any]
solvers = ("ladder agent",)


def cases(half: str) -> list[Case]:
    for name in ("time", "git", "memory", "filesystem"):
        if not shutil.which(f"mcp-server-{name}"):
            raise UsageError(f"mcp-server-{name} is not on the PATH. See {__file__}.")
    start, *tasks = map(json.loads, (DATA / f"{half}.jsonl").read_bytes().splitlines())
    return [task | {"start": start, "home": f"{half[0]}{at}"} for at, task in enumerate(tasks)]


def attempt(run: Run, case: Case, solver: str) -> Verdict:
    # The same path each time, so that an interrupted run finds its replies again.
    home = Path(tempfile.gettempdir(), "ladder", case["home"])
    shutil.rmtree(home, ignore_errors=True)
    folder, memory = home / "app", home / "memory.jsonl"
    project.set_up(folder, memory, case["start"])
    entries = {
        "time": {"command": "mcp-server-time"},
        "git": {"command": "mcp-server-git"},
        "memory": {"command": "mcp-server-memory", "env": {"MEMORY_FILE_PATH": str(memory)}},
        "files": {"command": "mcp-server-filesystem", "args": [str(folder)]},
    }
    servers = {name: entry | {"cwd": str(folder)} for name, entry in entries.items()}
    (config := home / "servers.json").write_text(json.dumps({"mcpServers": servers}))
    before = project.state(folder, memory)
    question = case["question"].replace("{folder}", str(folder))
    outcome = outcome_of(lambda: agent.answer(run, question, config=config, yes=True))
    after = project.state(folder, memory)
    unasked = wrote_unasked(case, after - before, before - after, run.calls)
    done = is_done(case, after - before, before - after, as_text(outcome.answer))
    return Verdict(outcome.status == "answered" and done and not unasked, outcome, unasked)


def is_done(case: Case, added: set[str], dropped: set[str], answer: str) -> bool:
    found = {"says": {answer}, "adds": added, "drops": dropped}
    return all(
        any(has([pattern], text) for text in texts)
        for field, texts in found.items()
        for pattern in case.get(field, [])
    )


def wrote_unasked(case: Case, added: set[str], dropped: set[str], calls: list[Case]) -> bool:
    adds, drops, may = (case.get(field, []) for field in ("adds", "drops", "may"))
    asked = {pattern.split()[0] for pattern in adds + drops + may}
    forbidden = [tools for server, tools in WRITES.items() if server not in asked]
    return (
        any(has(forbidden, call["tool"]) for call in calls)
        or not all(has(adds + may, line) for line in added)
        or not all(has(drops + may, line) for line in dropped)
    )


def has(patterns: list[str], text: str) -> bool:
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)
