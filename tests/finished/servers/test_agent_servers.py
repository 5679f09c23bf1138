"""The rest of MCP: content, resources, prompts, progress, roots, SSE and OAuth."""

import base64
import json
import os
import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import anyio
import pytest
from agent_support import WHOLE, calls, run_agent, served, tool
from mcp.types import CallToolResult
from support import AWKWARD, ROOT, command, ladder, posix_only, serving

from ladder.errors import LadderError
from ladder.finished.servers.addresses import HttpServer, python_server
from ladder.finished.servers.content import read_result
from ladder.finished.servers.link import Host
from ladder.finished.servers.login import oauth
from ladder.finished.servers.toolbox import open_toolbox, open_tools

PIXELS = base64.b64encode(b"\x89PNG scripted").decode()
IMAGE = {"type": "image", "mimeType": "image/png", "data": PIXELS}


def text(words):
    return {"type": "text", "text": words}


def read(*content, **fields):
    return read_result(CallToolResult.model_validate({"content": content} | fields))


def test_no_content_of_a_result_is_lost(model):
    blob = base64.b64encode(b"bay,crates\n4,731").decode()
    content = [
        text("Fetched."),
        {"type": "resource", "resource": {"uri": "depot://gate", "text": "Shuts at 19:40."}},
        {"type": "resource", "resource": {"uri": "d://s", "mimeType": "text/csv", "blob": blob}},
        {"type": "resource_link", "uri": "depot://map", "name": "map", "description": "All bays"},
        IMAGE,
        {"type": "audio", "mimeType": "audio/x-scripted", "data": PIXELS},
    ]
    structured = {"total": 88, "picture": PIXELS}
    model.says(calls("fetch"), "Done.")
    report = run_agent(served(tool("fetch", {"content": content, "structuredContent": structured})))
    told = model.last_told()
    for part in ("Fetched.", "19:40", "4,731", "depot://map", "All bays", "88", ".png", ".bin"):
        assert part in told
    assert PIXELS not in told + json.dumps(report["calls"])
    assert report["calls"][0]["result"]["total"] == 88 and report["calls"][0]["text"] == told
    assert next(Path("ladder_output").glob("*.png")).read_bytes() == b"\x89PNG scripted"


@pytest.mark.parametrize(
    ("given", "told"),
    [
        ({"content": [{"type": "video", "url": "d://v"}, text("Kept.")]}, "d://v.*\nKept."),
        ({"content": [{"type": "image", "data": PIXELS}]}, "13 bytes, saved"),
        ({"content": [IMAGE | {"data": PIXELS.rstrip("=")}]}, "13 bytes, saved"),
        ({"content": [IMAGE | {"data": f"data:image/png;base64,{PIXELS}"}]}, "13 bytes, saved"),
        ({"content": "Kept."}, "Kept."),
        ({"structuredContent": {"total": 88}}, "88"),
        ({"toolResult": {"total": 88}}, "88"),
        ({"content": [text("")], "structuredContent": {"content": ""}}, "returned nothing"),
        ({"content": [text("at line 1\n" * 300 + "Disk full.")], "isError": True}, "Disk full."),
    ],
)
def test_a_result_with_a_slip_reaches_the_model(model, given, told):
    model.says(calls("fetch"), "Done.")
    run_agent(served(tool("fetch", given)))
    assert re.search(told, model.last_told())


def test_a_misspelt_allow_is_named(model):
    model.says("Done.")
    assert "--allow names fech" in run_agent(served(tool("fetch")), allow=["fech"])["notices"]


def test_what_the_blocks_only_repeat_is_shown_once():
    assert read(text('{\n "a": 1\n}'), structuredContent={"a": 1}).text == '{"a": 1}'
    assert read(text("1"), text("2"), structuredContent={"result": [1, 2]}).text == "[1, 2]"
    assert read(text("a\nb"), structuredContent={"content": "a\nb"}).text == "a\nb"
    assert read(text("2 were skipped"), structuredContent={"result": 5}).text == "5\n2 were skipped"


def test_an_image_that_cannot_be_saved_is_still_named():
    Path("ladder_output").touch()
    assert "image/png, 13 bytes, not saved" in read(IMAGE).text


def test_resources_instructions_roots_and_a_changed_list(model, tmp_path):
    steps = [
        calls("list_resources"),
        calls("read_resource", uri="depot://bays/4"),
        calls("folders"),
    ]
    model.says(*steps, calls("unlock"), calls("vault"), "Done.")
    report = run_agent(command(WHOLE), root=[tmp_path])
    listing, *others = (made["result"] for made in report["calls"])
    assert [item["uri"] for item in listing] == ["depot://hours", "depot://bays/{number}"]
    assert others == ["Bay 4 is empty.", tmp_path.as_uri(), "unlocked", "opened"]
    assert "+vault" in report["notices"]
    assert "Bays are numbered." in model.requests[0]["messages"][0]["content"]


def test_progress_is_shown_and_nobody_answers_for_the_user(model):
    model.says(calls("slow", steps=2), calls("order"), "Done.")
    report = run_agent(command(WHOLE))
    assert report["calls"][0]["result"] == "counted" and "error" in report["calls"][1]
    assert "1 of 2 counting" in [e.text for e in report["run"].events if e.kind == "progress"]
    assert "How many crates?" in report["notices"]


def test_progress_keeps_a_slow_call_alive():
    with open_toolbox([("", python_server(WHOLE))], Host()) as toolbox:
        toolbox.links[0].seconds = 1.5  # Only now, so that a slow start does not matter.
        (slow,) = (listed for listed in toolbox.tools() if listed.name == "slow")
        assert slow.function(steps=10).value == "counted"  # It takes two seconds.


def test_a_call_that_kills_its_server_is_listed_and_the_chat_goes_on(model):
    model.says(calls("crash"), calls("whoami"), "Back.")
    done = ladder("agent", "--chat", "--json", "--server", command(AWKWARD, "a"), input="Go\nGo\n")
    first, second = map(json.loads, done.stdout.splitlines())
    assert first["status"] == "error" and "disk is on fire" in first["calls"][0]["error"]
    assert second["answer"] == "Back." and "afresh" in done.stderr


def test_proxies_reach_a_server_and_the_rest_of_the_shell_does_not(model, monkeypatch, dead_url):
    proxies = {"HTTPS_PROXY": dead_url, "NO_PROXY": "127.0.0.1"}
    for name, value in (proxies | {"DEPOT_SECRET": "x"}).items():
        monkeypatch.setenv(name, value)
    model.says(calls("ping"), "Done.")
    env = run_agent(served(tool("ping")))["calls"][0]["result"]["env"]
    assert env.items() >= proxies.items() and "DEPOT_SECRET" not in env


@pytest.mark.parametrize("declared", [True, False])
def test_an_sse_server(declared):
    with (
        serving(WHOLE, "sse") as server,
        open_tools([HttpServer(f"{server.url}/sse", sse=declared)]) as tools,
    ):
        assert {t.name: t for t in tools}["slow"].function(steps=0) == "counted"


@posix_only
def test_oauth_once_and_then_from_stored_tokens(tmp_path):
    browser = tmp_path / "browser"
    visit = "import httpx2, sys\nhttpx2.get(sys.argv[1], follow_redirects=True, trust_env=False)"
    browser.write_text(f"#!{sys.executable}\n{visit}")
    browser.chmod(0o700)
    with serving(WHOLE, "oauth") as server:
        words = ["tools", "slow", "steps=0", "--server", f"{server.url}/mcp"]
        refused = ladder(*words)
        assert refused.returncode == 1 and "401" in refused.stderr and "--login" in refused.stderr
        assert ladder(*words, "--login", env={"BROWSER": str(browser)}).stdout == "counted\n"
        assert ladder(*words).stdout == "counted\n"
        stored = [path for path in Path(os.environ["LADDER_DATA"]).rglob("*") if path.is_file()]
        assert stored and not any(path.stat().st_mode & 0o077 for path in stored)
        assert ladder(*words, "--logout").returncode == 0 and "401" in ladder(*words).stderr

        wrong = HttpServer(f"{server.url}/mcp", {"Authorization": "Bearer wrong"})
        with pytest.raises(LadderError, match="HTTP 401.*Bearer"), open_tools([wrong]):
            pass


def test_a_login_of_format_1_opens():
    """The address only names the stored entry. Nothing connects to it."""
    (folder := Path(os.environ["LADDER_DATA"], "logins-1")).mkdir(mode=0o700)
    with closing(sqlite3.connect(folder / "oauth.sqlite3")) as store:
        store.executescript((ROOT / "tests/formats/login-format-1.sql").read_text("utf-8"))
    login = oauth(HttpServer("http://127.0.0.1:44481/mcp"))
    assert anyio.run(login.get_tokens).access_token.startswith("4ca3e6dd")


@pytest.mark.parametrize(
    ("words", "status", "shown"),
    [
        ([], 0, "slow(steps: integer)"),
        (["slow", '{"steps": 1}'], 0, "0 of 1 counting"),
        (["slow", "steps=many"], 2, "must be of type integer"),
        (["slow", "many"], 2, "name=value"),
        (["fast"], 2, "no tool named"),
        (["--resources"], 0, "depot://hours  Opening hours."),
        (["--resources", "depot://hours"], 0, "19:40"),
        (["--resources", "depot://none"], 1, "No server gave"),
        (["--prompts", "audit", "place=bay 4"], 0, "Audit bay 4 now."),
        (["--prompts", "audit"], 2, "takes: place=..."),
    ],
)
def test_ladder_tools(words, status, shown):
    done = ladder("tools", *words, "--server", command(WHOLE))
    assert done.returncode == status and shown in done.stdout + done.stderr
