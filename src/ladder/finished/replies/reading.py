"""What a reply can mean, and what every reader does first."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ladder.errors import UNREADABLE_CALL, BadReply
from ladder.finished.calls.arguments import read_number
from ladder.finished.calls.tool import Call
from ladder.text import shorten

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion

TAG = "(?:think|thinking|reasoning)>"
# Within a sentence, a tag is only being talked about.
NO_MENTION = r"""(?!(?<=[ `"'])</?\w+>(?-i:[`"',.]| [a-z]))"""
REASONING_END = re.compile(f"{NO_MENTION}</{TAG}", re.IGNORECASE)
REASONING_START = re.compile(f"{NO_MENTION}<{TAG}", re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    value: Any

    @property
    def plain(self) -> Any:
        """The value, as a number if that loses nothing: "007" and "1.10" stay text."""
        text = self.value.strip("*` ") if isinstance(self.value, str) else ""
        number = read_number(text)
        return number if number is not None and str(number) == text else self.value


@dataclass(frozen=True)
class Decline:
    reason: str


Reading = Call | Answer | Decline


def require_finished(response: "ChatCompletion") -> None:
    if response.choices[0].finish_reason == "length":
        raise BadReply("The output is truncated at the token limit. Reply more briefly.")
    if response.choices[0].finish_reason == "content_filter":
        raise BadReply("The provider's content filter cut the reply off.")
    if str(response.choices[0].finish_reason) == UNREADABLE_CALL:
        cause = shorten((response.model_extra or {})["error"], 300)
        raise BadReply(f"The server could not read the reply ({cause}). Mind its syntax.")


def text_of(response: "ChatCompletion") -> str:
    """The finished, non-empty text of a reply. Reasoning fields are never used in its place."""
    require_finished(response)
    message = response.choices[0].message
    if message.refusal:
        raise BadReply(f"The model refused: {message.refusal}")
    extra = message.model_extra or {}
    if not message.content and (extra.get("reasoning") or extra.get("reasoning_content")):
        raise BadReply("The reply is empty: all the output went into reasoning. Give the reply.")
    return without_reasoning(message.content or "")


def without_reasoning(text: str) -> str:
    """Drop everything up to a closing reasoning tag, drafts of calls included."""
    with suppress(ValueError, RecursionError):
        json.loads(text)
        return text.strip()  # Nothing but JSON, so any tag is inside one of its strings.
    text = REASONING_END.split(text)[-1].strip()
    if REASONING_START.search(text):
        raise BadReply("The output is truncated: its reasoning never ends. Reply more briefly.")
    if not text:
        raise BadReply("The reply is empty.")
    return text
