"""The site's sources: the course's own Markdown and notebooks, and a page for each script."""

import posixpath
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from ladder.authoring.quotes import fenced
from ladder.authoring.site.players import slot
from ladder.course.catalog import Lesson, lessons
from ladder.paths import COURSE, course_files
from ladder.text import read_text

SCRIPT_LINK = re.compile(r"(?<=\]\()[\w./-]+\.(?:py|txt|sql)(?=\))")
PICTURE = re.compile(r"^!\[.*\]\(docs/player\.png\)$", re.MULTILINE)
LANGUAGES = {".py": "python", ".sql": "sql"}
GUIDES = ["README", "glossary", "capabilities", "troubleshooting"]


def lay_out(source: Path) -> None:
    names = course_files(COURSE)
    for name in names:
        if name.parts[0] in (
            "docs",
            "lab_notes",
            "notebooks",
            "projects",
            "CHANGELOG.md",
            "LICENSE",
        ):
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(COURSE / name, source / name)
    for path in list(source.rglob("*.md")):
        path.write_text(_with_script_pages(read_text(path), path.parent, source), "utf-8")
    placed: set[str] = set()
    for lesson in lessons():
        _add_to_note(lesson, source, placed)

    groups = {
        "Guides": [f"lab_notes/{name}" for name in GUIDES],
        "Lessons": [f"lab_notes/{lesson.stem}" for lesson in lessons()],
        "Final project": _pages_in("projects", names),
        "Reference": [*_pages_in("docs", names), "CHANGELOG"],
    }
    front = _with_script_pages(read_text(COURSE / "README.md"), source, source)
    front = PICTURE.sub(lambda _: slot("06c", "players"), front)
    trees = (_contents(pages, f":caption: {caption}") for caption, pages in groups.items())
    (source / "index.md").write_text(front + "".join(trees), "utf-8")


def _add_to_note(lesson: Lesson, source: Path, placed: set[str]) -> None:
    """Its player, after the first section. Its scripts and notebook go below it in the menu."""
    if not (note := source / "lab_notes" / lesson.note.name).exists():
        return  # Sphinx warns of it.
    sections = re.split(r"(?m)^(?=## )", read_text(note))
    sections.insert(2, f"## Step through a run\n\n{slot(lesson.number, '../players')}\n\n")
    linked = re.findall(r"\[([^\]]+)\]\((\.\./[\w./-]+)\.(?:md|ipynb)\)", sections[0])
    below = [f"{title} <{page}>" for title, page in linked if page not in placed]
    placed.update(page for _, page in linked)
    note.write_text("".join(sections) + _contents(below), "utf-8")


def _with_script_pages(text: str, folder: Path, source: Path) -> str:
    """Make each link to a script lead to a page that shows it, and not to a download."""

    def link(found: re.Match[str]) -> str:
        name = posixpath.normpath(f"{folder.relative_to(source).as_posix()}/{found[0]}")
        if name.startswith("..") or not (script := COURSE / name).is_file():
            return found[0]  # Sphinx warns of it.
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(script, source / name)
        code = fenced(LANGUAGES.get(script.suffix, "text"), read_text(script).rstrip())
        about = f"This is `{name}` in the course. {{download}}`Download it <{script.name}>`."
        page = f"---\norphan: true\n---\n\n# `{script.name}`\n\n{about}\n\n{code}\n"
        (source / f"{name}.md").write_text(page, "utf-8")
        return f"{found[0]}.md"

    return SCRIPT_LINK.sub(link, text)


def _pages_in(folder: str, names: list[Path]) -> list[str]:
    found = (name for name in names if name.parts[0] == folder and name.suffix == ".md")
    return [name.with_suffix("").as_posix() for name in found]


def _contents(pages: Iterable[str], option: str = "") -> str:
    return "\n" + fenced("{toctree}", "\n".join([":hidden:", option, "", *pages])) + "\n"
