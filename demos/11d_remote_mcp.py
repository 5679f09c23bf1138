"""A remote server behind OAuth.

    client --call--> server: 401, log in
    client --log in--> issuer: a token
    client --call, token--> server: result,
           or 403 if its scope falls short

New since 06f: every request carries a token, whose scope limits the agent, whatever it proposes.

    python demos/11d_remote_mcp.py --compare
    python demos/11d_remote_mcp.py "Cancel order 1004." --yes
    python demos/11d_remote_mcp.py "Cancel order 1004." --yes --write

Capabilities: strong @2 @7 @8; moderate @1 @6.
"""

import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import httpx2
from mcp import Client
from mcp.client import oauth
from mcp.client.streamable_http import streamable_http_client

from helpers.loop_from_06f import NOT_APPROVED, PROMPT, conclude, execute, list_tools, propose
from helpers.oauth_stages import web_client
from helpers.own_server import own_server

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = ["What item is in order 1008?", "Cancel order 1004."]
SERVER = HERE / "11d_remote_server.py"
READ, WRITE = "orders:read", "orders:write"
MOST_STEPS = 8
DECLINED = "A call was not approved, so it did not run. --yes approves all."


async def agent(url: str, scopes: list[str], question: str, yes: bool = False) -> tuple[str, str]:
    """06f's loop, on a server that may refuse a call that the user has approved."""
    async with connect(url, oauth_for(url, scopes)) as client:  # New: log in for these scopes.
        tools = await list_tools(client)
        log.info("Discovered: %s", ", ".join(tools))
        system = f"{client.instructions}\n\n{PROMPT}"
        messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
        for _ in range(MOST_STEPS):
            reply = propose(messages, tools)
            messages.append(reply)
            if not reply.get("tool_calls"):
                return conclude(messages)
            for call in reply["tool_calls"]:
                try:
                    result = await execute(client, tools, call, yes)
                except oauth.AuthorizationRequiredError:  # New: a 403, which no retry could mend.
                    return refused(call["function"]["name"], call["function"]["arguments"])
                if result == NOT_APPROVED:
                    return "declined", DECLINED
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return "gave_up", f"No answer in {MOST_STEPS} steps."


def oauth_for(url: str, scopes: list[str], show: bool = True) -> oauth.UserAuth:
    """What gets a token with these scopes, keeps it, and adds it to every request."""
    app = oauth.OAuthApp(
        "Order agent",
        store=oauth.InMemoryOAuthStore(),
        redirect_uri="http://127.0.0.1/{issuer_hash}/callback",  # `log_in` never goes there.
        authorization_handler=partial(log_in, show=show),
        server_settings={url: oauth.ServerSettings(scopes=scopes)},
        http_client_factory=partial(web_client, show),
    )
    return app.auth(url, user_id="me")


async def log_in(auth: oauth.UserAuth, challenge: oauth.Challenge | None, show: bool) -> None:
    """The SDK calls this after a 401. It also calls it after a 403, to get a wider token."""
    if challenge and challenge.insufficient_scope:
        raise oauth.AuthorizationRequiredError(reason="insufficient_scope")
    request = await auth.start_authorization(challenge)  # Discovery and registration.
    async with web_client(show) as browser:  # A real issuer needs a real browser, and a person.
        redirect = await browser.get(request.url)
    await auth.finish_authorization(redirect.headers["Location"])  # The code buys the token.


@asynccontextmanager
async def connect(url: str, auth: httpx2.Auth, show: bool = True) -> AsyncIterator[Client]:
    """`Client(url, auth=auth)` does the same, but with an HTTP client that we could not watch."""
    async with web_client(show) as http:
        http.auth = auth
        transport = streamable_http_client(url, http_client=http)
        async with Client(transport, read_timeout_seconds=http.timeout.read) as client:
            yield client


def refused(name: str, given: str) -> tuple[str, str]:
    call = {"tool": name, "arguments": json.loads(given or "{}")}
    log.info("Tool error: %(error)s", call | {"error": "The token does not allow this call."})
    return "declined", f"The server refused {name}, so it did not run."


async def compare_tokens(url: str) -> str:
    """Really try a read and a write with each kind of token."""
    tokens = {"none": "", "made up": "let-me-in"}
    for name, scopes in {"read": [READ], "read and write": [READ, WRITE]}.items():
        auth = oauth_for(url, scopes, show=False)
        await auth.authorize()
        tokens[name] = await auth.get_access_token()
    tools = ["get_order", "cancel_order"]
    rows = [["token", *tools]]
    for name, token in tokens.items():
        rows.append([name, *[await attempt(url, token, tool) for tool in tools]])
    return "\n".join("".join(cell.ljust(18) for cell in row).rstrip() for row in rows)


async def attempt(url: str, token: str, tool: str) -> str:
    """How the server meets one call with this token. `BearerAuth` never logs in by itself."""
    try:
        async with connect(url, oauth.BearerAuth(token), show=False) as client:
            result = await client.call_tool(tool, {"order_id": 1010})
    except oauth.AuthorizationRequiredError as refusal:
        assert refusal.response
        return f"{refusal.response.status_code} {refusal.response.reason_phrase}"
    return "failed" if result.is_error else "ran"


async def answer(
    question: str,
    *,
    write: Annotated[bool, "log in with the scope that allows changes"] = False,
    yes: Annotated[bool, "run every tool without asking"] = False,
    compare: Annotated[bool, "then try a read and a write with four kinds of token"] = False,
) -> tuple[str, Any]:
    with own_server(SERVER) as url:
        outcome = await agent(url, [READ, WRITE] if write else [READ], question, yes)
        if compare:  # Last, since it cancels an order.
            log.info("Compared: %s", await compare_tokens(url))
    return outcome


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
