"""Lesson 06e's server, in this process. Each connection has a fresh database."""

import asyncio
from importlib import import_module

import pytest
from mcp import Client
from mcp.types import ElicitResult
from support import ROOT

from ladder.course.catalog import make_helpers_importable

make_helpers_importable(ROOT / "demos/06e_orders_server.py")
server = import_module("06e_orders_server")


def results(*calls, **options):
    async def session():
        async with Client(server.mcp, **options) as client:
            return [await client.call_tool(tool, arguments) for tool, arguments in calls]

    return asyncio.run(session())


def error_of(result):
    assert result.is_error
    return result.content[0].text


def test_every_tool_is_described_typed_and_marked():
    async def listed():
        async with Client(server.mcp) as client:
            return (await client.list_tools()).tools

    tools = asyncio.run(listed())
    assert all(tool.description and tool.output_schema for tool in tools)
    (writer,) = (tool for tool in tools if not tool.annotations.read_only_hint)
    assert writer.name == "cancel_order" and writer.annotations.destructive_hint
    assert list(writer.input_schema["properties"]) == ["order_id"]  # The fee is not the model's.


def test_the_pages_hold_each_order_once():
    *pages, beyond = results(
        *(("list_orders", {"customer_id": "C-41", "page": n}) for n in range(1, 5))
    )
    found = [page.structured_content for page in pages]
    ids = [order["order_id"] for page in found for order in page["orders"]]
    assert len(ids) == len(set(ids)) == found[0]["total"] == 23
    assert [page["next_page"] for page in found] == [2, 3, None]
    assert "Start at page 1" in error_of(beyond)


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("get_order", {"order_id": 7}, "check the number"),
        ("get_order", {"order_id": 2**70}, "less than or equal"),
        ("cancel_order", {"order_id": 2**70}, "less than or equal"),
        ("cancel_order", {"order_id": 7}, "check the number"),
        ("cancel_order", {"order_id": 1002}, "return it"),
        ("get_shipment", {"shipment_id": "1002"}, "Call get_order"),
        ("list_orders", {"customer_id": "Jade"}, "Call find_customer"),
        ("list_orders", {"customer_id": "' OR '1'='1"}, "Call find_customer"),
        ("list_orders", {"customer_id": "C-41", "page": 0}, "greater than"),
        ("find_customer", {"name_or_id": "%"}, "one word"),
        ("find_customer", {"name_or_id": "'; DROP TABLE customers; --"}, "one word"),
        ("find_customer", {"name_or_id": "r"}, "more of the name"),
    ],
)
def test_an_error_says_what_to_do(tool, arguments, advice):
    assert advice in error_of(*results((tool, arguments)))


@pytest.mark.parametrize("given", ["blue heron", " HERON ", "c-78"])
def test_a_customer_is_found_as_people_type_it(given):
    (found,) = results(("find_customer", {"name_or_id": given}))
    assert found.structured_content["customer_id"] == "C-78"


def test_cancelling_twice_changes_nothing_more_and_the_next_start_is_fresh():
    cancel, read = ("cancel_order", {"order_id": 1004}), ("get_order", {"order_id": 1004})
    statuses = [done.structured_content["status"] for done in results(cancel, cancel, read)]
    assert statuses == ["cancelled"] * 3
    assert results(read)[0].structured_content["status"] == "open"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (ElicitResult(action="accept", content={"accepted": True}), "cancelled"),
        (ElicitResult(action="accept", content={"accepted": False}), "packed"),
        (ElicitResult(action="decline"), "packed"),
        (None, "packed"),
    ],
)
def test_only_the_user_can_accept_the_fee(mode, reply, status):
    async def user(context, request):
        return reply

    cancelled, order = results(
        ("cancel_order", {"order_id": 1005, "fee": {"accepted": True}}),
        ("get_order", {"order_id": 1005}),
        mode=mode,
        elicitation_callback=reply and user,
    )
    assert (order.structured_content["status"], cancelled.is_error) == (status, status == "packed")
    assert reply or "contact the order desk" in error_of(cancelled)


def test_the_vague_copy_gives_the_same_facts():
    async def first_order():
        async with Client(import_module("06e_vague_server").mcp) as client:
            return await client.call_tool("get", {"id": 1002})

    assert "brake pads" in asyncio.run(first_order()).content[0].text
