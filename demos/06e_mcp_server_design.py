"""A server worth copying.

    marks     which tools only read
    types     a result that code can use
    pages     a long list, a part at a time
    errors    each says what to do next
    sql       hostile text stays a value
    progress  how far a slow call has got
    question  the user decides, not the model

The lesson is in 06e_orders_server.py. This client, which has no model, tries those seven parts of
its design. Name the ones that you want to see.

    python demos/06e_mcp_server_design.py
    python demos/06e_mcp_server_design.py pages

Capabilities: none.
"""

import logging
import os
import sys
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import ElicitRequestParams, ElicitResult

log = logging.getLogger("lesson")
HERE = Path(__file__).resolve().parent

QUESTIONS = ["everything", "pages", "question"]
SERVER = StdioServerParameters(command=sys.executable, args=[str(HERE / "06e_orders_server.py")])


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    """The typed result, or None after an error."""
    made = {"tool": tool, "arguments": arguments}
    log.info("Client calls: %s %s", tool, arguments)
    result = await client.call_tool(tool, arguments, progress_callback=show_progress)
    if result.is_error:
        text = " ".join(block.text for block in result.content if block.type == "text")
        log.info("Tool error: %(error)s", made | {"error": text})
        return None
    log.info("Tool result: %(result).150s", made | {"result": result.structured_content})
    return result.structured_content


async def show_progress(progress: float, total: float | None, message: str | None) -> None:
    log.info("Progress: %g of %g, %s", progress, total, message)


async def play_the_user(context: Any, params: ElicitRequestParams) -> ElicitResult:
    """A real client would show a form here. This one always agrees."""
    log.info("Server asks: %s", params.message)
    log.info("Client says: accepted")
    return ElicitResult(action="accept", content={"accepted": True})


async def marks(client: Client) -> None:
    for tool in (await client.list_tools()).tools:
        reads = tool.annotations and tool.annotations.read_only_hint
        log.info("%s: %s", "Only reads" if reads else "Ask first", tool.name)


async def types(client: Client) -> None:
    if order := await call(client, "get_order", order_id=1002):
        await call(client, "get_shipment", shipment_id=order["shipment_id"])  # Nothing to parse.


async def pages(client: Client) -> None:
    orders, page = [], 1
    while page and (found := await call(client, "list_orders", customer_id="C-41", page=page)):
        orders += found["orders"]
        page = found["next_page"]
    log.info("Collected: %d orders", len(orders))


async def errors(client: Client) -> None:
    await call(client, "get_shipment", shipment_id="1002")  # An id of the wrong kind.
    await call(client, "cancel_order", order_id=1002)


async def sql(client: Client) -> None:
    await call(client, "list_orders", customer_id="' OR '1'='1")


async def progress(client: Client) -> None:
    await call(client, "find_late_orders")


async def question(client: Client) -> None:
    await call(client, "cancel_order", order_id=1005)


PARTS = {part.__name__: part for part in (marks, types, pages, errors, sql, progress, question)}


async def answer(wanted: str) -> tuple[str, Any]:
    names = list(PARTS) if wanted.lower() == "everything" else wanted.lower().split()
    if set(names) - PARTS.keys():
        return "declined", f"There is no model here. Name everything, or any of: {' '.join(PARTS)}."
    seconds = float(os.environ.get("MCP_SECONDS", 20))
    client = Client(SERVER, read_timeout_seconds=seconds, elicitation_callback=play_the_user)
    async with client:
        for name in names:
            log.info("Part: %s", name)
            await PARTS[name](client)
    return "answered", f"Tried: {', '.join(names)}."


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
