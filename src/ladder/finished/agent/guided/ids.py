"""Keep track of ids, and of which tools take them. A small model guesses ids, and mixes them up."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from ladder.finished.calls.schemas import alternatives, parameters
from ladder.finished.calls.tool import Call, Schema, Tool
from ladder.finished.search.terms import terms
from ladder.text import as_text

LAST_WORD = r"(?:^|(?<!_or)_)"  # `name_or_id` and `nameOrId` take more than ids.
ID_NAME = re.compile(rf"{LAST_WORD}(?:id|uuid|sha|sku|serial)$|(?<!Or)(?<=[a-z])I[dD]$")
KEY_NAME = re.compile(rf"{LAST_WORD}(?:code|number|no|ref|key)$")  # If it is all a tool takes.
WORD = re.compile(r"\w+(?:[-:/.]\w+)*")
READING = "get find search list lookup read show fetch describe"
NOT_A_KIND = set(terms(f"{READING} id uuid code number no ref key serial detail info"))
MOST_IDS = 300
MOST_CHOICES = 40


def only_reads(tool: Tool) -> bool:
    """Good enough to steer by. Approval never relies on a name."""
    return tool.read_only or (tool.unmarked and bool(_words(tool.name) & set(terms(READING))))


def key_of(tool: Tool) -> str | None:
    """The argument by which a tool picks one thing, if it is that kind of tool."""
    required = alternatives(tool.schema, tool.schema)[0].get("required", [])
    if len(required) != 1 or not (form := _form(tool, required[0])) or "enum" in form:
        return None
    named = ID_NAME.search(required[0]) or KEY_NAME.search(required[0])
    return str(required[0]) if named or form.get("type") == "integer" else None


def kind_taken(tool: Tool) -> set[str]:
    """{"book"} for `get_loans(book_id)`, and for `get_book(id)`."""
    key = key_of(tool)
    return (_words(key) - NOT_A_KIND or _words(tool.name) - NOT_A_KIND) if key else set()


def is_made_up(tool: Tool, name: str, value: object, known: str) -> bool:
    """An id that nobody gave, or a name in an id's place."""
    if not ID_NAME.search(name):  # A small number may have been worked out.
        return (
            name == key_of(tool) and type(value) is int and value > 99 and f"{value}" not in known
        )
    text = as_text(value)
    return _bare(text) not in _bare(known) or bool(re.fullmatch(r"\D+ \D+", text))


@dataclass
class KnownIds:
    takers: dict[str, set[str]] = field(default_factory=dict)  # Each id, and the tools made for it.

    def note(self, text: str, tools: Sequence[Tool], source: Tool | None = None) -> None:
        """The word before an id says its kind: "vendor 72". If not, `search_books` gives books."""
        kinds = {tool.name: kind_taken(tool) for tool in tools}
        usual = _words(source.name) - NOT_A_KIND - kind_taken(source) if source else set()
        words = WORD.findall(text)
        for label, word in zip(["", *words], words, strict=False):
            is_key = bool(ID_NAME.search(label))
            if not (is_key or re.search(r"\d", word)):
                continue
            said = _words(label) - NOT_A_KIND
            found = {name for name, kind in kinds.items() if kind & said}
            if not found and not (is_key and said):
                found = {name for name, kind in kinds.items() if kind & usual}
            self.takers[word] = self.takers.pop(word, set()) | found
        self.takers = dict(list(self.takers.items())[-MOST_IDS:])

    def untried(self, tool: Tool, tried: Sequence[Call], unsorted: bool) -> Sequence[str | int]:
        """The latest ids of this tool's kind. With `unsorted`, those of no known kind too."""
        key = key_of(tool) or ""
        used = {as_text(call.arguments.get(key)) for call in tried if call.tool == tool.name}
        words = [
            word
            for word, takers in self.takers.items()
            if word not in used and (tool.name in takers or (unsorted and not takers))
        ]
        if _form(tool, key).get("type") == "integer":
            numbers = [int(word) for word in words if re.fullmatch("[0-9]{1,18}", word)]
            return numbers[-MOST_CHOICES:]
        return words[-MOST_CHOICES:]


def _words(name: str) -> set[str]:
    return set(terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _form(tool: Tool, name: str) -> Schema:
    return alternatives(parameters(tool).get(name), tool.schema)[0]


def _bare(text: str) -> str:
    """So that "truck 12" vouches for `truck_12`."""
    return re.sub(r"[\W_]+", "", text).casefold()
