"""The site's sources: the course's own Markdown and notebooks, and a page for each script."""

import posixpath
import re
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from ladder.authoring.quotes import fenced
from ladder.authoring.site.players import slot
from ladder.course.catalog import Lesson, lessons
from ladder.paths import COURSE, course_files
from ladder.text import read_text

FILE_LINK = re.compile(r"(?<=\]\()[\w./-]+(?:\.(?:py|txt|sql|toml)|/)(?=\))")  # Or to a folder.
PICTURE = re.compile(r"^!\[.*\]\(docs/player\.png\)$", re.MULTILINE)
LANGUAGES = {".py": "python", ".sql": "sql", ".toml": "toml"}
COPIED = ("docs", "lab_notes", "notebooks", "projects", "CHANGELOG.md", "LICENSE")
READERS = {"learn": "Learning", "teach": "Teaching", "tools": "The tools"}  # By folder of docs/.
GUIDES = ["glossary", "capabilities", "troubleshooting"]
FINAL_PROJECT = "docs/learn/project"


def lay_out(source: Path) -> None:
    names = course_files(COURSE)
    for name in names:
        if name.parts[0] in COPIED:
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(COURSE / name, source / name)
    for path in list(source.rglob("*.md")):
        top = "../" * (len(path.relative_to(source).parts) - 1)
        text = read_text(path).replace(f"]({top}README.md", f"]({top}index.md")
        path.write_text(with_file_pages(text, path.parent, source), "utf-8")
    placed: set[str] = set()
    for lesson in lessons():
        _add_to_note(lesson, source, placed)
    with (source / f"{FINAL_PROJECT}.md").open("a", encoding="utf-8") as page:
        page.write(_contents(f"/{name}" for name in _pages_in("projects", names)))

    front = with_file_pages(read_text(COURSE / "README.md"), source, source)
    front = PICTURE.sub(lambda _: slot("06c", "players"), front)
    trees = (_contents(pages, f":caption: {caption}") for caption, pages in _menu(names).items())
    (source / "index.md").write_text(front + "".join(trees), "utf-8")


def _menu(names: list[Path]) -> dict[str, list[str]]:
    """A group of pages for each kind of reader, and one for the rest."""
    groups = {caption: _pages_in(f"docs/{folder}", names) for folder, caption in READERS.items()}
    sorted_in = {page for pages in groups.values() for page in pages}
    rest = [page for page in _pages_in("docs", names) if page not in sorted_in]
    path = [f"lab_notes/{name}" for name in ["README", *(lesson.stem for lesson in lessons())]]
    guides = [f"lab_notes/{name}" for name in GUIDES]
    learning = dict.fromkeys([*path, FINAL_PROJECT, *guides, *groups["Learning"]])
    return groups | {"Learning": list(learning), "Reference": [*rest, "CHANGELOG"]}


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


def with_file_pages(text: str, folder: Path, source: Path) -> str:
    """Make each link to a script or a folder lead to a page that shows it, not to a download."""

    def link(found: re.Match[str]) -> str:
        name = posixpath.normpath(f"{folder.relative_to(source).as_posix()}/{found[0]}")
        if name.startswith(".") or not (COURSE / name).exists():
            return found[0]  # Sphinx warns of it.
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        body = _listing(name, source) if (COURSE / name).is_dir() else _script(name, source)
        page = f"---\norphan: true\n---\n\n# `{Path(name).name}`\n\n{body}\n"
        (source / f"{name}.md").write_text(page, "utf-8")
        return f"{found[0].rstrip('/')}.md"

    return FILE_LINK.sub(link, text)


def _script(name: str, source: Path) -> str:
    script = COURSE / name
    shutil.copyfile(script, source / name)
    code = fenced(LANGUAGES.get(script.suffix, "text"), read_text(script).rstrip())
    return f"This is `{name}` in the course. {{download}}`Download it <{script.name}>`.\n\n{code}"


def _listing(name: str, source: Path) -> str:
    """The folder's files, with a page for each script."""
    folder = Path(name)
    files = (path.relative_to(folder) for path in course_files(COURSE) if folder in path.parents)
    lines = [
        f"- [`{file}`]({folder.name}/{file})" if file.suffix in LANGUAGES else f"- `{file}`"
        for file in map(PurePosixPath, files)
    ]
    listed = with_file_pages("\n".join(lines), source / folder.parent, source)
    return f"This is `{name}/` in the course.\n\n{listed}"


def _pages_in(folder: str, names: list[Path]) -> list[str]:
    found = (name for name in names if name.is_relative_to(folder) and name.suffix == ".md")
    return [name.with_suffix("").as_posix() for name in found]


def _contents(pages: Iterable[str], option: str = "") -> str:
    return "\n" + fenced("{toctree}", "\n".join([":hidden:", option, "", *pages])) + "\n"
