"""Start a project's server as a client would, and read its tools exactly as it lists them."""

from collections.abc import Iterator
from contextlib import AsyncExitStack, closing, contextmanager

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, types
from pydantic import ValidationError

from ladder.errors import LadderError
from ladder.finished.servers.connection import Connector, time_limit, watching
from ladder.finished.servers.link import Host, Link
from ladder.finished.servers.paging import MOST_PAGES
from ladder.grading.project.findings import Check, Finding
from ladder.grading.project.scratch import Copy
from ladder.text import shorten

START = (
    "Run `python server.py`. It should print nothing and wait for a client, as `mcp.run()` does. "
    "If a module is missing: pip install -r requirements.txt"
)


def check_server(copy: Copy) -> tuple[Check, list[types.Tool]]:
    """The tools are not mended as `ladder agent` mends them: their slips are what we look for."""

    def failed(cause: str, fix: str) -> tuple[Check, list[types.Tool]]:
        return Check("server", [Finding(cause, fix)]), []

    if not (copy.folder / "server.py").is_file():
        return failed("There is no server.py.", "Put the MCP server there, beside agent.py.")
    junk: list[str] = []
    tools, failure = [], None
    try:
        tools = anyio.run(_discover, _command(copy), junk)
    except LadderError as error:
        failure = Finding(str(error).replace(str(copy.folder), "."), START)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        failure = Finding(
            f"Its list of tools is not valid MCP, at {where}: {first['msg']}.",
            'Give each tool a name, and an inputSchema with "type": "object".',
        )
    if junk:
        return failed(
            f"It printed {shorten(junk[0])!r} on stdout, which carries the protocol.",
            "Print to stderr instead: print(..., file=sys.stderr)",
        )
    if failure:
        return Check("server", [failure]), []
    if not tools:
        return failed("It offers no tool.", "Put @mcp.tool() above a function, before mcp.run().")
    return Check("server", seen=f"It offers {', '.join(tool.name for tool in tools)}."), tools


@contextmanager
def linked(copy: Copy, host: Host) -> Iterator[Link]:
    """A connection for calls. It starts the server afresh after a crash."""
    with start_blocking_portal() as portal, closing(Link(portal, _command(copy), "", host)) as link:
        yield link


def _command(copy: Copy) -> StdioServerParameters:
    flags = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONUNBUFFERED": "1"}
    return StdioServerParameters(
        command=copy.python, args=["server.py"], cwd=copy.folder, env=flags
    )


async def _discover(server: StdioServerParameters, junk: list[str]) -> list[types.Tool]:
    """The first line that is no message goes into `junk`, and ends the attempt."""

    async def on_message(message: object) -> None:
        if isinstance(message, ValidationError):
            junk.append(str(message.errors()[0]["input"]))
            attempt.cancel()

    with watching(server) as stderr, anyio.fail_after(time_limit()), anyio.CancelScope() as attempt:
        async with AsyncExitStack() as stack:
            return await _tools(
                await Connector(server, stderr).open(stack, message_handler=on_message)
            )
    return []


async def _tools(client: Client) -> list[types.Tool]:
    if client.server_capabilities.tools is None:
        return []
    tools, cursor = [], None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if (cursor := page.next_cursor) is None:
            return tools
    raise LadderError(f"Its list of tools had not ended after {MOST_PAGES} pages.")
