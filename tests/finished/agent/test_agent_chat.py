"""The chat, through a pipe and in a real terminal, on scripted replies."""

import json
import re
import signal
from pathlib import Path

import psutil
import pytest
from agent_support import WHOLE, calls, roles, terminal
from support import command, ladder, posix_only, wait_for


def stream(*pieces):
    choices = [{"delta": {"content": piece}} for piece in pieces]
    chunks = [{"choices": [one]} for one in [*choices, {"delta": {}, "finish_reason": "stop"}]]
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)
    return 200, body, {"Content-Type": "text/event-stream"}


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
@pytest.mark.parametrize("during", ["1 of 900", "(?s)counted.*You>"])
@pytest.mark.cold
def test_a_hang_up_ends_the_chat_and_its_server(model, during):
    model.says(calls("slow", steps=900 if "900" in during else 1), "Done.")
    with terminal("agent", "Go.", "--chat", "--server", command(WHOLE)) as screen:
        screen.shows(during)
        screen.process.send_signal(signal.SIGHUP)
        assert screen.process.wait(60) == 130
    assert not psutil.pid_exists(int(Path("pid").read_text()))
