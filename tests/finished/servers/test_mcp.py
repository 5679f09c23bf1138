"""Servers that are missing, crash, hang or are awkward."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
from agent_support import programs_here, served, tool
from support import (
    AWKWARD,
    ROOT,
    ask,
    call,
    command,
    copy_course,
    ladder,
    posix_only,
    python,
    result,
    script,
    serving,
    wait_for,
)

from ladder.errors import LadderError
from ladder.finished.servers.addresses import HttpServer, parse_server
from ladder.finished.servers.toolbox import open_tools


def agent(*arguments, **options):
    return ladder("agent", "Do it.", "--protocol", "json", "--json", *arguments, **options)


@pytest.mark.parametrize(
    ("server", "words"),
    [
        ("no-such-program --key sk-secret", "`no-such-program` could not be started"),
        (command(AWKWARD, "die"), "no licence file"),
        (command(AWKWARD, "mute"), "timed out(.|\n)*stalling on purpose"),
    ],
)
def test_a_server_that_does_not_start(monkeypatch, server, words):
    monkeypatch.setenv("LADDER_MCP_TIMEOUT", "2")
    with pytest.raises(LadderError, match=words), open_tools([parse_server(server)]):
        pass


def test_a_url_with_no_server(dead_url):
    with pytest.raises(LadderError, match="Check that it is running"):
        ask("07", server=f"{dead_url}/mcp")


@pytest.mark.parametrize(
    ("lesson", "server"),
    [
        ("06a_mcp_protocol", "06a_mcp_server"),
        ("06c_mcp_llm_client", "06c_mcp_llm_server"),
        ("07_react_agent", "07_react_server"),
    ],
)
def test_a_lesson_whose_server_is_broken_or_missing(tmp_path, lesson, server):
    demos = copy_course(tmp_path, "recordings") / "demos"
    (demos / f"{server}.py").write_text("import no_such_module")
    assert "no_such_module" in result(python(demos / f"{lesson}.py", "--json"))["answer"]
    (demos / f"{server}.py").unlink()
    assert "No such file" in result(python(demos / f"{lesson}.py", "--json"))["answer"]


@pytest.mark.parametrize("program", [["agent", "--protocol", "json"], ["run", "06d"]])
@pytest.mark.parametrize(("name", "words"), [("crash", "disk is on fire"), ("hang", "stalling")])
def test_a_failure_during_a_call_names_the_right_server(model, program, name, words):
    model.says(call(name))
    servers = [
        "--server",
        command(AWKWARD, "a"),
        "--server",
        served(tool("other")),
    ]
    done = ladder(*program, "Do it.", "--json", *servers, env={"LADDER_MCP_TIMEOUT": "3"})
    assert result(done)["status"] == "error"
    named = "awkward.py" if program[0] == "agent" else f"The server with '{name}'"
    assert named in result(done)["answer"] and words in result(done)["answer"]


@contextmanager
def killed_at_the_end(words, **options):
    """Popen would wait for the process, so a hang would stop the tests instead of failing one."""
    with subprocess.Popen(words, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@posix_only
def test_an_interrupt_inside_the_event_loop_lets_its_code_finish():
    program = """
import asyncio, signal
from ladder.course.interrupts import listen, run_async
def callback():
    signal.raise_signal(signal.SIGINT)
    print("finished")
async def lesson():
    asyncio.get_running_loop().call_soon(callback)
    await asyncio.sleep(50)
listen()
try:
    run_async(lesson())
except KeyboardInterrupt:
    print("interrupted")
"""
    printed = subprocess.check_output([sys.executable, "-c", program], timeout=100)
    assert printed.split() == [b"finished", b"interrupted"]


@posix_only
@pytest.mark.parametrize(
    ("program", "sent", "mode"),
    [
        pytest.param(
            ["agent", "--protocol", "json"], signal.SIGINT, "mute", marks=pytest.mark.cold
        ),
        (["agent", "--protocol", "json"], signal.SIGTERM, "fine"),
        (["run", "06d"], signal.SIGTERM, "mute"),
        (["run", "06d"], signal.SIGINT, "fine"),
    ],
)
def test_no_child_outlives_an_interrupt(model, tmp_path, program, sent, mode):
    model.says(call("hang"))
    pid = tmp_path / "pid"
    words = [
        sys.executable,
        "-m",
        "ladder",
        *program,
        "Go.",
        "--server",
        command(AWKWARD, mode, pid),
    ]
    env = os.environ | {"LADDER_MCP_TIMEOUT": "100"}
    with killed_at_the_end(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=env
    ) as process:
        wait_for(pid.exists)
        process.send_signal(sent)
        assert process.communicate(timeout=60)[1].split() == [b"Error", b"Interrupted."]
    assert process.returncode == 130
    wait_for(lambda: not programs_here(), seconds=5)


@posix_only
@pytest.mark.parametrize("lesson", ["06c", "07", "10"])
def test_no_child_outlives_an_interrupt_while_the_model_thinks(model, lesson):
    model.says(model.hang)
    words = [sys.executable, "-m", "ladder", "run", lesson, "--json"]
    with killed_at_the_end(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: model.requests)
        assert any("_server.py" in " ".join(p.cmdline()) for p in programs_here())
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate(timeout=50)[0])["answer"] == "Interrupted."
    wait_for(lambda: not programs_here(), seconds=5)


@posix_only
@pytest.mark.parametrize("lesson", ["06a", pytest.param("06c", marks=pytest.mark.cold), "07", "10"])
def test_a_reader_that_leaves_is_not_blamed_on_the_server(lesson):
    words = [sys.executable, "-m", "ladder", "run", lesson]
    with killed_at_the_end(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        next(line for line in process.stdout if line.startswith(b"Question"))
        process.stdout.close()  # As `| head -2` does.
        assert process.communicate(timeout=60)[1] == b""


def test_pages_twins_nesting_and_config(model, tmp_path):
    entries = {n: {"command": "python", "args": [str(AWKWARD), n]} for n in ("east", "noisy")}
    (tmp_path / "c.json").write_text(json.dumps({"mcpServers": entries}), encoding="utf-16")
    shipping = call("noisy__ship", to={"city": 101, "floor": "3"}, rush=None)
    model.says(call("east__whoami"), shipping, '{"answer": "7"}')
    done = agent("--config", tmp_path / "c.json")
    assert [made["result"] for made in result(done)["calls"]] == [
        "east\n{}",
        'noisy\n{"to": {"city": "101", "floor": 3}}',
    ]
    assert result(done)["answer"] == 7
    assert "east__hang" in model.requests[0]["messages"][0]["content"]  # From the third page.


def test_the_lesson_keeps_twins_apart_too(model):
    model.says(call("server2__whoami"))
    assert ask("06d", server=[command(AWKWARD, n) for n in ("a", "b")])["answer"] == "b\n{}"


def test_two_clients_share_the_http_server(model):
    def echo(request):  # Doubles the number in the question, then reports what it observed.
        label, _, number = request["messages"][-1]["content"].partition(": ")
        action = f'Action: add\nAction Input: {{"a": {number}, "b": {number}}}'
        return action if label == "Question" else f"Final Answer: {number}"

    model.says(echo)
    with serving(ROOT / "demos/07_react_server.py", "--port", "0") as server:
        url = f"{server.url}/mcp"
        with ThreadPoolExecutor(2) as pool:
            runs = list(pool.map(lambda n: script("07", n, "--server", url, "--json"), [1, 2]))
        assert [(r["answer"], len(r["calls"])) for r in map(result, runs)] == [(2, 1), (4, 1)]
        assert httpx2.post(url, json={}, headers={"Origin": "http://a.example"}).status_code == 403

        with pytest.raises(LadderError, match="127.0.0.1"), open_tools([HttpServer(url)]) as tools:
            server.kill()
            server.wait()
            tools[0].function(a=1, b=2)
