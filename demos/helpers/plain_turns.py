"""Ask a model for its next turn in a conversation of plain text."""

import logging
import os
from typing import Any

from openai import OpenAI

from .providers import fitted, has_thought, text_of

log = logging.getLogger("lesson")


def next_turn(client: OpenAI, system: str, turns: list[str], **limits: Any) -> str:
    """The model's next turn, or nothing if it was cut off. `turns` go user, model, user."""
    messages: list[Any] = [{"role": "system", "content": system}]
    for n, turn in enumerate(turns):
        messages.append({"role": "assistant" if n % 2 else "user", "content": turn})
    for options in (limits, {}):  # A model that thinks can spend them before it writes a word.
        request = fitted(
            model=os.environ["OPENAI_MODEL"], messages=messages, temperature=0, **options
        )
        response = client.chat.completions.create(**request)
        text, cut_off = text_of(response).strip(), response.choices[0].finish_reason == "length"
        if text and not (cut_off and has_thought(response)):
            break
    log.info("Model wrote: %s", text)
    if cut_off:
        log.error("Code refused: the reply was cut off")
    return "" if cut_off else text


def cut(text: str, most: int) -> str:
    """Text that is too long says that it was cut."""
    return text if len(text) <= most else f"{text[:most]}... (cut short)"
