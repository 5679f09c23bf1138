"""Follow a server's list of tools, resources or prompts through all its pages."""

from functools import partial
from typing import Any, Literal

from mcp import Client, MCPError
from mcp.types import METHOD_NOT_FOUND

from ladder.errors import LadderError
from ladder.finished.servers.link import Link

MOST_PAGES = 1000
Kind = Literal["tools", "resources", "resource_templates", "prompts"]


def listed(link: Link, kind: Kind) -> list[Any]:
    items: list[Any] = []
    cursor = None
    for _ in range(MOST_PAGES):
        if (page := link.request(partial(_page, kind=kind, cursor=cursor))) is None:
            return items
        items += getattr(page, kind)
        if (cursor := page.next_cursor) is None:  # An empty cursor is a cursor.
            return items
    raise LadderError(f"The {kind} of {link.name} had not ended after {MOST_PAGES} pages.")


async def _page(client: Client, kind: Kind, cursor: str | None) -> Any:
    if getattr(client.server_capabilities, kind.replace("_templates", "s")) is None:
        return None
    try:
        return await getattr(client, f"list_{kind}")(cursor=cursor)
    except MCPError as error:
        if error.code == METHOD_NOT_FOUND:  # Many servers have resources, but no templates.
            return None
        raise
