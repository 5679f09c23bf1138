"""Ask the model one narrow question, after some examples, and get a reply that fits a schema."""

import json
from typing import Any

from ladder.finished.agent.repair import chat, with_repair
from ladder.finished.calls.schemas import json_format
from ladder.finished.calls.tool import Schema
from ladder.finished.replies.json_calls import read_object
from ladder.run import Run

Reply = dict[str, Any]
ATTEMPTS = 2


def ask(run: Run, prompt: str, examples: dict[str, Reply], request: str, schema: Schema) -> Reply:
    """Not every provider holds a model to the schema, so code validates too. Raises GaveUp."""
    written = {asked: json.dumps(reply, ensure_ascii=False) for asked, reply in examples.items()}
    return with_repair(
        run,
        chat(prompt, request, written),
        lambda run, messages: run.chat(messages, response_format=json_format("reply", schema)),
        lambda text: read_object(text, schema),
        ATTEMPTS,
    )
