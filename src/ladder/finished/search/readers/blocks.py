"""What every reader gives: headings, text and tables, each with its place in the file."""

from typing import Literal, NamedTuple

LONGEST_HEADING = 200  # Characters. It is repeated in every passage below it.
Kind = Literal["text", "row", "code"]


class Place(NamedTuple):
    line: int = 1
    last_line: int = 1
    page: int | None = None
    slide: int | None = None
    sheet: str | None = None
    part: str = ""


class Heading(NamedTuple):
    """It stands over what follows, until a heading of its level or a smaller one."""

    title: str  # An empty one only ends the headings before it.
    level: int
    place: Place


class Text(NamedTuple):
    text: str
    place: Place
    kind: Kind = "text"
    verbatim: bool = False  # Its line breaks are the file's own, so they can be counted.
    in_list: bool = False  # An item means little alone, so it joins the text before it.


class Row(NamedTuple):
    cells: list[str]
    place: Place


class Table(NamedTuple):
    rows: list[Row]
    has_header: bool | None = None  # None if the file does not say.


class Gap(NamedTuple):
    """Something in the file that could not be read, worded for a warning."""

    what: str


Block = Heading | Text | Table | Gap


class Unreadable(ValueError):
    """The whole file has nothing to search. The message gives the cause, and the fix if any."""


class Empty(Unreadable):
    """It holds nothing, or only white space."""


def one_line(text: str) -> str:
    return " ".join(text.split())


def some(names: list[str], most: int = 10) -> str:
    """A list for a warning, which stays short however many there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
