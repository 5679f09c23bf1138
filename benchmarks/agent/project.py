"""The repository and the memory file that an everyday task works on."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any


def set_up(folder: Path, memory: Path, start: dict[str, Any]) -> None:
    folder.mkdir(parents=True)
    _git(folder, "init", "-b", "main")
    _git(folder, "config", "user.name", "The Team")
    _git(folder, "config", "user.email", "team@example.invalid")
    _git(folder, "config", "commit.gpgsign", "false")
    for day, (message, files) in enumerate(start["commits"].items(), 2):
        _write(folder, files)
        _git(folder, "add", *files)
        _git(folder, "commit", "-m", message, day=day)
    _git(folder, "branch", start["branch"])
    _write(folder, start["staged"] | start["unstaged"])
    _git(folder, "add", *start["staged"])
    rows = [
        {"type": "entity", "name": name, "entityType": kind, "observations": facts}
        for name, (kind, *facts) in start["entities"].items()
    ]
    memory.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def state(folder: Path, memory: Path) -> set[str]:
    """All that a task could change, as lines such as `file a.txt: hello` and `git staged a.txt`."""
    lines = {f"git on {_git(folder, 'branch', '--show-current')}"}
    lines |= {
        f"git branch {b}" for b in _git(folder, "branch", "--format=%(refname:short)").split()
    }
    lines |= {
        f"git staged {name}" for name in _git(folder, "diff", "--cached", "--name-only").split()
    }
    for commit in _git(folder, "log", "--all", "--format=%x00%s:", "--name-only").split("\0")[1:]:
        lines.add(f"git commit {' '.join(commit.split())}")
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and not name.startswith(".git/"):
            written = filter(None, map(str.strip, path.read_text("utf-8").splitlines()))
            lines |= {f"file {name}", *(f"file {name}: {line}" for line in written)}
        elif path.is_dir() and not name.startswith(".git/") and not any(path.iterdir()):
            lines.add(f"file {name}/")
    for row in map(json.loads, memory.read_bytes().splitlines()):
        if row["type"] == "entity":
            lines.add(f"memory {row['name']}")
            lines |= {f"memory {row['name']}: {fact}" for fact in row["observations"]}
        else:
            lines.add(f"memory {row['from']} -> {row['to']}: {row['relationType']}")
    return lines


def _git(folder: Path, *args: str, day: int = 1) -> str:
    """With fixed dates and none of the caller's configuration, so that hashes are stable."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    env |= dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"2023-10-{day:02}T09:00:00Z")
    return subprocess.check_output(["git", *args], cwd=folder, env=env, encoding="utf-8").strip()


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")
