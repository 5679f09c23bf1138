"""Offer the tools that matter, when there are too many to describe them all."""

import re
from collections.abc import Callable, Sequence

from ladder.finished.calls.schemas import parameters
from ladder.finished.calls.tool import Tool, object_schema
from ladder.finished.context.relevance import ranked
from ladder.finished.context.window import Window, estimate

FIND = "find_tools"
ALL_TOOLS_SHARE = 1 / 2  # Of the window. Tools that fit in this are all offered,
CHOSEN_SHARE = 1 / 3  # and otherwise those on offer take this much at most.
NAMES_SHARE = 1 / 12
MOST_TOOLS = 128  # OpenAI takes no more.
FOR_A_QUESTION = 8
FOR_A_SEARCH = 4
PATH = re.compile(r"(?<!\S)(?:[~.]*/|[A-Z]:\\)\S+")  # Its folders' names say nothing of the task.


class Menu:
    """Tools are added at the end, and removed only when room runs out: a server's cache holds."""

    def __init__(self, window: Window, size: Callable[[Tool], int]) -> None:
        """`size` is a tool's tokens, in the protocol's own wording."""
        self.window, self.size = window, size
        self.tools: dict[str, Tool] = {}
        self.names: list[str] = []
        self.partial = False

    @property
    def offered(self) -> list[Tool]:
        chosen = self.names if self.partial else self.tools
        return [self.tools[name] for name in chosen]

    def stock(self, tools: Sequence[Tool]) -> None:
        new = [tool.name for tool in tools if self.tools and tool.name not in self.tools]
        self.tools = {tool.name: tool for tool in tools}
        self.names = [name for name in self.names if name in self.tools]
        too_long = sum(map(self.size, tools)) > self.window.room * ALL_TOOLS_SHARE
        self.partial = len(tools) > 1 and (too_long or len(tools) > MOST_TOOLS)
        self.offer(new[:FOR_A_QUESTION])

    def choose_for(self, question: str) -> None:
        best = self._best(question)
        if not self.names:  # With few words in common, any tool is a better guess than none.
            self.offer(list(dict.fromkeys([*best, *self.tools]))[:FOR_A_QUESTION])
        elif not set(best[:FOR_A_SEARCH]) <= set(self.names):
            self.offer(best[:FOR_A_QUESTION])

    def offer(self, names: Sequence[str]) -> None:
        """Add these, best first. If room runs out, those that were offered longest ago go."""
        kept: list[str] = []
        used = 0
        for name in dict.fromkeys([*names, *reversed(self.names)]):
            used += self.size(self.tools[name])
            if kept and (used > self.window.room * CHOSEN_SHARE or len(kept) == MOST_TOOLS):
                break
            kept.append(name)
        self.names = [name for name in dict.fromkeys([*self.names, *names]) if name in kept]

    def finder(self) -> Tool:
        names = ", ".join(self.tools)
        listed = f": {names}" if estimate(names) <= self.window.room * NAMES_SHARE else ""
        about = f"Get more tools, by name or by what they do. There are {len(self.tools)}{listed}."
        return Tool(FIND, about, object_schema(query={"type": "string"}), self.find, read_only=True)

    def find(self, query: str) -> str:
        named = [name for name in query.replace(",", " ").split() if name in self.tools]
        found = list(dict.fromkeys([*named, *self._best(query)]))[:FOR_A_SEARCH]
        self.offer(found)
        if usable := [name for name in found if name in self.names]:
            return f"You can now call: {', '.join(usable)}."
        return "No tool has those words. Try other words, or a tool's name."

    def _best(self, query: str) -> list[str]:
        """The tools that share a word with the query, best first."""
        tools = list(self.tools.values())
        texts = [
            f"{t.server} {t.name} {t.name} {t.description} {' '.join(parameters(t))}" for t in tools
        ]
        return [tools[at].name for at in ranked(PATH.sub("", query), texts)]
