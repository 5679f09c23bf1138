"""A server that uses the rest of MCP: whole.py [sse | oauth]."""

import os
import secrets
import sys
import time
from pathlib import Path
from typing import Annotated

import anyio
from mcp.server import MCPServer
from mcp.server.auth.provider import AccessToken, AuthorizationCode, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import Context, Elicit, ListRoots, Resolve
from mcp.shared.auth import OAuthToken
from mcp.types import ListRootsResult, ToolAnnotations
from pydantic import BaseModel, Field

from ladder.finished.servers.serving import serve
from ladder.model.listening import listen

MODE = sys.argv[1] if sys.argv[1:] else "stdio"
SAFE = ToolAnnotations(read_only_hint=True)


class Issuer:
    """Approves every login at once."""

    clients, codes, tokens = {}, {}, {}

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        fields = params.model_dump(exclude={"state", "scopes"})
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], expires_at=time.time() + 300, client_id=client.client_id, **fields
        )
        return construct_redirect_uri(str(params.redirect_uri), code=code, state=params.state)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        token, resource = secrets.token_hex(), authorization_code.resource
        self.tokens[token] = AccessToken(
            token=token, client_id=client.client_id, scopes=[], resource=resource
        )
        return OAuthToken(access_token=token, expires_in=3600)

    async def load_access_token(self, token):
        return self.tokens.get(token)


guard = {}
if MODE != "stdio":
    listener = listen("127.0.0.1", 0)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
if MODE == "oauth":
    registering = ClientRegistrationOptions(enabled=True)
    auth = AuthSettings(
        issuer_url=url, resource_server_url=f"{url}/mcp", client_registration_options=registering
    )
    guard = {"auth": auth, "auth_server_provider": Issuer()}
mcp = MCPServer("whole", instructions="Bays are numbered.", log_level="ERROR", **guard)


class Order(BaseModel):
    crates: int = Field(ge=1)
    rush: bool = False


def ask_order():
    return Elicit("How many crates?", Order)


def ask_roots():
    return ListRoots()


@mcp.tool(annotations=SAFE)
def order(wanted: Annotated[Order, Resolve(ask_order)]) -> str:
    return f"{wanted.crates} crates, rush {wanted.rush}"


@mcp.tool(annotations=SAFE)
def folders(found: Annotated[ListRootsResult, Resolve(ask_roots)]) -> str:
    return " ".join(str(root.uri) for root in found.roots)


@mcp.tool(annotations=SAFE)
async def slow(steps: int, ctx: Context) -> str:
    Path("pid").write_text(str(os.getpid()))
    try:
        for step in range(steps):
            await ctx.report_progress(step, steps, "counting")
            await anyio.sleep(0.2)
    except anyio.get_cancelled_exc_class():
        Path("cancelled").touch()
        raise
    return "counted"


@mcp.tool(annotations=SAFE)
async def unlock(ctx: Context) -> str:
    mcp.add_tool(lambda: "opened", name="vault", annotations=SAFE)
    await ctx.notify_tools_changed()
    return "unlocked"


@mcp.resource("depot://hours")
def hours() -> str:
    """Opening hours."""
    return "The gate shuts at 19:40."


@mcp.resource("depot://bays/{number}")
def bay(number: str) -> str:
    return f"Bay {number} is empty."


@mcp.prompt()
def audit(place: str) -> str:
    """Check a place."""
    return f"Audit {place} now."


if MODE == "stdio":
    mcp.run()
else:
    print(url, flush=True)
    serve(mcp.sse_app() if MODE == "sse" else mcp.streamable_http_app(), listener)
