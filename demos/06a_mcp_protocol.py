"""MCP on the wire.

    client --> request, one line --> server
      ^                                |
      +------ response, one line ------+

An MCP server is a program that reads JSON-RPC requests on stdin, and writes responses on stdout.
This client uses no SDK, so every byte that you see really crossed the pipe. The text that you give
is sent to the server's one tool, which counts its words.

    python demos/06a_mcp_protocol.py "Truck 12 is delayed"

Capabilities: none.
"""

import asyncio
import json
import logging
import os
import sys
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from pathlib import Path
from typing import Any

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = ["Truck 12 is delayed"]
SERVER = HERE / "06a_mcp_server.py"

# Protocol 2026-07-28 has no handshake. Each request says which version it speaks.
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


async def exchange(server: Process, number: int, method: str, params: dict[str, Any]) -> Any:
    """Write one line, and read one line."""
    assert server.stdin and server.stdout
    request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params | {"_meta": META}}
    log.info("Client sent: %s", line := json.dumps(request))
    server.stdin.write(line.encode() + b"\n")

    seconds = float(os.environ.get("MCP_SECONDS", 20))
    reply = await asyncio.wait_for(server.stdout.readline(), seconds)
    log.info("Server sent: %s", reply.decode(errors="replace").strip())
    try:
        return json.loads(reply)["result"]
    except (ValueError, KeyError):
        raise ConnectionError(f"{SERVER.name} sent no result. Run it alone to see why.") from None


def requests(text: str) -> dict[str, dict[str, Any]]:
    """Methods and their parameters: a tool is called, a resource read, a prompt filled in."""
    return {
        "server/discover": {},
        "tools/list": {},
        "tools/call": {"name": "count_words", "arguments": {"text": text}},
        "resources/read": {"uri": "desk://hours"},
        "prompts/get": {"name": "delay_notice", "arguments": {"truck": "truck 12"}},
    }


async def shut_down(server: Process) -> None:
    """Closing its input asks a server to end. Only one that goes on is stopped by force."""
    assert server.stdin
    for stop in (server.stdin.close, server.terminate, server.kill):
        with suppress(ProcessLookupError, TimeoutError):
            stop()
            await asyncio.wait_for(server.wait(), 2)
            return


async def answer(question: str) -> tuple[str, Any]:
    server = await asyncio.create_subprocess_exec(sys.executable, SERVER, stdin=PIPE, stdout=PIPE)
    results = {}
    try:
        for number, (method, params) in enumerate(requests(question).items(), start=1):
            results[method] = await exchange(server, number, method, params)
    finally:
        await shut_down(server)

    if results["tools/call"].get("isError"):  # A tool's failure is a result, with this flag.
        return "declined", results["tools/call"]["content"][0]["text"]
    count = results["tools/call"]["structuredContent"]["result"]
    call = {"tool": "count_words", "arguments": {"text": question}}
    log.info("Tool result: %(result)s", call | {"result": count})
    return "answered", count


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
