"""OAuth for remote servers. The SDK does the flow and the refreshing; this says where and when."""

from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlsplit

from mcp.client.oauth import FileOAuthStore, OAuthApp, UserAuth, authorize_in_browser

from ladder.finished.servers.addresses import HttpServer, Server
from ladder.model.provider import LOOPBACK
from ladder.paths import user_folder

LOGIN_SECONDS = 300
OpenUrl = Callable[[str], Awaitable[None]]


def oauth(server: Server, open_url: OpenUrl | None = None) -> UserAuth | None:
    """With no `open_url`, stored tokens are used, but nobody is asked to log in."""
    if not isinstance(server, HttpServer):
        return None
    url = urlsplit(server.url)
    has_own = url.username or "authorization" in map(str.lower, server.headers)
    if has_own or not (url.scheme == "https" or url.hostname in LOOPBACK):
        return None
    in_browser = partial(authorize_in_browser, open_url=open_url, timeout=LOGIN_SECONDS)
    app = OAuthApp(
        "Agent Ladder",
        store=FileOAuthStore(user_folder() / "logins-1", encryption_key=None),
        authorization_handler=in_browser if open_url else None,
    )
    return app.auth(server.url, user_id="local")
