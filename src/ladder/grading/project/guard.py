"""Loaded as `sitecustomize` into a project's agent and tests, by the project's own Python.

It refuses every connection but to a port that the check or the project itself has opened, and
every MCP call to a tool that is not allowed. It guards against accidents, and is no sandbox.
Beside it lie `ports/` (a file for each open port), the log and, if calls are guarded,
`tools.json`: the allowed tools, and the scripted calls whose results the guard gives itself.
"""

import json
import socket
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
LOOPBACK = ("127.0.0.1", "localhost", "::1", "0.0.0.0", "::", "")


def log(**event: Any) -> None:
    with (HERE / "log.jsonl").open("a", encoding="utf-8") as file:
        file.write(json.dumps(event) + "\n")


def watch(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "subprocess.Popen" and isinstance(arguments[3], dict):
        arguments[3]["PYTHONDONTWRITEBYTECODE"] = "1"  # The project's .venv is not a copy.
    elif event == "socket.getaddrinfo":
        host = arguments[0].decode() if isinstance(arguments[0], bytes) else arguments[0] or ""
        if host not in LOOPBACK:
            refuse(host, arguments[1])
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host, port = arguments[1][:2]
        if host not in LOOPBACK or not (HERE / "ports" / str(port)).exists():
            refuse(host, port)


def refuse(host: str, port: object) -> None:
    log(refused_address=f"{host}:{port}")
    raise ConnectionRefusedError(f"The project check allows no connection to {host}:{port}.")


def guard_connections() -> None:
    listen = socket.socket.listen

    def listen_and_note(self: socket.socket, *backlog: int) -> None:
        listen(self, *backlog)
        if isinstance(address := self.getsockname(), tuple):
            (HERE / "ports" / str(address[1])).touch()

    socket.socket.listen = listen_and_note  # type: ignore[assignment, method-assign]
    sys.addaudithook(watch)


def guard_tools(allowed: list[str], scripted: list[dict[str, Any]]) -> None:
    """Each of the SDK's clients calls a tool through this one method."""
    from mcp import ClientSession, types

    call_tool: Any = ClientSession.call_tool

    async def call_if_allowed(self: Any, name: str, *others: Any, **named: Any) -> Any:
        if name not in allowed:
            log(refused_tool=name)
            content = [{"type": "text", "text": f"The project check did not allow {name}."}]
            return types.CallToolResult.model_validate({"content": content, "isError": True})
        log(called=name)
        arguments = (others[0] if others else named.get("arguments")) or {}
        for call in scripted:
            if (call["tool"], call["arguments"]) == (name, arguments):
                return types.CallToolResult.model_validate(call["result"])
        result = await call_tool(self, name, *others, **named)
        if result.model_dump(by_alias=True).get("isError"):
            log(tool_error=name)
        return result

    ClientSession.call_tool = call_if_allowed  # type: ignore[method-assign]


if __name__ == "sitecustomize":
    guard_connections()
    if (HERE / "tools.json").exists():
        guard_tools(**json.loads((HERE / "tools.json").read_bytes()))
    log(guarded=True)
