"""Open a real `mcp.Client`, with time limits and with failures that say what happened."""

import logging
import os
import re
import runpy
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent
from mcp.types import Tool as ListedTool

from ladder.errors import LadderError, ToolFailure, UsageError, innermost
from ladder.finished.calls.rounded import Rounded
from ladder.finished.calls.tool import Tool
from ladder.model.settings import load_settings
from ladder.paths import COURSE
from ladder.text import last_lines

# The SDK logs a traceback for each stray line that a server prints. We report failures ourselves.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class HttpServer:
    url: str
    headers: dict[str, str] = field(default_factory=dict, repr=False)


Server = StdioServerParameters | HttpServer
PROGRAM = re.compile(r"(?!.*://)[^=]*\.(?:py|[mc]?js)|@[\w.-]+/[\w.@-]+|mcp-server-[a-z-]+")
IN_PROCESS = ContextVar("in_process", default=False)  # Evaluation saves a second a question by it.


def python_server(script: Path, *arguments: str) -> StdioServerParameters:
    """Run a script under this Python, from any working folder."""
    if not script.is_file():
        raise LadderError(f"The MCP server {script} is missing. Restore that file.")
    return StdioServerParameters(command=sys.executable, args=[str(script.resolve()), *arguments])


def parse_server(text: str) -> Server:
    """A `--server` value: a URL, or a command line. No shell is involved."""
    if text.startswith(("http://", "https://")):
        return HttpServer(text)
    try:
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError as error:
        raise UsageError(f"Cannot read the server command {text!r}: {error}.") from error
    if not words:
        raise UsageError("--server needs a command or a URL.")
    if words[0].endswith(".py"):
        words.insert(0, "python")
    return StdioServerParameters(command=own_python(words[0]), args=words[1:])


def own_python(command: str) -> str:
    """A bare `python` means this one, which is known to have `mcp` installed."""
    return sys.executable if command in ("python", "python3") else command


def server_label(server: Server) -> str:
    """Enough to recognise a server by, without the secrets that its arguments may hold."""
    if isinstance(server, HttpServer):
        return server.url.partition("?")[0].rpartition("@")[2]
    target = [word for word in server.args if PROGRAM.fullmatch(word)][:1]
    return " ".join(Path(word).name for word in [server.command, *target])


def time_limit() -> float:
    """Seconds that a server may take to start, or to answer one request."""
    return load_settings().seconds("LADDER_MCP_TIMEOUT", 20)


@asynccontextmanager
async def connect(server: Server, seconds: float | None = None) -> AsyncIterator[Client]:
    """`async with Client(server)`, but it cannot hang and it works in a notebook."""
    seconds = seconds or time_limit()
    with watching(server) as stderr, anyio.fail_after(seconds) as starting:
        async with AsyncExitStack() as stack:
            try:
                client = Client(
                    await _transport(server, stderr, stack), read_timeout_seconds=seconds
                )
                await stack.enter_async_context(client)
            except Exception as error:
                raise ConnectionError(_cause(server, innermost(error))) from error
            starting.deadline = float("inf")
            yield client


@contextmanager
def watching(server: Server) -> Iterator[IO[bytes]]:
    """Give a real file for the server's stderr, and quote from it if the server fails."""
    with tempfile.TemporaryFile("a+b") as stderr:  # A child cannot be given a notebook's stderr.
        try:
            yield stderr
        except BaseException as raised:
            error = innermost(raised)
            worded = type(error) is ConnectionError  # A BrokenPipeError is from our own output.
            if worded or isinstance(error, MCPError | httpx2.HTTPError | TimeoutError):
                cause = str(error) if worded else _cause(server, error)
                message = f"The MCP server `{server_label(server)}` {cause}{last_lines(stderr)}"
                raise LadderError(message) from error
            raise error from None


async def _transport(server: Server, stderr: IO[bytes], stack: AsyncExitStack) -> Any:
    if (
        isinstance(server, StdioServerParameters)
        and IN_PROCESS.get()
        and (own := in_process(server))
    ):
        return own
    if isinstance(server, StdioServerParameters):
        return stdio_client(server, errlog=cast(TextIO, stderr))
    secure = server.url.startswith("https")  # Plain HTTP needs no certificates, and gets no proxy.
    http = httpx2.AsyncClient(
        headers=server.headers, timeout=httpx2.Timeout(10, read=None), trust_env=secure
    )
    return streamable_http_client(server.url, http_client=await stack.enter_async_context(http))


def in_process(server: StdioServerParameters) -> Any:
    """The server object that one of the course's scripts would serve, or None for any other."""
    ours = server.args and Path(server.args[0]).parent == (COURSE / "demos").resolve()
    return _server_object(server.args[0]) if ours else None


@cache
def _server_object(script: str) -> Any:
    return runpy.run_path(script)["mcp"]


def _cause(server: Server, error: BaseException) -> str:
    if "Timeout" in type(error).__name__:
        return f"timed out. If it is only slow, raise LADDER_MCP_TIMEOUT (now {time_limit():g} s)."
    if isinstance(server, HttpServer):
        return f"failed: {error}. Check that it is running, and its URL and token."
    if isinstance(error, FileNotFoundError | PermissionError):
        return f"could not be started: {error.strerror}. Check the command, or install it."
    return f"failed: {error}. Run its command alone to see why."


def as_tool(listed: ListedTool) -> Tool:
    hints = listed.annotations
    destructive = bool(hints and hints.destructive_hint and not hints.read_only_hint)
    return Tool(listed.name, listed.description or "", listed.input_schema, None, destructive)


def plain_value(result: CallToolResult) -> Any:
    """What a tool returned: the error flag first, then structured content, then every block."""
    blocks = (
        block.text if isinstance(block, TextContent) else f"[{block.type}]"
        for block in result.content
    )
    text = "\n".join(blocks)
    if result.is_error:
        ours = text.startswith("Error executing tool ") and ": " in text
        raise ToolFailure(text.partition(": ")[2] if ours else text or "The tool failed.")
    structured = result.structured_content
    if isinstance(structured, dict) and list(structured) == ["result"]:
        return Rounded.described(structured["result"], text)
    return text if structured is None else structured
