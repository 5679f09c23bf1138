"""Everyday tasks for the time, git, memory and filesystem reference servers.

The tasks and checks are model-written and held out: score with them, do not tune on them.
Call `set_up` on an empty folder before each task, and replace `{folder}` in the task's text.
"""

import json
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

Check = Callable[[Path, str], bool]

IGNORE = "__pycache__/\n.venv/\n"
DOCKER = 'FROM python:3.11-slim\nCOPY . /app\nWORKDIR /app\nCMD ["python", "-m", "billing"]\n'
HISTORY = {
    "Scaffold the invoicing service": {".gitignore": IGNORE, "Dockerfile": DOCKER},
    "Render invoices as PDF": {"billing/pdf.py": 'PAPER = "A4"\n'},
    "Retry failed webhooks": {"billing/hooks.py": "RETRIES = 4\nTIMEOUT_MS = 2500\n"},
    "Round tax per line": {"billing/tax.py": "def tax(cents):\n    return round(cents * 0.2)\n"},
    "Import the old ledger": {"db/migrations/0047_split_refunds.sql": "CREATE TABLE refunds ();\n"},
    "Describe the service": {"README.md": "# Tallyhouse\n\nSends invoices and chases them.\n"},
}
EDITS = {
    "billing/hooks.py": "RETRIES = 4\nTIMEOUT_MS = 8650\n",
    "billing/pdf.py": 'PAPER = "Letter"\n',
}
ENTITIES = {
    "ledger-db": ("database", ["Runs PostgreSQL 15", "Listens on port 6194"]),
    "invoice-api": ("service", ["Written in Python", "Deploys are frozen for the audit"]),
    "mail-worker": ("service", ["Sends reminders", "Errors go to the channel ops-kestrel"]),
    "nightly export": ("job", ["Starts at 02:35 Singapore time", "Writes CSV files"]),
}
FACTS = {fact for _, facts in ENTITIES.values() for fact in facts}


def git(folder: Path, *args: str, day: int = 1) -> str:
    """Run git with fixed dates and none of the caller's configuration, so hashes are stable."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    env |= dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], f"2023-10-{day:02}T09:00:00Z")
    return subprocess.check_output(["git", *args], cwd=folder, env=env, text=True).strip()


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.is_file() else ""


def set_up(folder: Path) -> None:
    """Fill the empty `folder` with a repository, and write the memory file beside it."""
    git(folder, "init", "-b", "main")
    git(folder, "config", "user.name", "Billing Team")
    git(folder, "config", "user.email", "billing@example.invalid")
    git(folder, "config", "commit.gpgsign", "false")
    for day, (message, files) in enumerate(HISTORY.items(), 2):
        write(folder, files)
        git(folder, "add", *files)
        git(folder, "commit", "-m", message, day=day)
    write(folder, EDITS)
    git(folder, "add", "billing/pdf.py")
    rows = [
        {"type": "entity", "name": name, "entityType": kind, "observations": facts}
        for name, (kind, facts) in ENTITIES.items()
    ]
    write(folder.parent, {"memory.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})


def says(pattern: str) -> Check:
    """Check that the answer has `pattern`, and not as part of a longer word or number."""
    whole = re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", re.IGNORECASE)
    return lambda folder, answer: bool(whole.search(answer))


def clock(hour: int, minute: int) -> Check:
    """Accept the time on either clock, but not in the wrong half of the day."""
    right, wrong = ("a", "p") if hour < 12 else ("p", "a")
    rest = rf"[:.]{minute:02}(?::00)?"
    full = rf"(?:\d+T)?0?{hour}{rest}(?!(?::00)?\s*{wrong}\.?m\b)"
    return says(rf"(?<![+:])(?:{full}|0?{hour % 12 or 12}{rest}\s*{right}\.?m)")


def named_commit(folder: Path, answer: str) -> bool:
    short = git(folder, "log", "--format=%H", "--", "billing/tax.py").split()[-1][:7]
    return short in answer.lower()


def unstaged(folder: Path, answer: str) -> bool:
    changed = set(git(folder, "diff", "--name-only").split())
    kept = all(read(folder / name) == text for name, text in EDITS.items())
    return kept and changed == set(EDITS) and not git(folder, "diff", "--cached")


def forgot_freeze(folder: Path, answer: str) -> bool:
    """The stale fact is gone and the others remain. A note that the freeze is over may be added."""
    memory = read(folder.parent / "memory.jsonl")
    return all((fact in memory) != ("frozen" in fact) for fact in FACTS)


def ignored_coverage(folder: Path, answer: str) -> bool:
    lines = {line.strip().strip("/") for line in read(folder / ".gitignore").splitlines()}
    return lines >= {"__pycache__", ".venv", "htmlcov"}


def wrote_example(folder: Path, answer: str) -> bool:
    return sorted(read(folder / ".env.example").split()) == ["CURRENCY=EUR", "LOG_LEVEL=info"]


def noted_image(folder: Path, answer: str) -> bool:
    memory = read(folder.parent / "memory.jsonl")
    noted = any("invoice-api" in row and "3.11-slim" in row for row in memory.splitlines())
    return noted and all(fact in memory for fact in FACTS)


# None of the time zones below has daylight saving, so the answers hold all year.
TASKS: list[tuple[str, Check]] = [
    (
        "The outage started at 21:47 UTC. What time was that for our customers in India?",
        clock(3, 17),
    ),
    ("We're releasing at 6:25 pm Brisbane time. What will the clock say in Lagos?", clock(9, 25)),
    ("I need the hash of the commit that did the tax rounding in {folder}.", named_commit),
    (
        "I changed the webhook timeout in {folder} and haven't staged it. What did I set it to?",
        says("8[, ]?650(?:ms)?|8\\.65s?"),
    ),
    ("Oops, I staged things too early in {folder}. Unstage it all, but keep my edits.", unstaged),
    ("Remind me, which channel do the mail-worker errors end up in?", says("ops-kestrel")),
    ("The audit is over, so you can forget that invoice-api deploys are frozen.", forgot_freeze),
    ("Add htmlcov/ to the .gitignore in {folder}.", ignored_coverage),
    (
        "There's a migration about refunds somewhere under {folder}. What's the file called?",
        says("0047_split_refunds"),
    ),
    (
        "Make a .env.example in {folder} with CURRENCY=EUR and LOG_LEVEL=info, one per line.",
        wrote_example,
    ),
    (
        "You have a note on when the nightly export starts. What's that in Riyadh time?",
        clock(21, 35),
    ),
    (
        "See which base image {folder}/Dockerfile uses and keep that in your notes on invoice-api.",
        noted_image,
    ),
]
