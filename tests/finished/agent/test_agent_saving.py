"""Saved conversations: resumed, shared by two programs, and left by one that was killed."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from agent_support import WHOLE, above_guidance, calls, roles, run_agent, served, tool
from support import ROOT, call, command, completion, ladder, native, wait_for

from ladder.errors import UsageError
from ladder.finished.context.history import History

LONG = "Keep the aisle swept.\n" * 900 + "The boiler code is 4417."
TALK = Path("talk.json")


@contextmanager
def running(*words):
    """An agent that stays open, and is killed at the end."""
    words = [sys.executable, "-m", "ladder", "agent", "--json", *map(str, words)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def questions(path=TALK):
    return [turn.question for turn in History.read(path).turns]


def test_a_second_program_cannot_write_a_file_that_is_in_use(model):
    server = served(tool("read"))
    run_agent(server, "One.", save=TALK)
    with running("Two.", "--chat", "--resume", TALK, "--server", server) as first:
        first.stdout.readline()
        for flags in ({"resume": TALK.absolute()}, {"save": TALK}, {"resume": TALK, "save": TALK}):
            with pytest.raises(UsageError, match="in use.*--save"):
                run_agent(server, "Lost?", **flags)
        chat = ladder("agent", "--chat", "--server", server, input=f"/save {TALK}\nLost?")
        assert "in use" in chat.stderr
        run_agent(server, "Beside.", resume=TALK, save=Path("beside.json"))
        first.communicate(b"Three.\n", timeout=60)
    assert questions() == ["One.", "Two.", "Three."]
    assert questions(Path("beside.json")) == ["One.", "Two.", "Beside."]


@pytest.mark.parametrize("protocol", ["native", "guided", "json"])
def test_an_unfinished_turn_is_on_record_and_resumes(model, monkeypatch, protocol):
    def as_if_killed(request):
        shutil.copy("whole.json", TALK)
        return '{"answer": "Too late."}'

    above_guidance(monkeypatch)
    wish, server = call if protocol == "json" else calls, served(tool("count", "11", "22", "33"))
    model.says(*(wish("count", item=item) for item in "abc"), as_if_killed)
    run_agent(server, "Count all.", save=Path("whole.json"), protocol=protocol)
    (turn,) = History.read(TALK).turns
    assert (turn.question, len(turn.calls), turn.ending) == ("Count all.", 3, "(interrupted)")
    model.says('{"answer": "66"}')
    run_agent(server, "And the sum?", resume=TALK, protocol=protocol)
    assert roles(model.requests[0]).replace("t", "u").endswith("uauauauau")
    assert "33" in model.requests[0]["messages"][-3]["content"]
    assert questions() == ["Count all.", "And the sum?"]


@pytest.mark.cold
def test_a_call_that_was_running_at_the_kill_is_on_record(model):
    wanted = [native("slow", '{"steps": 50}', id="c1"), native("unlock", "{}", id="c2")]
    model.says(completion(tool_calls=wanted))
    with running("Count.", "--save", TALK, "--server", command(WHOLE)):
        wait_for(Path("pid").exists)
    assert History.read(TALK).turns[0].calls == ["slow(steps=50)"]
    model.says("It may have.")
    run_agent(served(tool("read")), "Did it run?", resume=TALK)
    assert roles(model.requests[0]) == "suattau"
    assert "may have run" in model.requests[0]["messages"][3]["content"]


def test_a_save_that_fails_is_told_once_and_costs_no_answer(model):
    def spoil(request):
        TALK.unlink()
        TALK.mkdir()
        return calls("read")

    model.says(spoil, "Done.")
    report = run_agent(served(tool("read")), save=TALK)
    assert report["answer"] == "Done." and report["notices"].count("was not saved") == 1


@pytest.mark.parametrize("protocol", ["native", "react"])
def test_a_conversation_is_saved_and_resumed(model, tmp_path, protocol):
    server, path = served(tool("read", LONG)), tmp_path / "talk.json"
    model.says(calls("read"), completion("It is long."))
    run_agent(server, "Read the rules.", save=path)
    again = calls("read_result", result="r1", search="boiler")
    model.says(*([again, "4417"] if protocol == "native" else ["Final Answer: 4417"]))
    run_agent(server, "And the code?", resume=path, protocol=protocol)
    assert "It is long." in json.dumps(model.requests[0])
    assert protocol != "native" or "4417" in model.last_told()
    assert History.read(path).turns[-1].ending == "4417"
    with pytest.raises(UsageError, match="exists"):
        run_agent(server, save=path)


def test_format_1_opens(model, tmp_path):
    stored = (ROOT / "tests/formats/conversation-format-1.json").read_bytes()
    (path := tmp_path / "talk.json").write_bytes(stored)
    model.says(calls("read_result", result="r1", search="gate"), "Done.")
    run_agent(served(tool("read")), resume=path)
    assert "locker is 7781" in json.dumps(model.requests[0]) and "19:40" in model.last_told()
    before, after = json.loads(stored), json.loads(path.read_bytes())
    assert after.keys() == before.keys() and after["turns"][0] == before["turns"][0]


def test_a_guided_conversation_of_format_1_resumes_whole(model, monkeypatch):
    """Format 1's own program wrote the first sample, from scripted replies."""
    shutil.copy(ROOT / "tests/formats/conversation-format-1-guided.json", TALK)
    assert History.read(TALK) == History.read(ROOT / "tests/formats/conversation-format-2.json")
    above_guidance(monkeypatch)
    model.says(calls("read_result", result="r1", search="gate"), "At 19:40.")
    report = run_agent(served(tool("read")), "And the gate?", resume=TALK, protocol="guided")
    assert not report["notices"] and "19:40" in model.last_told()
    assert roles(model.requests[0]) == "s" + "uatata" + "uatatauata" + "uata" + "uata" + "u"
    sent = model.requests[0]["messages"]
    assert [message.get("content") for message in sent[1:7]] == [
        "Where is B-4?",
        None,
        '{"name": "Heron", "harbour": "H-2"}',
        None,
        '{"town": "Oban"}',
        "B-4 is in Oban.",
    ]
    made = [wanted for message in sent for wanted in message.get("tool_calls", [])]
    names = ["get_boat", "get_harbour", "tide", "tide", "log", "rules", "scrap"]
    assert [wanted["function"]["name"] for wanted in made] == names
    assert [c["id"] for c in made] == [m["tool_call_id"] for m in sent if m["role"] == "tool"]
    assert "not approved" in sent[-2]["content"] and len(questions()) == 5


def test_a_conversation_in_a_protocol_that_we_lack_resumes_as_summaries(model):
    """The sample is scripted."""
    shutil.copy(ROOT / "tests/formats/conversation-format-1-plan.json", TALK)
    model.says("84")
    report = run_agent(served(tool("read")), "Double that.", resume=TALK)
    assert "multiply(a=6, b=7). You: 42" in model.last_told() and "used plan" in report["notices"]
    assert History.read(TALK).protocol == "native"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"format": 1}', "not a conv"),
        ('{"format": 1, "turns": [{"question": "", "messages": [{"role": "user"}]}]}', "damaged"),
        ('{"format": 3}', "later"),
    ],
)
def test_a_file_that_is_no_conversation(tmp_path, text, cause):
    (path := tmp_path / "talk.json").write_text(text)
    with pytest.raises(UsageError, match=cause):
        History.read(path)
