"""The one kind of request that the planner makes: for JSON that fits a schema."""

from functools import partial
from typing import TYPE_CHECKING

from ladder.finished.agent.repair import Messages, with_repair
from ladder.finished.calls.schemas import json_format
from ladder.finished.calls.tool import Schema
from ladder.finished.replies.json_calls import read_object
from ladder.finished.service.steps import Json
from ladder.run import Run

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion


def reply_to(name: str, schema: Schema, run: Run, messages: Messages) -> "ChatCompletion":
    return run.chat(messages, response_format=json_format(name, schema))


def ask(run: Run, messages: Messages, schema: Schema) -> Json:
    """The reply to a narrow question. Raises GaveUp if none fits the schema."""
    propose = partial(reply_to, "answer", schema)
    return with_repair(run, messages, propose, lambda text: read_object(text, schema))
