"""Split a reply into `Label: text` sections, ignoring Markdown decoration around the labels."""

import re
from typing import NamedTuple

from ladder.errors import BadReply

NOTHING = ("", "none", "n/a", "na", "null", "-", "no action", "not needed")


class Section(NamedTuple):
    label: str  # Lower case, with spaces: "final answer".
    text: str


def label_pattern(*labels: str) -> re.Pattern[str]:
    """A label counts only at the start of a line."""
    names = "|".join(label.replace(" ", "[ _]") for label in labels)
    return re.compile(
        rf"^[ \t>*_#`•-]*+(?:\d++[.)][ \t*_]*+)?({names})(?: ?\d++)?[ \t*_`]*+"
        r"(?::(?:\*\*|__)?|(?<=done)\r?$)",
        re.IGNORECASE | re.MULTILINE,
    )


OBSERVATION = label_pattern("observation", "result", "tool result", "function result")


def sections(text: str, pattern: re.Pattern[str]) -> list[Section]:
    _, *parts = pattern.split(text)
    return [
        Section(label.lower().replace("_", " "), body.strip())
        for label, body in zip(parts[::2], parts[1::2], strict=True)
    ]


def cut_invented(text: str, call: re.Pattern[str]) -> str:
    """Drop an observation that the model wrote for its own call, and all that follows it."""
    first_call = call.search(text)
    invented = first_call and OBSERVATION.search(text, first_call.end())
    return text[: invented.start()].strip() if invented else text


def texts(found: list[Section], label: str) -> list[str]:
    """The different texts under one label, without placeholders such as "None"."""
    bodies = (section.text for section in found if section.label == label)
    return list(dict.fromkeys(body for body in bodies if not is_nothing(body)))


def is_nothing(text: str) -> bool:
    return text.strip(" \t\r\n*`[]().").lower() in NOTHING


def only_answer(answers: list[str]) -> str:
    if len(set(answers)) > 1:
        raise BadReply("The reply holds two different final answers. Give one.")
    return answers[0]
