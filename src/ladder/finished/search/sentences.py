"""Cut a passage into what an answer can quote: sentences, rows or lines, each with its place."""

import re
from dataclasses import dataclass, replace

from ladder.finished.search.cutting import SENTENCE_END
from ladder.finished.search.passages import Passage

ITEM = re.compile(r"\n(?=[ \t]*(?:[|*•-]|\d+[.)] ))")  # A table's row, or an item of a list.


@dataclass(frozen=True)
class Sentence:
    quote: Passage  # In the document's own words, and with its own line.
    before: str  # What is needed to read it: the sentence before, or a table's first line.

    @property
    def in_context(self) -> str:
        return "\n".join(filter(None, (self.quote.heading, self.before, self.quote.text)))


def sentences_of(passage: Passage) -> list[Sentence]:
    text, start, before, found = passage.text, 0, "", []
    by_line = passage.kind != "text"
    ends = [*re.finditer("\n", text)] if by_line else [*SENTENCE_END.finditer(text)]
    has_its_lines = passage.last_line - passage.line == text.count("\n")
    for end in sorted({*(match.end() for match in [*ends, *ITEM.finditer(text)]), len(text)}):
        if sentence := text[start:end].strip():
            quote = replace(passage, text=sentence)
            if has_its_lines:
                line = passage.line + text.count("\n", 0, text.index(sentence, start))
                quote = replace(quote, line=line, last_line=line + sentence.count("\n"))
            found.append(Sentence(quote, before))
            if not by_line or (sentence.startswith("|") and not before):
                before = sentence
        start = end
    return found
