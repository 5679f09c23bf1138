"""A part's methods as MCP tools, and a stand-in that calls them in another process."""

import asyncio
import functools
import inspect
import re
from collections.abc import Callable
from typing import Any

import httpx2
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from ladder.errors import LadderError, ToolFailure
from ladder.finished.servers.addresses import HttpServer
from ladder.finished.servers.connection import connect
from ladder.finished.servers.content import read_result
from ladder.finished.service.refusal import REFUSALS, Refusal, as_refusal

GREETING_SECONDS = 2.0  # A part that is up says so at once, however long its work takes.
WORK_SECONDS = {"memory": 12.0, "tools": 12.0, "executor": 60.0, "planner": 600.0}


def operations(part: object) -> dict[str, Callable[..., Any]]:
    methods = inspect.getmembers(type(part), inspect.isfunction)
    return {name: getattr(part, name) for name, _ in methods if not name.startswith("_")}


def mcp_server(name: str, part: object) -> MCPServer:
    server = MCPServer(name, log_level="WARNING")
    for operation in operations(part).values():
        server.add_tool(_reporting(operation))
    return server


def _reporting(operation: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(operation)
    def tool(**arguments: Any) -> Any:
        try:
            return operation(**arguments)
        except REFUSALS as error:
            raise ToolError(f"{as_refusal(error).status} {error}") from error

    return tool


class Remote:
    """Has the methods of `kind`. Each call is a connection of its own, so a part may restart."""

    def __init__(self, kind: type, url: str, token: str) -> None:
        self._kind, self._name = kind, kind.__name__.lower()
        self._url = url.rstrip("/").removesuffix("/mcp")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def __getattr__(self, method: str) -> Callable[..., Any]:
        signature = inspect.signature(getattr(self._kind, method))

        def call(*values: Any, **named: Any) -> Any:
            _, *arguments = signature.bind(self, *values, **named).arguments.items()
            return asyncio.run(self._call(method, {k: v for k, v in arguments if v is not None}))

        return call

    def check_health(self) -> None:
        try:
            reply = httpx2.get(f"{self._url}/health", timeout=2 * GREETING_SECONDS, trust_env=False)
            if reply.is_error:
                raise Refusal(503, reply.json()["detail"])
        except (httpx2.HTTPError, ValueError, KeyError) as error:
            raise self._down(error) from error

    async def _call(self, method: str, arguments: dict[str, Any]) -> Any:
        server = HttpServer(f"{self._url}/mcp", self._headers)
        try:
            async with connect(server, GREETING_SECONDS) as client:
                seconds = WORK_SECONDS[self._name]
                result = await client.call_tool(method, arguments, seconds)
            # Not read_result for a success: it would unwrap the tools' own {"result": ...}.
            return read_result(result) if result.is_error else result.structured_content
        except LadderError as error:
            raise self._down(error) from error
        except ToolFailure as failure:
            if passed_on := re.fullmatch(r"(\d{3}) (.*)", str(failure), re.DOTALL):
                raise Refusal(int(passed_on[1]), passed_on[2]) from failure
            raise self._down(failure) from failure

    def _down(self, error: Exception) -> Refusal:
        return Refusal(503, f"The {self._name} part is unavailable. {error}")
