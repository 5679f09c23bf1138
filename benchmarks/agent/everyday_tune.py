"""Everyday tasks for the time, git, filesystem and memory reference servers, to tune on.

The tasks and checks are model-written.
Call `set_up` on an empty folder before each task, and replace `{folder}` in the task's text.
"""

import json
import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

Check = Callable[[Path, str], bool]

SETTINGS = "[station]\nname = Rooftop North\nsample_seconds = 45\nretain_days = 90\n"
READINGS = "hour,celsius,humidity\n06,4.2,91\n12,9.8,74\n18,7.1,83\n"
ALERTS = "frost_below_c = 1.5\ngust_above_kmh = 70\n"
ENTITIES = {
    "Rooftop North": ("station", ["Stands on the grain exchange", "Runs on a solar panel"]),
    "Pier End": ("station", ["Stands on the east breakwater", "Gate code is 58317"]),
    "Windlass Instruments": ("supplier", ["Sells anemometers", "Our account is WI-40962"]),
    "Cellwright": ("supplier", ["Sells batteries", "Closed on Mondays"]),
}
RELATIONS = [
    ("Windlass Instruments", "supplies", "Rooftop North"),
    ("Cellwright", "supplies", "Pier End"),
]


def git(folder: Path, *args: str, date: str | None = None) -> str:
    """Run git without the caller's configuration, so that every machine builds the same history."""
    env = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    if date:
        env |= {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    done = subprocess.run(
        ["git", *args], cwd=folder, env=env, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def commit(folder: Path, day: str, message: str, files: dict[str, str]) -> None:
    write(folder, files)
    git(folder, "add", *files)
    git(folder, "commit", "-m", message, date=f"{day}T10:00:00+00:00")


def service_log() -> str:
    """About 12 KB of routine visits, with one that matters three quarters of the way down."""
    jobs = [
        "Wiped the solar panel and checked the cable glands for damp",
        "Cleared leaves from the rain gauge and levelled the funnel",
        "Tightened the guy wires and greased the wind vane's bearing",
        "Compared the barometer with the reference and found no drift",
        "Changed the desiccant and brushed out the radiation shield",
    ]
    lines = [f"Visit {n}: {jobs[n % 5]}. Battery at {80 + n * 7 % 19}%." for n in range(1, 141)]
    lines[106] = "Visit 107: Replaced the cracked hygrometer. The new one has serial HG-73058."
    return "Service log, Rooftop North\n\n" + "\n".join(lines) + "\n"


def set_up(folder: Path) -> None:
    """Fill the empty `folder` with a small repository, and write the memory file beside it."""
    git(folder, "init", "-b", "main")
    git(folder, "config", "user.name", "Bench")
    git(folder, "config", "user.email", "bench@example.invalid")
    git(folder, "config", "commit.gpgsign", "false")
    start = {
        "README.md": "# Weather station\n\nSettings, readings and notes for our two stations.\n",
        "station.ini": SETTINGS,
        "alerts.toml": ALERTS,
        "readings.csv": READINGS,
        "data/january.csv": "day,rain_mm\n1,3.4\n2,0.0\n",
    }
    commit(folder, "2024-02-05", "Start the station project", start)
    parts = {"parts.txt": "anemometer\nrain gauge\nhygrometer\n"}
    commit(folder, "2024-02-19", "List the parts", parts)
    message = "Lower the mast\n\nThe landlord's insurer, Stonegate Mutual, allows three metres."
    commit(folder, "2024-03-04", message, {"docs/mast.txt": "The mast is 3 m tall.\n"})
    notes = {
        "docs/service-log.txt": service_log(),
        "docs/call.txt": "Calibration call with the lab\nEvery Thursday at 13:20, Nairobi time.\n",
    }
    commit(folder, "2024-03-18", "Add the service log and call notes", notes)
    uncommitted = {
        "alerts.toml": ALERTS.replace("70", "118"),
        "docs/siting.txt": "Keep the rain gauge well clear of the parapet.\n",
    }
    write(folder, uncommitted)

    rows: list[dict[str, Any]] = [
        {"type": "entity", "name": name, "entityType": kind, "observations": facts}
        for name, (kind, facts) in ENTITIES.items()
    ]
    rows += [{"type": "relation", "from": a, "to": b, "relationType": r} for a, r, b in RELATIONS]
    write(folder.parent, {"memory.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8") if path.is_file() else ""


def says(pattern: str) -> Check:
    """Check that the answer has `pattern`, and not as part of a longer word or number."""
    whole = re.compile(rf"(?<![a-z0-9])(?:{pattern})(?![a-z0-9])", re.IGNORECASE)
    return lambda folder, answer: bool(whole.search(answer))


def committed_one_file(folder: Path, answer: str) -> bool:
    added = git(folder, "log", "--format=%s", "--", "docs/siting.txt")
    return (
        "add siting notes" in added.lower()
        and git(folder, "show", "HEAD:alerts.toml") == ALERTS.strip()
        and "118" in read(folder / "alerts.toml")
    )


def switched_branch(folder: Path, answer: str) -> bool:
    return git(folder, "branch", "--show-current") == "snow-sensor"


def remembered_fact(folder: Path, answer: str) -> bool:
    """Accept an observation, a new entity or a relation, if the earlier facts are still there."""
    memory = read(folder.parent / "memory.jsonl").lower()
    kept = all(fact.lower() in memory for _, facts in ENTITIES.values() for fact in facts)
    return kept and any("cellwright" in row and "dundee" in row for row in memory.splitlines())


def changed_setting(folder: Path, answer: str) -> bool:
    wanted = SETTINGS.replace("45", "20")
    return "".join(read(folder / "station.ini").split()) == "".join(wanted.split())


def moved_file(folder: Path, answer: str) -> bool:
    gone = not (folder / "readings.csv").exists()
    return gone and read(folder / "data" / "readings.csv") == READINGS


def saved_account(folder: Path, answer: str) -> bool:
    return "WI-40962" in read(folder / "account.txt")


# None of the time zones below has daylight saving, so the answers hold all year.
TASKS: list[tuple[str, Check]] = [
    (
        "When it's 4:30 pm in Seoul, what time is it in Kathmandu?",
        says(r"(?:\d+T)?13[:.]15|0?1[:.]15(?::00)?\s*p\.?m"),
    ),
    (
        "I have a call at 07:10 Bogota time. What's that for the team in Dubai?",
        says(r"(?:\d+T)?16[:.]10|0?4[:.]10(?::00)?\s*p\.?m"),
    ),
    (
        "Someone lowered the mast a few commits ago in {folder}. Which insurer does the commit "
        "message name?",
        says("Stonegate"),
    ),
    (
        'In the repo at {folder}, commit just docs/siting.txt with the message "Add siting notes".',
        committed_one_file,
    ),
    ("Start a branch called snow-sensor in {folder} and put me on it.", switched_branch),
    ("I told you the gate code for Pier End a while back. What was it?", says("58317")),
    ("Please remember that Cellwright has moved its workshop to Dundee.", remembered_fact),
    (
        "According to {folder}/docs/service-log.txt, what's the serial number of the replacement "
        "hygrometer?",
        says("(?:HG)?73058"),
    ),
    ("Set the sampling interval in {folder}/station.ini to 20 seconds.", changed_setting),
    ("{folder}/readings.csv belongs in the data folder next to it. Can you move it?", moved_file),
    (
        "The time of our calibration call is in {folder}/docs/call.txt. When is that in Yangon?",
        says(r"(?:\d+T)?16[:.]50|0?4[:.]50(?::00)?\s*p\.?m"),
    ),
    (
        "Look up our Windlass Instruments account number in your memory and save it to "
        "{folder}/account.txt.",
        saved_account,
    ),
]
