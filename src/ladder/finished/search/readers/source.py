"""Source code in any language. A passage is a definition, or a part of a long one."""

import re
from collections.abc import Iterator
from functools import cache

from ladder.finished.search.cutting import LONGEST_PASSAGE
from ladder.finished.search.readers.blocks import LONGEST_HEADING, Block, Heading, Place, Text
from ladder.finished.search.readers.terminal import shown_text

DEFINITION = re.compile(
    r"\s*+(?!(?:if|else|for|foreach|while|do|switch|case|try|catch|return|new|with|using)\b)(?:"
    r"(?:[a-z()]++ ){0,3}(?:def|class|function|fn|func|fun|struct|enum|interface|impl|trait|module)"
    r" [\w(][\w.:]*+\s*+(?:$|[^\w\s]|\w++ (?:\*?\w))"  # Languages that have a word for it.
    r"|(?>(?:[\w<>\[\],*&:~]++ ++)*)[\w*&:~]++\([^;]*\)[\w :<>\[\],]*+\{\s*$"  # C and its kin.
    r"|(?:export )?const \w++ = .*=> [{(]\s*$)"
)
PREAMBLE = ("#", "//", "/*", "*", "--", "@", "[")  # Comments and decorators above a definition.


@cache
def suffixes() -> frozenset[str]:
    """Those of every language that Pygments knows, and a few for settings and logs."""
    from pygments.lexers import get_all_lexers

    patterns = (name for _, _, names, _ in get_all_lexers(plugins=False) for name in names)
    known = {name[1:].lower() for name in patterns if re.fullmatch(r"\*\.[\w+]+", name)}
    return frozenset(known - {".eps", ".ps", ".pot", ".lock"} | {".conf", ".log"})


def read(data: bytes, suffix: str) -> Iterator[Block]:
    lines = shown_text(data).split("\n")
    start = size = 0
    open_at: list[int] = []  # The indents of the definitions that this line is inside.
    for at, line in enumerate(lines):
        code = line.lstrip()
        indent, defines = len(line) - len(code), DEFINITION.match(line[:300])
        after_blank = at > 0 and not lines[at - 1].strip()
        leaves = code and after_blank and open_at and indent <= open_at[-1]
        if defines or leaves or (after_blank and size > LONGEST_PASSAGE // 2):
            cut = at - (after_blank and lines[at - 2].endswith("*/") and at - 1 > start)
            while defines and cut > start and lines[cut - 1].lstrip().startswith(PREAMBLE):
                cut -= 1
            yield _code(lines, start, cut)
            start, size = cut, 0
        if defines or leaves:
            open_at = [outer for outer in open_at if outer < indent] + [indent] * bool(defines)
            yield Heading(code[:LONGEST_HEADING] if defines else "", indent, Place(at + 1, at + 1))
        size += len(line)
    yield _code(lines, start, len(lines))


def _code(lines: list[str], start: int, end: int) -> Text:
    return Text("\n".join(lines[start:end]), Place(start + 1), "code", verbatim=True)
