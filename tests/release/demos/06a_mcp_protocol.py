"""MCP on the wire.

An MCP server is a program that reads one JSON-RPC request a line and writes one response a line.
This client uses no SDK, so every byte that you see really crossed the pipe. The text that you
give is sent to the server's one tool, which counts its words.

    python demos/06a_mcp_protocol.py "Truck 12 is delayed"

Capabilities: none.
"""

import asyncio
import json
from asyncio.subprocess import PIPE, Process
from contextlib import suppress
from typing import Any

from ladder import COURSE, Outcome, Run, answered, main
from ladder.tools.connection import python_server, time_limit, watching

QUESTIONS = ["Truck 12 is delayed"]

# Protocol 2026-07-28 has no handshake. Each request says which version it speaks.
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def requests(text: str) -> dict[str, dict[str, Any]]:
    """Methods and their parameters: a tool is called, a resource read, a prompt filled in."""
    return {
        "server/discover": {},
        "tools/list": {},
        "tools/call": {"name": "count_words", "arguments": {"text": text}},
        "resources/read": {"uri": "desk://hours"},
        "prompts/get": {"name": "delay_notice", "arguments": {"truck": "truck 12"}},
    }


async def exchange(run: Run, process: Process, request: dict[str, Any]) -> Any:
    assert process.stdin and process.stdout
    line = json.dumps(request)
    run.show("Client sent", line)
    process.stdin.write(line.encode() + b"\n")

    reply = await asyncio.wait_for(process.stdout.readline(), time_limit())
    run.show("Server sent", reply.decode(errors="replace").strip())
    try:
        return json.loads(reply)["result"]
    except (ValueError, KeyError) as error:
        raise ConnectionError("sent no result. Run it alone to see why.") from error


async def answer(run: Run, question: str) -> Outcome:
    server = python_server(COURSE / "demos" / "06a_mcp_server.py")
    results = {}
    with watching(server) as stderr:  # If the server fails, this shows what it printed.
        process = await asyncio.create_subprocess_exec(
            server.command, *server.args, stdin=PIPE, stdout=PIPE, stderr=stderr
        )
        try:
            for number, (method, params) in enumerate(requests(question).items(), start=1):
                request = {"jsonrpc": "2.0", "id": number, "method": method}
                body = {"params": params | {"_meta": META}}
                results[method] = await exchange(run, process, request | body)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    count = results["tools/call"]["structuredContent"]["result"]
    run.log_result("count_words", {"text": question}, count)
    return answered(count)


if __name__ == "__main__":
    main(answer, QUESTIONS)
