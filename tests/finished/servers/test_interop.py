"""Our client, our servers and our thinking tool against programs that others wrote."""

import asyncio
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from agent_support import assert_strict
from mcp import StdioServerParameters
from support import ROOT, ask, call, completion, ladder, native, need, result, serving

from ladder.finished.calls.schemas import strict_arguments
from ladder.finished.calls.tool import Tool
from ladder.finished.servers.addresses import python_server
from ladder.finished.servers.toolbox import open_tools

PACKAGES = ROOT / "tests/node/node_modules/@modelcontextprotocol"


def node(package, script="dist/index.js"):
    present = shutil.which("node") and (PACKAGES / package).exists()
    need(present, "needs Node, and: npm install --prefix tests/node --no-package-lock")
    return str(PACKAGES / package / script)


def test_the_agent_drives_both_reference_servers(model, tmp_path):
    servers = {
        "everything": {"command": "node", "args": [node("server-everything")]},
        "files": {"command": "node", "args": [node("server-filesystem"), str(tmp_path)]},
    }
    (tmp_path / "c.json").write_text(json.dumps({"mcpServers": servers}))
    target = tmp_path / "sum.txt"
    steps = [
        ("get-sum", {"a": "19", "b": 23}),
        ("write_file", {"path": str(target), "content": 42}),
    ]
    command = ["agent", "Go.", "--config", "c.json", "--json", "--context-tokens", "32768"]
    for flags, status in (([], "declined"), (["--yes"], "answered")):
        model.says(*(completion(tool_calls=[native(*step)]) for step in steps), "Saved.")
        report = result(ladder(*command, *flags))
        assert report["status"] == status and "42" in report["calls"][0]["result"]
        assert target.exists() == bool(flags)
    assert target.read_text() == "42"
    sent = {t["function"]["name"]: t["function"]["parameters"] for t in model.requests[0]["tools"]}
    assert sent["read_text_file"]["required"] == ["path"]  # The server's own schema.
    assert sent["read_text_file"]["properties"]["head"]["type"] == "number"
    for name, schema in sent.items():  # What `--protocol json` would make of each.
        assert_strict(strict_arguments(Tool(name, "", schema)))


def test_the_lesson_drives_a_reference_server(model):
    model.says(call("echo", message="hello"))
    assert "hello" in ask("06d", server=[f'node "{node("server-everything")}"'])["answer"]


def inspect(target, tool, arguments):
    def run(*words):
        command = ["node", node("inspector-cli", "build/index.js"), *map(str, target), "--method"]
        # The Inspector looks for its package.json relative to the working folder.
        folder = PACKAGES / "inspector-cli" / "build"
        return json.loads(subprocess.check_output([*command, *words], cwd=folder, timeout=120))

    # It reads the list of tools first, and fails if that is not valid.
    called = run("tools/call", "--tool-name", tool, "--tool-arg", *arguments)
    assert not called.get("isError"), called
    return called["content"][0]["text"]


@pytest.mark.parametrize(
    ("script", "tool", "arguments", "expected"),
    [
        ("06a_mcp_server", "count_words", ["text=a b c"], "3"),
        ("06c_mcp_llm_server", "read_supplier_status", ["supplier_id=supplier_a"], "outage"),
        (
            "08_thinking_server",
            "sequentialthinking",
            ["thought=x", "thoughtNumber=1", "totalThoughts=1", "nextThoughtNeeded=false"],
            '"thoughtHistoryLength":1',
        ),
        ("06e_orders_server", "get_shipment", ["shipment_id=S-318"], "flooding"),
        ("06e_orders_server", "cancel_order", ["order_id=1004"], "cancelled"),
        ("10_math_server", "add", ["a=400", "b=20"], "420"),
    ],
)
def test_the_inspector_on_stdio(script, tool, arguments, expected):
    assert expected in inspect([sys.executable, ROOT / f"demos/{script}.py"], tool, arguments)


@pytest.mark.parametrize(
    ("program", "tool", "arguments", "expected"),
    [
        ([ROOT / "demos/07_react_server.py"], "factorial", ["n=5"], "120"),
        (["-m", "ladder", "serve", "--data", "d"], "initialize", ["agent_id=x"], "initialized"),
    ],
)
def test_the_inspector_over_http(program, tool, arguments, expected):
    with serving(*program, "--port", "0") as server:
        assert expected in inspect([f"{server.url}/mcp", "--transport", "http"], tool, arguments)


def test_fastmcps_client_gets_the_order_desks_types_progress_and_question():
    need(find_spec("fastmcp"), 'needs: pip install -e ".[dev]"')
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    heard = []

    async def user(message, *_):
        heard.append(message)
        return {"accepted": True}

    async def progress(done, total, message):
        heard.append(done)

    async def session(log):
        desk = [str(ROOT / "demos/06e_orders_server.py")]
        transport = StdioTransport(sys.executable, desk, keep_alive=False, log_file=log)
        async with Client(transport, elicitation_handler=user, progress_handler=progress) as client:
            late = await client.call_tool("find_late_orders")
            return late.data.result, (
                await client.call_tool("cancel_order", {"order_id": 1005})
            ).data

    late, order = asyncio.run(session(Path("server.log")))
    assert (late, order.status) == ([1002, 1006, 1007], "cancelled")
    assert heard[:5] == [1, 2, 3, 4, 5] and "40 dollars" in heard[5]


def test_our_thinking_server_agrees_with_the_reference():
    reference = StdioServerParameters(command="node", args=[node("server-sequential-thinking")])
    extras = [
        {},
        {"isRevision": True, "revisesThought": 1},
        {"branchFromThought": 1, "branchId": "rail"},
        {"branchId": "rail", "needsMoreThoughts": True},
        {"branchFromThought": 2, "branchId": "air"},
        {"branchFromThought": 2, "nextThoughtNeeded": False},
    ]
    with open_tools([reference, python_server(ROOT / "demos/08_thinking_server.py")]) as tools:
        theirs, ours = (tool.function for tool in tools if tool.name.endswith("sequentialthinking"))
        for number, extra in enumerate(extras, start=1):
            thought = {"thought": "x", "thoughtNumber": number, "totalThoughts": 3}
            thought |= {"nextThoughtNeeded": True} | extra
            assert ours(**thought) == theirs(**thought)
