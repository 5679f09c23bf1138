"""Every lesson is standalone, and its export runs where `ladder` cannot be imported."""

import ast
import re
import sys
from pathlib import Path

import pytest
from support import ROOT, ladder, python, result, script

from ladder.course.catalog import lessons
from ladder.course.gateway import open_gateway
from ladder.course.plain import is_plain
from ladder.model.access import open_model
from ladder.model.recordings import LESSON_MODEL
from ladder.run import Run

PACKAGE = re.compile(r"ladder(?!_output)", re.IGNORECASE)  # That one is only a folder.


@pytest.mark.parametrize("path", sorted(ROOT.glob("demos/*.py")), ids=lambda path: path.name)
def test_only_the_ending_names_the_package(path):
    body = path.read_text("utf-8").partition('\nif __name__ == "__main__":')[0]
    assert not PACKAGE.search(body)


@pytest.mark.parametrize("lesson", lessons(), ids=lambda lesson: lesson.number)
def test_an_export_runs_without_the_course(lesson, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_MODEL")  # The export must find it in its own `.env`.
    names = lesson.load()
    assert is_plain(names["answer"])
    assert ladder("export", lesson.number, "my project").returncode == 0
    project = tmp_path / "my project"
    for path in project.glob("*.py"):
        assert not PACKAGE.search(path.read_text("utf-8"))
    (project / "ladder.py").write_text("raise ImportError")  # It is found before the package.
    assert python("-c", "import ladder", cwd=project, tracebacks=True).returncode == 1

    question = names["QUESTIONS"][0]
    run = Run(open_model(lesson.stem, question, name=LESSON_MODEL) if lesson.uses_model else None)
    with open_gateway(run) as gateway:
        if lesson.uses_model:
            settings = "".join(f"{key}={value}\n" for key, value in gateway.environment.items())
            (project / ".env").write_text(settings)
        done = python(project / lesson.path.name)
    expected = result(script(lesson.number, "--json", env={"OPENAI_MODEL": LESSON_MODEL}))
    assert done.stdout == f"{expected['status']}: {expected['answer']}\n", done.stderr
    assert run.model_calls == expected["model_calls"]

    pinned = (project / "requirements.txt").read_text().lower().replace("_", "-")
    for path in project.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
                own = name in sys.stdlib_module_names or (project / f"{name}.py").exists()
                assert own or name.lower().replace("_", "-") in pinned


def test_an_export_takes_a_question_and_its_flags_and_says_what_it_lacks():
    ladder("export", "09b", "agent")
    done = python("agent/09b_autonomous_agent.py")
    assert done.returncode == 2 and ".env" in done.stderr
    ladder("export", "01a", "sums")
    assert python("sums/01a_tool_no_llm.py", "What is 2 plus 3?").stdout == "answered: 5\n"
    ladder("export", "03", "files")
    assert "--root" in python("files/03_filesystem.py", "--help").stdout


def test_an_export_overwrites_nothing():
    Path("requirements.txt").write_text("mine")
    assert ladder("export", "06c", ".").returncode == 2
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
