"""Recording and replay. Scripted replies are recorded only in a throwaway copy of the course."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import (
    KEY,
    ROOT,
    call,
    completion,
    copy_course,
    error,
    ladder,
    posix_only,
    python,
    result,
    script,
)

from ladder.errors import LadderError
from ladder.model.recordings import SHIPPED_MODELS, Recording

SUM = json.dumps({"tool": "calculator", "operation": "add", "a": 40, "b": 2})


@pytest.fixture
def course(tmp_path):
    return copy_course(tmp_path, "recordings", "lab_notes")


def test_a_near_match_is_never_replayed():
    report = result(script("06c", "Where is truck 12", "--json"))
    assert (report["status"], report["calls"], report["source"]) == ("error", [], "replay")
    assert "  Where is truck 12?\n" in report["answer"] and "ladder setup" in report["answer"]


def test_record_then_replay_with_no_settings(course, model):
    model.says(completion(SUM, reasoning=f"Your key is {KEY}"))
    lesson = course / "demos/01b_tool_json.py"
    assert result(python(lesson, "the answer", "--record", "--json"))["source"] == "live"
    unset = {"OPENAI_BASE_URL": "", "OPENAI_API_KEY": "", "OPENAI_MODEL": ""}
    report = result(python(lesson, "the answer", "--json", env=unset))
    assert (report["answer"], report["source"], len(model.requests)) == (42, "replay", 1)
    assert KEY not in (course / "recordings/scripted/01b_tool_json.jsonl").read_text()


def test_a_changed_prompt_fails_and_is_listed(course):
    lesson = course / "demos/01b_tool_json.py"
    lesson.write_text(lesson.read_text("utf-8").replace("Turn the", "Change the"), "utf-8")
    (course / "recordings" / SHIPPED_MODELS[0] / "99_gone.jsonl").write_text('{"format":1}\n')
    assert "differs from the recording" in result(python(lesson, "--json"))["answer"]
    done = ladder("record", "01b", "--check")
    assert done.returncode == 1
    assert all(words in done.stdout for words in ("stale   What is 5", "unused  What", "99_gone"))


def test_tools_really_run_in_replay_and_crlf_makes_no_difference(course):
    for path in course.rglob("*"):
        if path.suffix in (".py", ".txt", ".md", ".jsonl"):
            path.write_bytes(
                path.read_bytes().replace(b"\n", b"\r\n").replace(b"an outage", b"a fire")
            )
    assert "a fire" in result(python(course / "demos/06c_mcp_llm_client.py", "--json"))["answer"]
    assert result(python(course / "demos/05a_rag_keyword.py", "--json"))["status"] == "answered"


def test_two_recordings_at_once_are_both_kept(course, model):
    both = threading.Barrier(2, timeout=120)  # Each has read the file before either writes it.
    model.says(lambda _: (both.wait(), SUM)[1])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda q: python(course / "demos/01b_tool_json.py", q, "--record"), "ab"))
    assert sorted(Recording(course / "recordings/scripted/01b_tool_json.jsonl").questions) == [
        "a",
        "b",
    ]


@posix_only
@pytest.mark.cold
def test_ctrl_c_while_recording_again_leaves_the_good_recording(course, model):
    words = [course / "demos/02a_validate_and_repair.py", "--record"]
    model.says(SUM)
    python(*words)
    before = Recording(path := course / "recordings/scripted/02a_validate_and_repair.jsonl")
    model.says(
        "another reply", lambda request: os.kill(again.pid, signal.SIGINT) or model.hang(request)
    )
    again = subprocess.Popen([sys.executable, *words], stdout=subprocess.DEVNULL)
    assert again.wait(120) == 130 and Recording(path).exchanges == before.exchanges
    assert "another reply" in path.read_text()


def test_lessons_do_not_break_each_other_and_a_miss_names_its_cause(course):
    server = course / "demos/06a_mcp_server.py"
    server.write_text(server.read_text("utf-8").replace("count_words", "tally"), "utf-8")
    (course / "demo_files/images/mine.png").touch()
    for name in ("06d_mcp_any_server", "03_filesystem"):
        assert result(python(course / f"demos/{name}.py", "--json"))["status"] == "answered"
    (course / "demo_files/mine.txt").touch()
    assert "\n+ mine.txt\n" in result(python(course / "demos/03_filesystem.py", "--json"))["answer"]


def test_a_failed_remake_keeps_the_old_recording(course, model):
    model.says(call("read_file", filename="supplier_notes.txt"))
    assert "No recording is stale or unused" in ladder("record", "03").stdout
    before = Recording(path := course / "recordings/scripted/03_filesystem.jsonl").exchanges
    model.says("Which file?", error(401, "no"))
    assert ladder("record", "03").returncode == 1 and Recording(path).exchanges == before


def test_a_remake_keeps_the_users_own_questions_until_told_to_prune(course, model):
    model.says(SUM)
    python(course / "demos/01b_tool_json.py", "my own question", "--record")
    assert "unused  my own question" in ladder("record", "01b").stdout
    path = course / "recordings/scripted/01b_tool_json.jsonl"
    assert len(Recording(path).questions) == 4
    assert "deleted my own question" in ladder("record", "01b", "--prune").stdout
    assert len(Recording(path).questions) == 3 and len(model.requests) == 4


@pytest.mark.parametrize(("text", "cause"), [('{"format":3}', "Upgrade"), ("{", "damaged")])
def test_an_unreadable_recording_is_refused(tmp_path, text, cause):
    (tmp_path / "r.jsonl").write_text(text)
    with pytest.raises(LadderError, match=cause):
        Recording(tmp_path / "r.jsonl")


def test_format_1_opens():
    (exchange,) = Recording(ROOT / "tests/formats/recording-format-1.jsonl").exchanges.values()
    assert (
        Recording(ROOT / "tests/formats/recording-format-1.jsonl").find(exchange.request)
        == exchange
    )


def test_format_2_opens():
    recording = Recording(ROOT / "tests/formats/recording-format-2.jsonl")
    first, second, *_ = requests = list(recording.requests())
    assert second["messages"][:1] == first["messages"] and recording.rows[1].edit
    assert [recording.find(request) for request in requests] == recording.rows
    assert [(row.failed, bool(row.unfinished)) for row in recording.rows[2:]] == [
        (True, False),
        (False, True),
    ]


def test_format_2_opens_with_what_a_guided_model_was_sent():
    recording = Recording(ROOT / "tests/formats/recording-format-2-inner.jsonl")
    inner = [each for row in recording.rows for each in recording.restored(row).inner]
    assert any(each.edit for row in recording.rows for each in row.inner)
    assert all(each.request["messages"] and each.response["choices"] for each in inner)


def test_shipped_recordings_say_where_they_came_from():
    paths = [path for name in SHIPPED_MODELS for path in ROOT.glob(f"recordings/{name}/*.jsonl")]
    assert len(paths) > 20
    for path in paths:
        for item in Recording(path).exchanges.values():
            assert item.model == item.response["model"] == path.parent.name
            assert item.engine.startswith(("Ollama", "llama.cpp", "OpenVINO")) and re.fullmatch(
                r"[\d-]{10}", item.date
            )


def test_the_changelogs_ported_script_runs(course, model):
    _, ported = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "CHANGELOG.md").read_text("utf-8"))
    (mine := course / "demos/20_mine.py").write_text(ported)
    model.says("Hi")
    assert result(python(mine, "--json"))["answer"] == "Hi"
