"""The loop, on scripted replies: ones that we write, to provoke what a real model seldom does.

These tests bring their own tools, so they keep passing when you replace those in server.py.
"""

import io
import json

import httpx2
import pytest
from agent import FAILED, MOST_STEPS, answer
from mcp.server import MCPServer
from mcp.types import ToolAnnotations
from replay import Model, offline_client

pytestmark = pytest.mark.anyio


def call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"id": "call_1", "type": "function", "function": function}]}


async def run(*replies):
    """The status, the calls that really ran, and the last thing that the model was told."""
    script, ran, told = iter(replies), [], []
    server = MCPServer("test", log_level="WARNING")

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def double(number: int) -> int:
        ran.append("double")
        return 2 * number

    @server.tool(annotations=ToolAnnotations(destructive_hint=True))
    def wipe() -> None:
        ran.append("wipe")

    def reply(request):
        told.append(json.loads(request.content)["messages"][-1]["content"])
        message = {"role": "assistant"} | next(script, {"content": "Done."})
        return httpx2.Response(200, json={"choices": [{"message": message}]})

    model = Model(offline_client(httpx2.MockTransport(reply)), "scripted", "from this test")
    status, _ = await answer("A question.", model, server)
    return status, ran, told[-1]


async def test_a_result_goes_back_to_the_model():
    assert await run(call("double", number=21)) == ("answered", ["double"], "42")


@pytest.mark.parametrize("wrong", [call("triple", number=1), call("double", number=1, by=3)])
async def test_a_wrong_call_does_not_run(wrong):
    _, ran, told = await run(wrong)
    assert ran == [] and told.startswith(FAILED)


@pytest.mark.parametrize(("typed", "expected"), [("y\n", ["wipe"]), ("n\n", []), ("", [])])
async def test_a_destructive_tool_needs_a_yes(typed, expected, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    _, ran, _ = await run(call("wipe"))
    assert ran == expected


async def test_a_model_that_never_answers_is_stopped():
    status, ran, _ = await run(*(call("double", number=n) for n in range(MOST_STEPS + 5)))
    assert status == "gave_up" and len(ran) == MOST_STEPS
