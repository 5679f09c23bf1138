"""Show a login's HTTP exchanges as the stages of lesson 11d, with no secret in them."""

import json
import logging
import os
from typing import Any

import httpx2

log = logging.getLogger("lesson")

STAGES = {
    "/.well-known/oauth-protected-resource/mcp": "Find issuer",
    "/.well-known/oauth-authorization-server": "Read issuer",
    "/register": "Register",
    "/authorize": "Get code",
    "/token": "Get token",
}
# A field that is in neither set is left out, so a secret that nobody thought of is never shown.
SHOWN = {"resource", "authorization_servers", "scopes_supported", "scope", "client_name", "error"}
SHOWN |= {"registration_endpoint", "authorization_endpoint", "token_endpoint", "expires_in"}
SHOWN |= {"code_challenge_method"}
MASKED = {"client_id", "code", "code_challenge", "code_verifier", "access_token"}


def web_client(show: bool) -> httpx2.AsyncClient:
    """An HTTP client that can show its stages. With `trust_env` off, it uses no proxy."""
    hooks = {"response": [show_stage] if show else []}
    seconds = float(os.environ.get("MCP_SECONDS", 20))
    return httpx2.AsyncClient(trust_env=False, timeout=seconds, event_hooks=hooks)


def fields_of(message: httpx2.Request | httpx2.Response) -> dict[str, Any]:
    """OAuth puts its fields in a JSON body, in a form, or in the query of an address."""
    kind = message.headers.get("Content-Type", "")
    if "json" in kind:
        return dict(json.loads(message.content))
    if "form" in kind:
        return dict(httpx2.QueryParams(message.content.decode()))
    if isinstance(message, httpx2.Request):
        return dict(message.url.params)
    return dict(httpx2.URL(message.headers.get("Location", "")).params)


def listed(direction: str, fields: dict[str, Any]) -> list[str]:
    return [
        f"{direction} {name}: {value if name in SHOWN else '...'}"
        for name, value in fields.items()
        if name in SHOWN | MASKED
    ]


async def show_stage(response: httpx2.Response) -> None:
    """An httpx2 response hook. `>` marks what the client sent, and `<` what came back."""
    request, url = response.request, response.request.url
    lines = [f"{request.method} {url.path} -> {response.status_code} {response.reason_phrase}"]
    if challenge := response.headers.get("WWW-Authenticate"):
        label = "Challenge"
        lines.append("< WWW-Authenticate: " + challenge.replace(", ", ",\n    "))
    elif url.path in STAGES:
        label = STAGES[url.path]
        await response.aread()
        lines += listed(">", fields_of(request)) + listed("<", fields_of(response))
    else:
        return
    log.info("%s: %s", label, "\n".join(lines).replace(f":{url.port}", ":PORT"))
