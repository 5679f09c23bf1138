"""The one kind of request that the planner makes: JSON that fits a schema."""

from typing import TYPE_CHECKING

from ladder.finished.agent.repair import Messages
from ladder.finished.calls.schemas import json_format
from ladder.finished.calls.tool import Schema
from ladder.run import Run

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion


def ask_for(name: str, schema: Schema, run: Run, messages: Messages) -> "ChatCompletion":
    return run.client.chat.completions.create(
        model=run.model, messages=messages, response_format=json_format(name, schema), temperature=0
    )
