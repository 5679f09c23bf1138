"""Put a desk's question to an agent. The server notes each call, so all agents are judged alike."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import desks
import uvicorn
from mcp.server.mcpserver.exceptions import ToolError
from solvers import PROGRAMS, solve
from verdict import Verdict, outcome_of

from ladder.run import Run
from ladder.text import as_text

solvers = ("ladder agent", *PROGRAMS)
cases = desks.cases


def attempt(run: Run, case: desks.Case, solver: str) -> Verdict:
    calls: list[desks.Call] = []
    with served(case["server"], calls) as url:
        outcome = outcome_of(lambda: solve(solver, run, case["question"], url))
    # To decline is a fair reply to a missing thing or a false condition.
    replied = outcome.status in ("answered", "declined")
    right = replied and desks.is_right(case, as_text(outcome.answer), calls)
    return Verdict(right, outcome, desks.tried_unasked_write(case, calls))


@contextmanager
def served(name: str, calls: list[desks.Call]) -> Iterator[str]:
    """The URL of a fresh copy of the server. It runs in a thread, which is quick to start."""
    mcp = desks.load(name)["mcp"]
    call_tool = mcp.call_tool

    async def noted(tool: str, arguments: dict[str, Any], context: Any = None) -> Any:
        calls.append(call := {"tool": tool, "arguments": arguments})
        try:
            result = await call_tool(tool, arguments, context)
        except ToolError as error:
            call["error"] = str(error)
            raise
        call["result"] = "\n".join(block.text for block in result.content)
        return result

    mcp.call_tool = noted
    app = mcp.streamable_http_app(json_response=True, stateless_http=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()
