"""Keep a large result out of the prompt, and let the model page through it or search it."""

import re
from functools import cached_property
from itertools import pairwise

from pydantic import BaseModel

from ladder.errors import ToolFailure
from ladder.finished.calls.tool import Tool
from ladder.finished.context.relevance import ranked_by_terms, term_line
from ladder.finished.context.window import estimate

# Up to 300 characters, ending at a line's end, else after an object or a word, else anywhere.
PIECE = re.compile(r"(?s).{1,300}\Z|.{1,300}\n|.{100,300}\},?|.{100,300} |.{1,300}")
READ = "read_result"
READ_SCHEMA = {
    "type": "object",
    "properties": {
        "result": {"type": "string", "description": "Its name, such as r1."},
        "search": {"type": "string", "description": "Words to look for."},
        "page": {"type": "integer", "minimum": 1},
    },
    "required": ["result"],
}


class LongResult(BaseModel):
    """Only the fields are saved. The rest is worked out once, when it is first needed."""

    text: str
    page_tokens: int  # Fixed for each result, so that its page numbers never shift.

    @cached_property
    def pieces(self) -> list[str]:
        return PIECE.findall(self.text)

    @cached_property
    def term_lines(self) -> list[str]:
        return list(map(term_line, self.pieces))

    @cached_property
    def pages(self) -> list[range]:
        """The positions of each page's pieces."""
        starts, used = [0], 0
        for at, size in enumerate(map(estimate, self.pieces)):
            if used and used + size > self.page_tokens:
                starts.append(at)
                used = 0
            used += size or 1
        return [range(*ends) for ends in pairwise([*starts, len(self.pieces)])]

    def page(self, number: int) -> str:
        return "".join(self.pieces[at] for at in self.pages[number - 1])

    def matches(self, words: str, skip: int = 0) -> tuple[str, int]:
        """The best pieces after the first `skip`, and how many more did not fit."""
        pieces = self.pieces[skip:]
        found, shown, used = ranked_by_terms(words, self.term_lines[skip:]), set[int](), 0
        for at in found:
            around = set(range(len(pieces))[max(at - 1, 0) : at + 2]) - shown  # A record may span.
            used += sum(estimate(pieces[near]) for near in around)
            if shown and used > self.page_tokens:
                break
            shown |= around
        parts = (("" if at - 1 in shown else "\n[...]\n") + pieces[at] for at in sorted(shown))
        return "".join(parts).strip(), len(set(found) - shown)


class LongResults(BaseModel):
    results: dict[str, LongResult] = {}
    count: int = 0

    def keep(self, text: str, page_tokens: int) -> str:
        """Gives the name by which the model can ask for it."""
        self.count += 1
        self.results[name := f"r{self.count}"] = LongResult(text=text, page_tokens=page_tokens)
        return name

    def discard_up_to(self, count: int) -> None:
        self.results = {name: kept for name, kept in self.results.items() if int(name[1:]) > count}

    def preview(self, name: str, question: str) -> str:
        """The first page, and the later parts that share words with the question."""
        kept = self.results[name]
        matches, _ = kept.matches(question, skip=len(kept.pages[0]))
        return "\n".join(filter(None, [kept.page(1).rstrip(), matches, self.pointer(name)]))

    def pointer(self, name: str) -> str:
        return (
            f"[This is not the whole result. It is kept as {name}, in "
            f"{len(self.results[name].pages)} pages. To see more, call {READ} with "
            f'"result": "{name}", and either "search": words or "page": a number.]'
        )

    def tool(self) -> Tool:
        about = "Search a long result that was shown only in part, or read one page of it."
        return Tool(READ, about, READ_SCHEMA, self.read, read_only=True)

    def read(self, result: str, search: str = "", page: int = 1) -> str:
        if (kept := self.results.get(result)) is None:
            raise ToolFailure(f"No result {result} is kept. Call the tool that gave it again.")
        if search.strip():
            matches, more = kept.matches(search)
            rest = f"\n[{more} weaker matches are not shown.]" if more else ""
            return matches + rest if matches else f"Nothing in {result} has those words."
        if page > len(kept.pages):
            raise ToolFailure(f"{result} has only {len(kept.pages)} pages.")
        return f"{kept.page(page)}\n[Page {page} of {len(kept.pages)}.]"
