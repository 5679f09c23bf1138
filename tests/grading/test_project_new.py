"""`ladder new`, and the projects that the course ships: they run with no model and no course."""

import re
import sys
from pathlib import Path

import pytest
from support import KEY, ROOT, completion, ladder, native, python

from ladder.errors import UsageError
from ladder.grading.project.starter import lay_out
from ladder.paths import course_files

STARTER, KITCHEN = ROOT / "projects" / "starter", ROOT / "projects" / "kitchen"
BLOCK = "import sys\nsys.modules['ladder'] = None\n"
SEARCH = completion(finish="tool_calls", tool_calls=[native("search_notes", '{"word": "bins"}')])


@pytest.fixture
def project(tmp_path, monkeypatch):
    lay_out(tmp_path / "mine")
    monkeypatch.chdir(tmp_path / "mine")


def test_a_new_project_runs_and_passes_without_the_course(tmp_path):
    assert ladder("new", "my café").returncode == 0
    assert {".env.example", ".gitignore"} < {path.name for path in Path("my café").iterdir()}
    (tmp_path / "sitecustomize.py").write_text(BLOCK)
    alone = {"cwd": "my café", "env": {"PYTHONPATH": str(tmp_path), "OPENAI_MODEL": ""}}
    done = python("agent.py", **alone)
    assert done.stdout == "answered: The spare key is under the blue flowerpot.\n"
    assert done.returncode == 0 and "replayed" in done.stderr
    assert python("-m", "pytest", **alone).returncode == 0


def test_nothing_is_overwritten(tmp_path):
    Path("taken").mkdir()
    Path("taken/agent.py").write_text("mine")
    done = ladder("new", "taken")
    assert done.returncode == 2 and "not empty" in done.stderr
    with pytest.raises(UsageError, match="is a file"):
        lay_out(Path("taken/agent.py"))
    assert [path.read_text() for path in Path("taken").iterdir()] == ["mine"]
    assert ladder("new", " ").returncode == 2


@pytest.mark.parametrize("name", ["what?", "a:b", "nul", "ends.", ".hidden", "a\nb", "x" * 300])
def test_a_bad_name(name):
    with pytest.raises(UsageError, match="will not do"):
        lay_out(Path(name))
    assert not any(Path().iterdir())


def test_an_empty_folder_will_do():
    assert Path("agent.py") in lay_out(Path("."))


def test_an_unrecorded_request_says_how_to_go_on(project):
    done = python("agent.py", "Where is the spare key")
    assert done.returncode == 1 and ".env" in done.stdout and "--record" in done.stdout
    Path("replies.jsonl").write_text("<<<<<<< merge")
    assert "damaged" in python("agent.py").stdout
    assert "Set OPENAI_MODEL" in python("agent.py", "--record").stdout


def test_its_recorder_writes_what_both_replays_read_and_no_key(project, model):
    Path("replies.jsonl").unlink()
    model.says(SEARCH, "On \x1b[2JTuesday.")
    live = python("agent.py", "--record", "Bins?")
    assert live.stdout == "answered: On ?[2JTuesday.\n" and len(model.requests) == 2
    assert KEY in model.headers[0]["Authorization"] and KEY not in Path("replies.jsonl").read_text()
    offline = {"OPENAI_BASE_URL": "", "OPENAI_API_KEY": ""}
    assert python("agent.py", "Bins?", env=offline).stdout == live.stdout
    replay = ["exec", "--replay", "--recording", "replies.jsonl", "--"]
    assert ladder(*replay, sys.executable, "agent.py", "Bins?").stdout == live.stdout
    assert len(model.requests) == 2


def test_its_tests_reach_no_provider_but_do_use_the_gateway(project, model):
    assert python("-m", "pytest", "tests/test_recorded.py").returncode == 0
    replay = ["exec", "--replay", "--recording", "replies.jsonl", "--"]
    done = ladder(*replay, sys.executable, "-m", "pytest")
    assert done.returncode == 0 and "No request came" not in done.stderr and model.requests == []


def test_the_loops_tests_outlive_the_sample_tools(project):
    Path("server.py").write_text("raise SystemExit")
    assert python("-m", "pytest", "tests/test_loop.py").returncode == 0
    done = python("agent.py")
    assert done.returncode == 1 and "python server.py" in done.stdout


def test_the_requirements_are_the_courses():
    pins = set((STARTER / "requirements.txt").read_text().split())
    course = set((ROOT / "requirements.txt").read_text().split())
    assert [pin.partition("==")[0] for pin in pins - course] == ["pytest"]


def test_the_solution_is_the_starter_with_other_tools():
    same = [
        "providers.py",
        "replay.py",
        "requirements.txt",
        "pytest.ini",
        ".env.example",
        ".gitignore",
    ]
    for name in [*same, "tests/conftest.py", "tests/test_loop.py"]:
        assert (KITCHEN / name).read_text() == (STARTER / name).read_text(), name
    words = re.compile(r'QUESTION = .*?"""\n', re.DOTALL)
    assert len({words.sub("", (each / "agent.py").read_text()) for each in (STARTER, KITCHEN)}) == 1


def test_the_solutions_readme_quotes_its_output():
    done = python(KITCHEN / "agent.py", env={"PYTHONDONTWRITEBYTECODE": "1"})
    assert done.stderr + done.stdout in (KITCHEN / "README.md").read_text()


def test_a_copy_of_the_course_has_the_projects_but_no_settings(tmp_path):
    lay_out(tmp_path / "projects" / "starter")
    (tmp_path / "projects/starter/.env").write_text(f"OPENAI_API_KEY={KEY}")
    names = {name.name for name in course_files(tmp_path)}
    assert {".env.example", ".gitignore", "replies.jsonl"} < names and ".env" not in names
