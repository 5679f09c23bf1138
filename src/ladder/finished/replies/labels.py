"""Split a reply into `Label: text` sections, ignoring Markdown decoration around the labels."""

import re
from difflib import get_close_matches
from typing import NamedTuple

from ladder.errors import BadReply

NOTHING = ("", "-", "none", "null", "n/a")  # How a field is left empty.
PROSE_LIKE_LABELS = ("check", "think", "fallback")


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


OBSERVATION = label_pattern(
    "observation", "result", "tool result", "function result", "tool output", "function output"
)
ANSWER = label_pattern("final answer")
ANY_LABEL = re.compile(r"^[ \t>*_#`-]*+([A-Za-z][A-Za-z_ -]{2,20}?)[ \t*_`]*+:", re.MULTILINE)


def sections(text: str, pattern: re.Pattern[str]) -> list[Section]:
    """In an answer, a line such as "Check: the oil" is prose, unless its label is in capitals."""
    labels: list[re.Match[str]] = []
    for found in pattern.finditer(text):
        in_answer = labels and ANSWER.match(labels[-1][0])
        if not (in_answer and found[1].lower() in PROSE_LIKE_LABELS and not found[1].isupper()):
            labels.append(found)
    ends = [*(found.start() for found in labels[1:]), len(text)]
    return [
        Section(found[1].lower().replace("_", " "), text[found.end() : end].strip())
        for found, end in zip(labels, ends, strict=False)
    ]


def cut_invented(text: str, call: re.Pattern[str]) -> str:
    """Drop a result or an answer that the model wrote for its own call, and all that follows."""
    calls = (found for found in call.finditer(text) if not is_nothing(_first_line(text, found)))
    if not (first_call := next(calls, None)):
        return text
    invented = (label.search(text, first_call.end()) for label in (OBSERVATION, ANSWER))
    starts = [found.start() for found in invented if found]
    return text[: min(starts)].strip() if starts else text


def _first_line(text: str, label: re.Match[str]) -> str:
    return text[label.end() : label.end() + 200].lstrip().partition("\n")[0]


def refuse_misspelt_label(text: str, label: str) -> None:
    """An answer after a misspelt call was written without that call's result."""
    wanted = label.lower().replace("_", " ")
    for written in ANY_LABEL.findall(ANSWER.split(text)[0]):
        plain = re.sub("[_-]", " ", written.lower())
        is_label = written.lower().replace("_", " ") == wanted
        if not is_label and get_close_matches(plain, [wanted], cutoff=0.8):
            raise BadReply(f"`{written}:` is not a label, so nothing ran. Write `{label}:`.")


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
