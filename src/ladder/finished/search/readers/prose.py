"""Plain text, Markdown and reStructuredText. A passage is a paragraph, just as it was written."""

import re
from collections.abc import Iterator

from ladder.finished.search.cutting import paragraphs
from ladder.finished.search.readers.blocks import LONGEST_HEADING, Block, Heading, Place, Text
from ladder.finished.search.readers.drawn_tables import table_at
from ladder.finished.search.readers.terminal import shown_text

FENCE = re.compile(r"\s*(`{3,}(?=[^`]*$)|~{3,})")
HASHES = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
UNDERLINE = re.compile(r" {0,3}([=-])\1+\s*")
RST_UNDERLINE = re.compile(r"([=\-~^\"'`*+#_])\1{2,}\s*")


def read(data: bytes, suffix: str) -> Iterator[Block]:
    return read_prose(shown_text(data), rst=suffix == ".rst")


def read_prose(text: str, rst: bool = False) -> Iterator[Block]:
    lines = text.split("\n")
    styles: list[str] = [] if rst else ["=", "-"]  # Of underline, in the order of their levels.
    start, body = 0, 0  # Where the text that is not yet given begins, and where its headings end.
    at = top = _after_front_matter(lines)  # `top` is where the latest paragraph begins.
    level = 0
    while at < len(lines):
        if not lines[at].strip():
            at = top = at + 1
        elif not rst and FENCE.match(lines[at]):
            at = top = _after_fence(lines, at)
        elif found := table_at(lines, at):
            yield from _text(lines, start, body, at, keep_headings=False)
            yield found[0]
            start = body = at = found[1]
        elif titled := _heading(lines, at, at in (top, body), styles, rst):
            if titled.level <= level or any(line.strip() for line in lines[body:at]):
                yield from _text(lines, start, body, at)
                start = at
            yield titled
            body = at = titled.place.last_line
            level = titled.level
        else:
            at += 1
    yield from _text(lines, start, body, at)


def _text(
    lines: list[str], start: int, body: int, end: int, keep_headings: bool = True
) -> Iterator[Text]:
    """The paragraphs from `body` to `end`. The first begins with the headings from `start`."""
    found = [(body + line, text) for line, text in paragraphs("\n".join(lines[body:end]))]
    if start < body and (found or keep_headings):
        last = found[0][0] + found[0][1].count("\n") if found else body
        found[:1] = [(start + 1, "\n".join(lines[start:last]))]
    for line, text in found:
        yield Text(text, Place(line), verbatim=True)


def _heading(
    lines: list[str], at: int, opens_paragraph: bool, styles: list[str], rst: bool
) -> Heading | None:
    if len(lines[at]) > LONGEST_HEADING:
        return None
    if not rst and (found := HASHES.fullmatch(lines[at])):
        title = found[2].rstrip()
        title = bare if (bare := title.rstrip("#")).endswith(" ") else title  # But keep "C#".
        return Heading(title, len(found[1]), Place(at + 1, at + 1))
    rule = RST_UNDERLINE if rst else UNDERLINE
    overlined = bool(rule.fullmatch(lines[at])) and lines[at + 2 : at + 3] == [lines[at]]
    title, underline, *_ = [*lines[at + overlined : at + overlined + 2], ""]
    if opens_paragraph and title.strip() and (found := rule.fullmatch(underline)):
        if (style := found[1] * (1 + (overlined and rst))) not in styles:
            styles.append(style)
        return Heading(title, styles.index(style) + 1, Place(at + 1, at + overlined + 2))
    return None


def _after_front_matter(lines: list[str]) -> int:
    """Settings between two `---` lines at the top are text, but hold no heading."""
    return lines.index("---", 1) + 1 if lines[0] == "---" and "---" in lines[1:100] else 0


def _after_fence(lines: list[str], at: int) -> int:
    mark = FENCE.findall(lines[at])[0]
    for end in range(at + 1, len(lines)):
        if (line := lines[end].strip()).startswith(mark) and not line.strip(mark[0]):
            return end + 1
    return len(lines)
