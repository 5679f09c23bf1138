"""Offer the tools that matter, when there are too many to describe them all."""

import re
from collections.abc import Callable, Sequence

from ladder.finished.calls.schemas import parameters
from ladder.finished.calls.tool import Tool, object_schema
from ladder.finished.context.relevance import ranked
from ladder.finished.context.window import Window, estimate
from ladder.finished.search.terms import words

FIND = "find_tools"
ALL_TOOLS_SHARE = 1 / 2  # Of the window. Tools that fit in this are all offered,
CHOSEN_SHARE = 1 / 3  # and otherwise those on offer take this much at most.
NAMES_SHARE = 1 / 12
FOR_A_QUESTION = 8
FOR_A_SEARCH = 4
PATH = re.compile(r"(?<!\S)(?:[~.]*/|[A-Z]:\\)\S+")  # Its folders' names say nothing of the task.
# Everyday words, and the words that tools' descriptions use for them.
SAID_OTHERWISE = {
    "remember": "memory create add",
    "forget": "memory delete",
    "recall": "memory search",
    "remind": "memory search",
    "told": "memory search",
    "save": "write create",
    "make": "create",
    "change": "edit update",
    "fix": "edit update",
    "set": "edit update",
    "rename": "move",
    "remove": "delete",
    "find": "search",
    "look": "search read",
    "open": "read",
    "folder": "directory",
    "history": "log",
    "ago": "log",
}


class Menu:
    """Tools are added at the end, and removed only when room runs out: a server's cache holds."""

    def __init__(self, window: Window, size: Callable[[Tool], int], most: int) -> None:
        """`size` is a tool's tokens, in the protocol's own wording."""
        self.window, self.size, self.most = window, size, most
        self.tools: dict[str, Tool] = {}
        self.names: list[str] = []
        self.partial = False
        self.for_a_question = FOR_A_QUESTION
        self.fills_up = True  # With few words in common, is any tool a better guess than none?

    @property
    def offered(self) -> list[Tool]:
        chosen = self.names if self.partial else self.tools
        return [self.tools[name] for name in chosen]

    def stock(self, tools: Sequence[Tool]) -> None:
        new = [tool.name for tool in tools if self.tools and tool.name not in self.tools]
        self.tools = {tool.name: tool for tool in tools}
        self.names = [name for name in self.names if name in self.tools]
        too_long = sum(map(self.size, tools)) > self.window.room * ALL_TOOLS_SHARE
        self.partial = len(tools) > 1 and (too_long or len(tools) > self.most)
        self.offer(new[:FOR_A_QUESTION])

    def choose_for(self, question: str) -> None:
        best = self._best(question)
        if self.fills_up and not self.names:
            self.offer(list(dict.fromkeys([*best, *self.tools]))[: self.for_a_question])
        elif not set(best[:FOR_A_SEARCH]) <= set(self.names):
            self.offer(best[: self.for_a_question])

    def offer(self, names: Sequence[str]) -> None:
        """Add these, best first. If room runs out, those that were offered longest ago go."""
        kept: list[str] = []
        used = 0
        for name in dict.fromkeys([*names, *reversed(self.names)]):
            used += self.size(self.tools[name])
            if kept and (used > self.window.room * CHOSEN_SHARE or len(kept) == self.most):
                break
            kept.append(name)
        self.names = [name for name in dict.fromkeys([*self.names, *names]) if name in kept]

    def finder(self) -> Tool:
        names = ", ".join(self.tools)
        listed = f": {names}" if estimate(names) <= self.window.room * NAMES_SHARE else ""
        return Tool(
            FIND,
            f"Get more tools, by name or by what they do. There are {len(self.tools)}{listed}.",
            object_schema(query={"type": "string"}),
            self.find,
        )

    def find(self, query: str) -> str:
        named = [name for name in query.replace(",", " ").split() if name in self.tools]
        found = list(dict.fromkeys([*named, *self._best(query)]))[:FOR_A_SEARCH]
        self.offer(found)
        if usable := [name for name in found if name in self.names]:
            return f"You can now call: {', '.join(usable)}."
        return "No tool has those words. Try other words, or a tool's name."

    def _best(self, query: str) -> list[str]:
        return [tool.name for tool in matching(query, list(self.tools.values()))]


def matching(query: str, tools: Sequence[Tool]) -> list[Tool]:
    """The tools that share a word with the query, best first."""
    texts = [
        f"{t.server} {t.name} {t.name} {t.description} {' '.join(parameters(t))}" for t in tools
    ]
    query = PATH.sub("file", query)
    also = (SAID_OTHERWISE.get(word, "") for word in words(query))
    return [tools[at] for at in ranked(" ".join([query, *also]), texts)]
