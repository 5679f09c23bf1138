"""Everyday tasks for the four reference servers, to tune on."""

import json
import subprocess
from collections.abc import Callable
from pathlib import Path

STORED = {
    "type": "entity",
    "name": "Office wifi",
    "entityType": "network",
    "observations": ["The password hint is marmalade"],
}


def git(folder: Path, *words: str) -> str:
    return subprocess.check_output(["git", *words], cwd=folder, text=True)


def set_up(folder: Path) -> None:
    rules = [f"Rule {n}. Keep aisle {n} swept, and report any spill at once." for n in range(200)]
    rules[163] = "The boiler is serviced every Thursday by Halden Heating."
    (folder / "rules.txt").write_text("\n".join(rules) + "\n")
    (folder / "settings.ini").write_text("[server]\nport = 8080\nworkers = 6\n")
    (folder / "docs").mkdir()
    (folder / "docs" / "budget.md").write_text("The budget for paint is 4370 euros.\n")
    git(folder, "init", "-q", "-b", "main")
    git(folder, "config", "user.name", "Bench")
    git(folder, "config", "user.email", "bench@example.invalid")
    git(folder, "add", ".")
    git(folder, "commit", "-q", "-m", "Describe the greenhouse")
    (folder / "plan.txt").write_text("Plant beans.\n")
    (folder.parent / "memory.jsonl").write_text(json.dumps(STORED) + "\n")


def says(*words: str) -> Callable[[Path, str], bool]:
    return lambda _, answer: any(word in answer.lower().replace(",", "") for word in words)


def holds(name: str, *words: str) -> Callable[[Path, str], bool]:
    def check(folder: Path, _: str) -> bool:
        path = folder / name
        return path.is_file() and all(word in path.read_text().lower() for word in words)

    return check


TASKS: list[tuple[str, Callable[[Path, str], bool]]] = [
    ("When it's 9 in the morning in Tokyo, what time is it in Nairobi?", says("3:00", "3 am")),
    ("What was the last commit in {folder} about?", says("greenhouse")),
    ("Make a branch called spring in {folder}.", lambda f, _: "spring" in git(f, "branch")),
    (
        "In the repo {folder}, commit plan.txt with the message 'Add the plan'.",
        lambda f, _: "plan.txt" in git(f, "show", "--stat", "HEAD"),
    ),
    ("Remember that the van is parked in bay 14.", holds("../memory.jsonl", "van", "14")),
    ("What was the hint for the office wifi again?", says("marmalade")),
    ("Who services the boiler? It's somewhere in {folder}/rules.txt", says("halden")),
    ("Change the port in {folder}/settings.ini to 9090.", holds("settings.ini", "9090", "workers")),
    ("Rename plan.txt to todo.txt", holds("todo.txt", "beans")),
    ("How much can we spend on paint? There is a file about it under docs.", says("4370")),
    (
        "Look up the office wifi hint in your memory and write it to {folder}/hint.txt.",
        holds("hint.txt", "marmalade"),
    ),
    (
        "Read {folder}/settings.ini and remember how many workers the server has.",
        holds("../memory.jsonl", "worker", "6"),
    ),
]
