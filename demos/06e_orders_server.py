"""An order desk as an MCP server, over a SQLite file.

Its caller is a model, which cannot read this code. So every tool has the shape of `get_order`: a
name that says what it does, a mark, a typed result, bound SQL, and errors that say what to do.
The file is built in a scratch folder at each start, so nothing that you cancel stays cancelled.
"""

import sqlite3
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Elicit, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

HERE = Path(__file__).resolve().parent
PAGE_SIZE = 10

READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
DESTROYS = ToolAnnotations(
    read_only_hint=False, destructive_hint=True, idempotent_hint=True, open_world_hint=False
)


@asynccontextmanager
async def scratch_database(server: MCPServer[Path]) -> AsyncIterator[Path]:
    """Runs around the server's whole life. To serve a file of your own, just yield its path."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "orders.db")
        with closing(sqlite3.connect(path)) as database:
            database.executescript((HERE / "helpers/orders.sql").read_text("utf-8-sig"))
        yield path


mcp = MCPServer(
    "orders",
    instructions="This is an order desk. Given an order number, start with get_order. "
    "Given a firm's name, start with find_customer.",
    lifespan=scratch_database,
    log_level="WARNING",
)


class Order(BaseModel):
    order_id: int
    customer_id: str
    item: str
    quantity: int
    status: Literal["open", "packed", "shipped", "cancelled"]
    shipment_id: str | None


OrderId = Annotated[int, Field(ge=1, le=999_999)]


@mcp.tool(annotations=READS)
def get_order(order_id: OrderId, ctx: Context[Path]) -> Order:
    """An order's item, quantity, status, customer_id and shipment_id."""
    rows = query(ctx, "SELECT * FROM orders WHERE order_id = ?", order_id)
    if not rows:
        raise ToolError(f"There is no order {order_id}. Ask the user to check the number.")
    return Order(**rows[0])


def query(ctx: Context[Path], sql: str, *values: object) -> list[dict[str, Any]]:
    """Each `?` is bound to a value, so no argument can ever become part of the SQL."""
    with closing(sqlite3.connect(ctx.request_context.lifespan_context)) as database, database:
        database.row_factory = sqlite3.Row
        return [dict(row) for row in database.execute(sql, values)]


class Shipment(BaseModel):
    shipment_id: str
    truck: str
    location: str
    arrives: str
    delay: str | None


@mcp.tool(annotations=READS)
def get_shipment(shipment_id: str, ctx: Context[Path]) -> Shipment:
    """A shipment's truck, location, arrival day and delay. get_order gives the shipment_id."""
    rows = query(ctx, "SELECT * FROM shipments WHERE shipment_id = ?", shipment_id)
    if not rows:
        raise ToolError(f"{shipment_id!r} is no shipment_id. Call get_order to get it.")
    return Shipment(**rows[0])


class Customer(BaseModel):
    customer_id: str
    name: str
    city: str


@mcp.tool(annotations=READS)
def find_customer(name_or_id: Annotated[str, Field(min_length=1)], ctx: Context[Path]) -> Customer:
    """A customer's id, name and city, from its id or any part of its name."""
    sql = "SELECT * FROM customers WHERE customer_id = upper(?) OR instr(lower(name), lower(?))"
    rows = query(ctx, sql, name_or_id.strip(), name_or_id.strip())
    if not rows:
        raise ToolError(
            f"No customer matches {name_or_id!r}. Try one word of the name. "
            "If you have an order number, call get_order to get its customer_id."
        )
    if len(rows) > 1:
        names = ", ".join(row["name"] for row in rows[:3])
        raise ToolError(f"{len(rows)} customers match, such as {names}. Give more of the name.")
    return Customer(**rows[0])


class OrderPage(BaseModel):
    total: int
    next_page: int | None
    orders: list[Order]


@mcp.tool(annotations=READS)
def list_orders(
    customer_id: str, ctx: Context[Path], page: Annotated[int, Field(ge=1, le=999_999)] = 1
) -> OrderPage:
    """One customer's orders, a page at a time. find_customer gives the customer_id."""
    if not query(ctx, "SELECT 1 FROM customers WHERE customer_id = ?", customer_id):
        raise ToolError(f"{customer_id!r} is no customer_id. Call find_customer to get it.")
    (count,) = query(ctx, "SELECT count(*) AS n FROM orders WHERE customer_id = ?", customer_id)
    sql = "SELECT * FROM orders WHERE customer_id = ? ORDER BY order_id LIMIT ? OFFSET ?"
    rows = query(ctx, sql, customer_id, PAGE_SIZE, (page - 1) * PAGE_SIZE)
    if page > 1 and not rows:
        raise ToolError(f"There is no page {page}. Start at page 1, and follow next_page.")
    next_page = page + 1 if page * PAGE_SIZE < count["n"] else None
    return OrderPage(total=count["n"], next_page=next_page, orders=[Order(**row) for row in rows])


@mcp.tool(annotations=READS)
async def find_late_orders(ctx: Context[Path]) -> list[int]:
    """The ids of all orders whose shipment is delayed."""
    shipments = query(ctx, "SELECT * FROM shipments ORDER BY shipment_id")
    late = []
    for done, shipment in enumerate(shipments, start=1):  # A real desk would ask each carrier.
        if shipment["delay"]:
            sql = "SELECT order_id FROM orders WHERE shipment_id = ?"
            late += [row["order_id"] for row in query(ctx, sql, shipment["shipment_id"])]
        await ctx.report_progress(done, len(shipments), f"checked {shipment['shipment_id']}")
    return sorted(late)


class Fee(BaseModel):
    accepted: bool = Field(description="Pay the unpacking fee")


def ask_about_fee(order_id: int, ctx: Context[Path]) -> Fee | Elicit[Fee]:
    """Runs before cancel_order. Its question goes to the user, so the model cannot answer it."""
    if get_order(order_id, ctx).status != "packed":
        return Fee(accepted=False)
    if not (ctx.client_capabilities and ctx.client_capabilities.elicitation):
        raise ToolError(
            f"Order {order_id} is packed, so the user must accept a fee, and this client cannot "
            "ask. Tell the user to contact the order desk."
        )
    return Elicit(f"Order {order_id} is packed. Cancel it for a fee of 40 dollars?", Fee)


@mcp.tool(annotations=DESTROYS)
def cancel_order(
    order_id: OrderId, fee: Annotated[Fee, Resolve(ask_about_fee)], ctx: Context[Path]
) -> Order:
    """Cancel an order that has not been shipped. This cannot be undone."""
    # One statement checks and writes, so an order that has shipped meanwhile is left alone.
    sql = """UPDATE orders SET status = 'cancelled'
             WHERE order_id = ? AND (status = 'open' OR status = 'packed' AND ?)"""
    query(ctx, sql, order_id, fee.accepted)
    order = get_order(order_id, ctx)
    if order.status == "shipped":
        raise ToolError(f"Order {order_id} has shipped. Tell the user to return it on arrival.")
    if order.status == "packed":
        raise ToolError(f"Order {order_id} stands: the fee was not accepted. Do not try again.")
    return order


if __name__ == "__main__":
    mcp.run()
