"""The generated blocks in Markdown pages: `<!-- KIND: ARGUMENTS -->` ... `<!-- end -->`."""

import ast
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from ladder.authoring.changes import change_of
from ladder.authoring.learning_paths import learning_paths
from ladder.course.catalog import CAPABILITIES, Lesson, find_lesson, lessons
from ladder.errors import LadderError
from ladder.model.recordings import LESSON_MODEL, Recording
from ladder.paths import COURSE
from ladder.text import laid_out, read_text, table

BLOCK = re.compile(r"^<!-- (\w+):? ?(.*?) -->\n(?:(?!<!-- ).*\n)*?<!-- end -->$", re.MULTILINE)
MARKS = {"strong": "●", "moderate": "◐", "minor": "○"}
Generator = Callable[[str], str]


def regenerate(text: str, generators: Mapping[str, Generator]) -> str:
    """Rewrite each block whose kind has a generator."""

    def block(match: re.Match[str]) -> str:
        if match[1] not in generators:
            return match[0]
        opening = match[0].partition("\n")[0]
        return f"{opening}\n\n{generators[match[1]](match[2])}\n\n<!-- end -->"

    return BLOCK.sub(block, text)


def replay_environment() -> dict[str, str]:
    """No key, no `.env` and the shipped recordings, whatever the user has set up."""
    dropped = ("OPENAI_", "PYTEST_")  # Under pytest, a kernel's stderr is no real file.
    kept = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    return kept | {
        "LADDER_ENV_FILE": os.devnull,
        "LADDER_ENGINE": "",
        "LADDER_COURSE": str(COURSE),
        "OPENAI_MODEL": LESSON_MODEL,
        "PYTHONUTF8": "1",
        "COLUMNS": "100",
        "NO_COLOR": "1",
        "FORCE_COLOR": "",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",  # A first download is no part of a lesson's output.
    }


def parse_command(arguments: str) -> tuple[Lesson, list[str], int]:
    """`06c "Where is truck 12?" | last 3` is a lesson, its arguments and the lines to show."""
    command, _, last = arguments.partition(" | last ")
    number, *argv = shlex.split(command)
    return find_lesson(number), argv, int(last or 0)


def quoted_runs(lesson: Lesson) -> list[list[str]]:
    """The arguments of each run of this lesson that its note quotes."""
    blocks = BLOCK.findall(read_text(lesson.note)) if lesson.note.exists() else []
    commands = (parse_command(arguments) for kind, arguments in blocks if kind == "output")
    return [argv for quoted, argv, _ in commands if quoted == lesson]


def output(arguments: str) -> str:
    lesson, argv, last = parse_command(arguments)
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.run(
            [sys.executable, str(lesson.path), *argv],
            cwd=folder,
            env=replay_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        ).stdout
    if re.search(r"^(Error|Traceback) ", printed, re.MULTILINE):
        raise LadderError(f"The quoted run `{arguments}` fails:\n{printed}")
    lines = [line.rstrip() for line in printed.splitlines()]
    shown = ["...", *lines[-last:]] if last else lines
    return fenced("console", "\n".join([f"$ {command_of(lesson, argv)}", *shown]))


def command_of(lesson: Lesson, argv: list[str]) -> str:
    words = [word if re.fullmatch(r"[\w./-]+", word) else f'"{word}"' for word in argv]
    return " ".join([f"python demos/{lesson.path.name}", *words])


def change(number: str) -> str:
    lesson = find_lesson(number)
    made = change_of(lesson)
    command = command_of(lesson, made.arguments + ["--replay"] * lesson.uses_model)
    return (
        f"In `{made.file}`:\n\n{fenced('diff', made.diff())}\n\n"
        f"Run `{command}`. The output now holds:\n\n{fenced('text', made.effect)}"
    )


def definitions(source: str) -> dict[str, str]:
    """A script's top-level names and their source, with comments. Imports are `imports`."""
    lines = source.split("\n")
    found: dict[str, str] = {}
    for node in ast.parse(source).body:
        start = min(item.lineno for item in [node, *getattr(node, "decorator_list", [])]) - 1
        while start and lines[start - 1].startswith("#"):
            start -= 1
        match node:
            case ast.Import() | ast.ImportFrom():
                name = "imports"
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                name = node.name
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
                name = ast.unparse(getattr(target, "elts", [target])[0])
            case _:
                continue
        text = "\n".join(lines[start : node.end_lineno])
        found[name] = f"{found[name]}\n{text}" if name in found else text
    return found


def source_of(script: Path, names: list[str]) -> str:
    found = definitions(read_text(script))
    if missing := [name for name in names if name not in found]:
        raise LadderError(
            f"{script.name} has no {', '.join(missing)}. Update its note and notebook."
        )
    return "\n\n".join(found[name] for name in names)


def changed_source(lesson: Lesson) -> str:
    """The definitions that the lesson's change alters, as they are with it."""
    made = change_of(lesson)
    before = definitions(read_text(COURSE / made.file)).values()
    return "\n\n".join(text for text in definitions(made.applied()).values() if text not in before)


def code(arguments: str) -> str:
    script, *names = arguments.split()
    return fenced("python", source_of(script_named(script), names))


def script_named(name: str) -> Path:
    """A file in `demos/`, by its name or by its lesson's number."""
    return COURSE / "demos" / name if name.endswith(".py") else find_lesson(name).path


def sent(arguments: str) -> str:
    """`06c prompt` or `06c schema`: that part of the first request for the default question."""
    number, part = arguments.split()
    lesson = find_lesson(number)
    requests = Recording.of(LESSON_MODEL, lesson.stem).requests(lesson.load()["QUESTIONS"][0])
    first = min(requests, key=lambda request: len(request["messages"]))
    if part == "schema":
        schema = first["response_format"]["json_schema"]["schema"]
        return fenced("json", laid_out(schema))
    turns = (f"[{item['role']}]\n{item['content']}" for item in first["messages"])
    return fenced("text", "\n\n".join(turns))


def fenced(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _linked(lesson: Lesson, notes_folder: str) -> str:
    return f"[{lesson.number}]({notes_folder}{lesson.note.name}) {lesson.title}"


def matrix(notes_folder: str) -> str:
    """The full path: every lesson, with its time, what it assumes and its capabilities."""
    steps, rows = learning_paths().steps, []
    for lesson in lessons():
        step = steps.get(lesson.number)
        needs = [str(step.minutes), " ".join(step.assumes) or "-"] if step else [" ", " "]
        marks = (MARKS.get(lesson.capabilities.get(tag, ""), " ") for tag in CAPABILITIES)
        rows.append([_linked(lesson, notes_folder), *needs, *marks])
    key = ", ".join(f"{mark} {level}" for level, mark in MARKS.items())
    return f"{table(['Lesson', 'Minutes', 'Assumes', *CAPABILITIES], rows)}\n\n{key}."


def capability_names(_: str) -> str:
    return table(["Tag", "Capability"], [list(pair) for pair in CAPABILITIES.items()])


def short_path(notes_folder: str) -> str:
    way = learning_paths()
    rows = [
        [_linked(find_lesson(number), notes_folder), str(way.steps[number].minutes), adds]
        for number, adds in way.short.items()
    ]
    return table(["Lesson", "Minutes", "You learn"], rows)


GENERATORS: dict[str, Generator] = {
    "output": output,
    "code": code,
    "matrix": matrix,
    "names": capability_names,
    "short": short_path,
    "change": change,
    "sent": sent,
}
