"""The chat, through a pipe and in a real terminal, on scripted replies."""

import json
import re
import signal
from pathlib import Path

import psutil
import pytest
from agent_support import WHOLE, calls, roles, served, terminal, tool
from support import command, ladder, posix_only, wait_for

WIPE = tool("wipe", "gone", annotations={"destructiveHint": True})


def stream(*pieces):
    choices = [{"delta": {"content": piece}} for piece in pieces]
    chunks = [{"choices": [one]} for one in [*choices, {"delta": {}, "finish_reason": "stop"}]]
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return 200, body, {"Content-Type": "text/event-stream"}


def test_the_chat_goes_on_after_a_no_and_always_is_remembered(model):
    model.says(*(calls("wipe", bay=n) for n in range(4)), "Wiped.")
    typed = "Wipe.\nn\nWipe them.\ny\nalways\nexit\n"
    done = ladder("agent", "--chat", "--json", "--server", served(WIPE), input=typed)
    turns = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(t["status"], len(t["calls"])) for t in turns] == [("declined", 0), ("answered", 3)]
    assert roles(model.requests[1]) == "suatau" and done.stderr.count("Run it?") == 3


def test_commands(model):
    model.says("Fine.")
    lines = ["/tools", "/resources", "/prompts", "/dance", "/resources depot://hours", "When?"]
    lines += ['/prompts audit place="bay 4"', "/save talk.json", "/etc/hosts is what?", "/exit"]
    done = ladder("agent", "--chat", "--server", command(WHOLE), input="\n".join(lines))
    for words in ("unlock", "depot://bays/{number}", "audit place=...", "no command /dance"):
        assert words in done.stderr
    assert [request["messages"][-1]["content"] for request in model.requests] == [
        "When?\n\n[depot://hours]\nThe gate shuts at 19:40.",
        "Audit bay 4 now.",
        "/etc/hosts is what?",
    ]
    assert len(json.loads(Path("talk.json").read_text())["turns"]) == 3


@posix_only
def test_streaming_history_elicitation_and_ctrl_c(model):
    replies = [stream("Hello ", "there\x1b[2J."), calls("slow", steps=900), model.hang]
    model.says(*replies, calls("order"), "Ordered.")
    with terminal("agent", "--chat", "--server", command(WHOLE)) as screen:
        screen.types("Hi\r")
        screen.shows(re.escape(r"Hello there\x1b[2J."))
        screen.types("\x1b[A")
        screen.types(" again\r", after="Hi")
        screen.types("\x03", after="1 of 900")
        wait_for(Path("cancelled").exists)
        screen.types("Think\r", after="(?s)Interrupted.*You>")
        wait_for(lambda: len(model.requests) == 3)
        screen.types("\x03", after="")
        screen.types("Order\r", after="(?s)Interrupted.*You>")
        screen.types("0\n", after="Crates")
        screen.types("3\n", after="(?s)minimum.*Crates")
        screen.types("y\n", after="Rush")
        screen.types("\x04", after="(?s)3 crates, rush True.*Ordered.*You>")
        assert screen.process.wait(60) == 0 and screen.text.count("Hello there") == 1
    assert model.requests[0]["stream"] and roles(model.requests[-1]) == "suauatauat"
    assert model.requests[1]["messages"][-1]["content"] == "Hi again"


@posix_only
def test_an_unmarked_tool_is_asked_about_once_at_a_terminal(model):
    model.says(calls("move", bay=1), calls("move", bay=2), "All moved.")
    server = served(tool("move", "moved", annotations=None))
    with terminal("agent", "Go.", "--server", server) as screen:
        screen.types("y\n", after="Let it run")
        screen.shows("Answer.*All moved")
        assert screen.text.count("Let it run") == 1


@posix_only
@pytest.mark.parametrize("during", ["1 of 900", "(?s)counted.*You>"])
@pytest.mark.cold
def test_a_hang_up_ends_the_chat_and_its_server(model, during):
    model.says(calls("slow", steps=900 if "900" in during else 1), "Done.")
    with terminal("agent", "Go.", "--chat", "--server", command(WHOLE)) as screen:
        screen.shows(during)
        screen.process.send_signal(signal.SIGHUP)
        assert screen.process.wait(60) == 130
    assert not psutil.pid_exists(int(Path("pid").read_text()))
