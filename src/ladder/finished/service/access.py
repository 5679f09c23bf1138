"""What every request passes first: its Host, its Origin, its token and its size."""

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ladder.finished.service.refusal import Refusal


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _names_loopback(url: str) -> bool:
    try:
        return "@" not in url and is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False


class Access:
    def __init__(self, app: ASGIApp, host: str, token: str, largest_body: int) -> None:
        self.app, self.token, self.largest_body = app, token, largest_body
        self.local = is_loopback(host)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        try:
            self._admit(Headers(scope=scope), scope["path"])
            waiting = [await self._read_body(receive)]
        except Refusal as refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
            response = JSONResponse({"detail": str(refusal)}, refusal.status, challenge)
            return await response(scope, receive, send)

        async def replay() -> Message:
            return waiting.pop() if waiting else await receive()

        await self.app(scope, replay, send)

    def _admit(self, headers: Headers, path: str) -> None:
        """A web page can make a browser call loopback. Host and Origin give that away."""
        if self.local and not _names_loopback("//" + headers.get("host", "")):
            raise Refusal(421, "The Host header is foreign. Use 127.0.0.1 or localhost.")
        if "origin" in headers and not _names_loopback(headers["origin"]):
            raise Refusal(
                403, "The Origin header is foreign. Other sites' pages may not call this."
            )
        scheme, _, given = headers.get("authorization", "").partition(" ")
        right = scheme.lower() == "bearer" and hmac.compare_digest(
            given.encode(), self.token.encode()
        )
        if self.token and path != "/health" and not right:
            raise Refusal(401, "A bearer token is needed. Send: Authorization: Bearer TOKEN")

    async def _read_body(self, receive: Receive) -> Message:
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            if len(body) > self.largest_body:
                raise Refusal(
                    413, f"The body is too large: the limit is {self.largest_body:,} bytes."
                )
            if not message.get("more_body"):
                return {"type": "http.request", "body": bytes(body)}
        return message
