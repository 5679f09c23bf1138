"""Open a real `mcp.Client`, with time limits and with failures that say what happened."""

import logging
import os
import runpy
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Tool as ListedTool

from ladder.errors import LadderError, innermost
from ladder.finished.calls.odd_schemas import mended
from ladder.finished.calls.tool import Tool
from ladder.finished.servers.addresses import HttpServer, Server, server_label
from ladder.model.settings import load_settings
from ladder.paths import COURSE
from ladder.redaction import remember_among
from ladder.text import last_lines, shorten

# The SDK logs a traceback for each stray line that a server prints. We report failures ourselves.
logging.getLogger("mcp").addHandler(logging.NullHandler())
logging.getLogger("client").addHandler(logging.NullHandler())

# The SDK gives a child only PATH, HOME and the like. Behind a proxy, it needs these as well.
NETWORK_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "FTP_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"),
    "NODE_EXTRA_CA_CERTS",
)
NOT_STREAMABLE = (400, 404, 405)  # How an SSE server answers a request meant for the newer kind.


def time_limit() -> float:
    """Seconds that a server may take to start, or stay silent over one request."""
    return load_settings().seconds("LADDER_MCP_TIMEOUT", 20)


@dataclass
class Connector:
    """The way to one server, and what it has shown of any trouble."""

    server: Server
    stderr: IO[bytes]
    auth: httpx2.Auth | None = None
    status: int = 0  # Of the last HTTP response. The SDK's errors leave it out.
    challenge: str = ""

    async def open(self, stack: AsyncExitStack, **options: Any) -> Client:
        """`options` are `Client`'s. A URL that refuses streamable HTTP is tried as SSE."""
        try:
            return await stack.enter_async_context(Client(await self._transport(stack), **options))
        except Exception as error:
            failure = ConnectionError(self.cause(innermost(error)))
            is_new_http = isinstance(self.server, HttpServer) and not self.server.sse
            if not (is_new_http and self.status in NOT_STREAMABLE):
                raise failure from error
        assert isinstance(self.server, HttpServer)
        self.server = replace(self.server, sse=True)
        return await self.open(stack, **options)

    def failure(self, error: BaseException) -> LadderError:
        cause = str(error) if type(error) is ConnectionError else self.cause(error)
        label = server_label(self.server)
        return LadderError(f"The MCP server `{label}` {cause}{last_lines(self.stderr)}")

    def cause(self, error: BaseException) -> str:
        if "Timeout" in type(error).__name__:
            limit = time_limit()
            return f"timed out. If it is only slow, raise LADDER_MCP_TIMEOUT (now {limit:g} s)."
        if isinstance(self.server, HttpServer):
            return self._http_cause(error)
        if isinstance(error, FileNotFoundError | PermissionError):
            return f"could not be started: {error.strerror}. Check the command, or install it."
        return f"failed: {error}. Run its command alone to see why."

    def _http_cause(self, error: BaseException) -> str:
        asks = f" (it asks for: {shorten(self.challenge, 200)})" if self.challenge else ""
        header = 'give it a token in a --config file: "headers": {"Authorization": "Bearer ..."}'
        if self.status in (401, 403) and not self.auth:
            return f"refused access with HTTP {self.status}{asks}. To log in, {header}."
        if isinstance(error, AuthorizationRequiredError) and self.status == 403:
            return (  # Listing its tools needs no more than the token has, so would not widen it.
                f"needs a wider login, HTTP 403{asks}. Make this call once with `ladder tools "
                f"--login TOOL ...`, or {header}."
            )
        if isinstance(error, AuthorizationRequiredError):
            return (
                f"needs a login, HTTP {self.status or 401}{asks}. For OAuth, run `ladder tools "
                f"--login` with this server. Otherwise {header}."
            )
        if isinstance(error, OAuthError):
            return (
                f"needs a login, HTTP {self.status or 401}{asks}, and OAuth failed: {error}. "
                f"Try again, or {header}."
            )
        said = f"HTTP {self.status}" if self.status >= 400 else error
        return f"failed: {said}. Check that it is running, and its URL and token."

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self.server
        if isinstance(server, StdioServerParameters):
            network = {k: v for k, v in os.environ.items() if k.upper() in NETWORK_VARIABLES}
            child = server.model_copy(update={"env": network | (server.env or {})})
            return stdio_client(child, errlog=cast(TextIO, self.stderr))
        http = httpx2.AsyncClient(
            headers=server.headers,
            auth=self.auth,
            timeout=httpx2.Timeout(10, read=None),
            trust_env=server.url.startswith("https"),  # Plain HTTP gets no proxy.
            event_hooks={"response": [self._note]},
        )
        if server.sse:
            return sse_client(server.url, httpx_client_factory=lambda *_, **__: http)
        return streamable_http_client(server.url, http_client=await stack.enter_async_context(http))

    async def _note(self, response: httpx2.Response) -> None:
        remember_among(response.request.headers)  # After a login, one of them holds its token.
        self.status = response.status_code
        self.challenge = response.headers.get("WWW-Authenticate", "")


@asynccontextmanager
async def connect(server: Server, seconds: float | None = None) -> AsyncIterator[Client]:
    """`async with Client(server)`, but it cannot hang and it works in a notebook."""
    seconds = seconds or time_limit()
    with watching(server) as stderr, anyio.fail_after(seconds) as starting:
        async with AsyncExitStack() as stack:
            client = await Connector(server, stderr).open(stack, read_timeout_seconds=seconds)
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
                raise Connector(server, stderr).failure(error) from error
            raise error from None


def in_process(server: StdioServerParameters) -> Any:
    """The server object that one of the course's scripts would serve, or None for any other."""
    ours = server.args and Path(server.args[0]).parent == (COURSE / "demos").resolve()
    return _server_object(server.args[0]) if ours else None


@cache
def _server_object(script: str) -> Any:
    return runpy.run_path(script)["mcp"]


def as_tool(listed: ListedTool) -> Tool:
    hints = listed.annotations
    changes = not (hints and hints.read_only_hint)
    said = hints.destructive_hint if hints else None
    is_marked = hints and (hints.read_only_hint is not None or said is not None)
    return Tool(
        listed.name,
        listed.description or "",
        mended(listed.input_schema),
        destructive=changes and said is True,
        read_only=not changes if is_marked else None,
        unmarked=changes and said is None,
        adds=changes and said is not None and not (hints and hints.idempotent_hint),
    )
