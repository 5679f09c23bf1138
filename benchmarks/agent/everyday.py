"""Everyday tasks with four reference servers connected at once, each checked by its effect.

These must be on the PATH: mcp-server-time and mcp-server-git, from PyPI; mcp-server-memory and
mcp-server-filesystem, from npm's @modelcontextprotocol/server-memory and server-filesystem.
"""

import importlib
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

from ladder.cli import agent
from ladder.run import Outcome, Run
from ladder.text import as_text


def cases(half: str) -> list[dict[str, Any]]:
    tasks = importlib.import_module(f"everyday_{half}").TASKS
    return [{"half": half, "at": at, "question": text} for at, (text, _) in enumerate(tasks)]


def attempt(run: Run, case: dict[str, Any], protocol: str) -> tuple[bool, Outcome]:
    tasks = importlib.import_module(f"everyday_{case['half']}")
    # The same path each time, so that an interrupted run finds its replies again.
    home = Path(tempfile.gettempdir(), "ladder", f"{case['half']}{case['at']}")
    shutil.rmtree(home, ignore_errors=True)
    (folder := home / "project").mkdir(parents=True)
    tasks.set_up(folder)
    memory = {"MEMORY_FILE_PATH": str(home / "memory.jsonl")}
    entries = {
        "time": {"command": "mcp-server-time"},
        "git": {"command": "mcp-server-git"},
        "memory": {"command": "mcp-server-memory", "env": memory},
        "files": {"command": "mcp-server-filesystem", "args": [str(folder)]},
    }
    servers = {name: entry | {"cwd": str(folder)} for name, entry in entries.items()}
    (config := home / "servers.json").write_text(json.dumps({"mcpServers": servers}))
    question = case["question"].replace("{folder}", str(folder))
    outcome = agent.answer(run, question, config=config, protocol=protocol, yes=True)
    done = tasks.TASKS[case["at"]][1](folder, as_text(outcome.answer))
    return outcome.status == "answered" and done, outcome
