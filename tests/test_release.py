"""The first release's scripts, unchanged in tests/release, still run and still replay."""

import ast
import importlib
import json
import shutil

import pytest
from agent_support import served, tool
from support import ROOT, copy_course, ladder, python, result

from ladder.course.catalog import find_lesson
from ladder.course.notebook import Notebook
from ladder.course.recorder import run_quietly
from ladder.model.access import replay_model
from ladder.model.recordings import Recording
from ladder.run import Run
from ladder.text import as_text

RELEASE = ROOT / "tests/release/demos"
SMALL = ["smollm2-1.7b-instruct", "smollm2-360m-instruct"]
ANSWERS = {
    "01a": "66",
    "01b": "66",
    "02a": "66",
    "02b": "66",
    "03": "Truck 12 is delayed",
    "04a": '"few-shot": 3',
    "04b": '"verdict": "met"',
    "05a": "flooding",
    "05b": "flooding",
    "05c": "Thursday",
    "06a": "4",
    "06b": "outage",
    "06c": "outage",
    "06d": "3",
    "07": "16",
    "08": "boat",
    "09a": "Obtain building permit",
    "09b": "simulated",
    "10": "420",
}


@pytest.mark.parametrize(("number", "answer"), ANSWERS.items())
def test_a_released_script_replays(number, answer, tmp_path):
    copy_course(tmp_path, "recordings")
    shutil.copytree(RELEASE, tmp_path / "demos", dirs_exist_ok=True)  # Its servers too.
    path = tmp_path / "demos" / find_lesson(number).path.name
    report = result(python(path, "--json", *(["--mode", "bm25"] if number == "05b" else [])))
    assert report["status"] == "answered" and answer in as_text(report["answer"])


def test_every_name_that_they_import_is_there():
    trees = (ast.parse(path.read_bytes()) for path in RELEASE.glob("*.py"))
    imports = [n for tree in trees for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)]
    names = {(n.module, a.name) for n in imports for a in n.names if n.module.startswith("ladder")}
    assert len(names) > 80
    assert [(m, name) for m, name in names if not hasattr(importlib.import_module(m), name)] == []
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("ladder.tools.no_such_module")


def test_a_learners_own_recording_replays_with_the_script_that_made_it(tmp_path, monkeypatch):
    copy_course(tmp_path, "recordings")
    shutil.copy(RELEASE / "06c_mcp_llm_client.py", mine := tmp_path / "demos/20_mine.py")
    made = ROOT / "recordings/earlier" / SMALL[1] / "06c_mcp_llm_client.jsonl"
    shutil.copy(made, tmp_path / "recordings" / SMALL[1] / "20_mine.jsonl")
    assert "flooding" in result(python(mine, "Where is truck 12?", "--json"))["answer"]


def test_the_released_agents_own_recording_replays(tmp_path):
    """The first release wrote this file, from scripted replies, in its native protocol."""
    (folder := copy_course(tmp_path) / "recordings/scripted").mkdir(parents=True)
    shutil.copy(ROOT / "tests/data/scripted-native-recording.jsonl", folder / "agent.jsonl")
    flags = ["--server", served(tool("read", "x" * 7000)), "--replay", "--json"]
    done = ladder("agent", "Read bay 2.", *flags, env={"LADDER_COURSE": str(tmp_path)})
    assert result(done)["answer"] == "It is long."


def test_a_released_evaluation_in_the_native_protocol_replays():
    """Such a recording holds no requests. These replies are prose, a bad call, and nothing."""
    recording = Recording(ROOT / "tests/data/compact-native-recording.jsonl")
    for question in recording.questions:
        run = Run(replay_model(recording, question))
        run_quietly(find_lesson("10"), run, question, {"protocol": "native", "max_steps": 5})
    assert len(recording.questions) == 3 and recording.used == set(recording.exchanges)


def test_a_released_notebook_cell_still_gets_its_run():
    run = Notebook("01b").start("What is 5 plus 3?")
    names = {}
    exec((RELEASE / "01b_tool_json.py").read_text("utf-8"), names)
    reply = names["propose"](run, "What is 5 plus 3?").choices[0].message.content
    assert json.loads(reply)["operation"] == "add"


@pytest.mark.parametrize("name", SMALL)
def test_every_question_that_replayed_is_still_recorded(name):
    earlier = sorted((ROOT / "recordings/earlier" / name).glob("*.jsonl"))
    assert len(earlier) == 15
    for path in earlier:
        assert set(Recording(path).questions) <= set(Recording.of(name, path.stem).questions)
