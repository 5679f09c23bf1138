"""The whole agent on a real model's recorded replies. The server really runs.

A change to the prompt, a tool or its result fails these tests, until you record again.
"""

import io
import os

import pytest
from agent import QUESTION, answer
from replay import open_model, recorded_model

pytestmark = pytest.mark.anyio

# Each recorded question, and words that its answer must hold.
EXPECTED = {
    QUESTION: "200 grams of lentils and 300 grams of carrots",
    "What can I make with rice?": "pilaf or rice pudding",
}
COOKING = "Cook flatbread for 2, from what is in the pantry."


@pytest.fixture
def model():
    """The recording, even if a provider is set up. Only `ladder exec -- pytest` replaces it."""
    url = os.environ.get("OPENAI_BASE_URL", "")
    is_gateway = url.startswith("http://127.0.0.1:") and url == os.environ.get("OPENAI_API_BASE")
    return open_model() if is_gateway else recorded_model()


@pytest.mark.parametrize("question", EXPECTED)
async def test_a_recorded_question(question, model):
    status, words = await answer(question, model)
    assert status == "answered", words
    assert EXPECTED[question] in words


async def test_cooking_needs_a_yes(model, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\ny\n"))
    assert (await answer(COOKING, model))[0] == "declined"
    status, words = await answer(COOKING, model)
    assert status == "answered" and "800g flour" in words
