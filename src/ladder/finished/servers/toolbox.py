"""The tools of several MCP servers as plain functions: the finished form of lesson 06d."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError

from ladder.errors import BadReply, LadderError, ToolFailure
from ladder.finished.calls.arguments import check_arguments
from ladder.finished.calls.rounded import Rounded
from ladder.finished.calls.tool import Tool
from ladder.finished.servers.connection import Server, as_tool, connect, plain_value

MOST_PAGES = 1000


@contextmanager
def open_tools(servers: Sequence[Server], names: Mapping[int, str] = {}) -> Iterator[list[Tool]]:
    """Connect to each server. `names` gives some of them, by position, a name of the user's.

    The connections live on one event loop in another thread, so callers need no `await`.
    """
    with start_blocking_portal() as portal, ExitStack() as stack:
        found = []
        for position, server in enumerate(servers):
            connection = _Connection(portal, server)
            stack.push(connection.lifetime)
            found.append((names.get(position, connection.name), connection.tools()))
        yield _keep_apart(found)


class _Connection:
    def __init__(self, portal: BlockingPortal, server: Server) -> None:
        self.portal = portal
        self.lifetime = ExitStack()
        self.client = self.lifetime.enter_context(
            portal.wrap_async_context_manager(connect(server))
        )
        self.name = self.client.server_info.name if self.client.server_info else "server"

    def tools(self) -> list[Tool]:
        tools = self.portal.call(_list_tools, self.client)
        return [replace(tool, function=self._function(tool)) for tool in tools]

    def _function(self, tool: Tool) -> Callable[..., Any]:
        def call(**arguments: Any) -> Any:
            sent = _without_loss(arguments, tool)
            try:
                return plain_value(self.portal.call(self.client.call_tool, tool.name, sent))
            except (ConnectionClosedError, RequestTimeoutError):
                with self.lifetime:  # Closing on this error makes `connect` name this server.
                    raise
            except (MCPError, RuntimeError) as error:  # Refused, or the result breaks its schema.
                raise ToolFailure(str(error)) from error

        return call


def _without_loss(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """Send a rounded result back as the text that it came in, such as 1/3, if the tool takes it."""

    def as_written(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(as_written, value))
        return value.text if isinstance(value, Rounded) else value

    written = {name: as_written(value) for name, value in arguments.items()}
    try:
        return arguments if written == arguments else check_arguments(written, tool.schema)
    except BadReply:
        return arguments


async def _list_tools(client: Client) -> list[Tool]:
    if client.server_capabilities.tools is None:
        return []
    tools, cursor = [], None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += [as_tool(listed) for listed in page.tools]
        if (cursor := page.next_cursor) is None:
            return tools
    raise LadderError(f"A server's list of tools had not ended after {MOST_PAGES} pages.")


def _keep_apart(found: list[tuple[str, list[Tool]]]) -> list[Tool]:
    """A name that two servers share becomes `server__name`. All suit OpenAI's rule for names."""
    uses = Counter(tool.name for _, tools in found for tool in tools)
    named: dict[str, Tool] = {}
    for server, tools in found:
        for tool in tools:
            wanted = tool.name if uses[tool.name] == 1 else f"{server}__{tool.name}"
            name = wanted = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)[-60:]
            copy = 1
            while name in named:
                copy += 1
                name = f"{wanted}_{copy}"
            named[name] = replace(tool, name=name)
    return list(named.values())
