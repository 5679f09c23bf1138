"""The tools, called as a client calls them. These tests need no model and no recording."""

import runpy

import pytest
from agent import HERE
from mcp import Client

pytestmark = pytest.mark.anyio


@pytest.fixture
async def client():
    """A fresh server for each test, in this process."""
    async with Client(runpy.run_path(str(HERE / "server.py"))["mcp"]) as client:
        yield client


async def test_a_search_gives_the_notes_with_that_word(client):
    result = await client.call_tool("search_notes", {"word": "Bins"})
    assert [note["note_id"] for note in result.structured_content["result"]] == [2]


async def test_a_deleted_note_is_gone(client):
    await client.call_tool("delete_note", {"note_id": 2})
    assert (await client.call_tool("search_notes", {"word": "bins"})).is_error


async def test_an_unknown_id_says_what_to_do(client):
    result = await client.call_tool("delete_note", {"note_id": 99})
    assert result.is_error and "Call search_notes" in result.content[0].text
