"""The course as a static site, built by Sphinx. It works from disk, with no network."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from ladder.course.catalog import lessons
from ladder.errors import LadderError, UsageError
from ladder.extras import require
from ladder.paths import COURSE, course_files
from ladder.text import read_text

MARK = ".agent-ladder-site"
CONFIGURATION = """\
project = html_title = "Agent Ladder"
extensions = ["myst_nb"]
root_doc = "index"
exclude_patterns = ["notebooks/sources"]
html_theme = "furo"
html_show_copyright = html_copy_source = False
html_show_search_summary = False  # Summaries are fetched, which a page on disk may not do.
html_static_path = ["static"]
html_css_files = ["course.css"]
myst_heading_anchors = 3
nb_execution_mode = "off"
"""
STYLE = ".highlight-console pre,.cell_output pre{white-space:pre-wrap;overflow-wrap:anywhere}"


def build_site(out: Path) -> str:
    """Build into `out`, and give Sphinx's warnings, such as broken links."""
    require("site")
    if out.exists() and not (out / MARK).exists() and (not out.is_dir() or any(out.iterdir())):
        raise UsageError(f"{out} holds something that is not this site. Choose another --out.")
    with tempfile.TemporaryDirectory() as folder:
        source, built = Path(folder, "source"), Path(folder, "built")
        _lay_out(source)
        command: list[str | Path] = [
            sys.executable,
            "-m",
            "sphinx",
            "-q",
            "-d",
            Path(folder, "work"),
            source,
            built,
        ]
        sphinx = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if sphinx.returncode:
            raise LadderError(f"Sphinx could not build the site:\n{sphinx.stderr[-2000:]}")
        (built / MARK).touch()
        shutil.copytree(built, out, dirs_exist_ok=True)
        return sphinx.stderr.replace(str(source), ".").strip()


def _lay_out(source: Path) -> None:
    for name in course_files(COURSE):
        if name.parts[0] not in ("rag_docs", "demo_files", "recordings", "README.md"):
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(COURSE / name, source / name)
    stems = [lesson.stem for lesson in lessons()]
    guides = ["README", "glossary", "capabilities", "troubleshooting"]
    groups = {
        "Start": [f"lab_notes/{name}" for name in guides],
        "Lessons": [f"lab_notes/{stem}" for stem in stems],
        "Notebooks": [f"notebooks/{stem}" for stem in stems],
        "Final project": [
            name.with_suffix("").as_posix()
            for name in course_files(COURSE)
            if name.parts[0] == "projects" and name.suffix == ".md"
        ],
        "Reference": [f"docs/{page.stem}" for page in sorted((COURSE / "docs").glob("*.md"))],
    }
    trees = "".join(
        f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n" + "\n".join(pages) + "\n```\n"
        for caption, pages in groups.items()
    )
    (source / "index.md").write_text(read_text(COURSE / "README.md") + trees, "utf-8")
    (source / "conf.py").write_text(CONFIGURATION, "utf-8")
    (source / "static").mkdir()
    (source / "static" / "course.css").write_text(STYLE, "utf-8")
