"""Decide whether a call that may destroy something runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ladder.display.terminal import at_a_terminal, read_line
from ladder.finished.calls.tool import Call, Tool
from ladder.run import Run


@dataclass
class Approval:
    run: Run
    everything: bool
    strict: bool
    allowed: set[str]  # Tools that need no further yes.
    unmarked: set[str] = field(default_factory=set)

    def guard(self, tools: Sequence[Tool]) -> list[Tool]:
        """By MCP's rules, a tool is destructive unless it is marked otherwise."""
        self.unmarked = {tool.name for tool in tools if tool.unmarked}
        return [replace(tool, destructive=tool.destructive or tool.unmarked) for tool in tools]

    def approve(self, call: Call) -> bool:
        if self.everything or call.tool in self.allowed:
            return True
        if call.tool in self.unmarked and not self.strict:
            return self._once_for_the_tool(call)
        why = "is not marked as safe" if call.tool in self.unmarked else "is destructive"
        reply = _choice(f"{call} {why}. Run it? (--yes skips this question.) [y/N/always] ")
        if reply in ("a", "always"):
            self.allowed.add(call.tool)
        return reply in ("y", "yes", "a", "always")

    def _once_for_the_tool(self, call: Call) -> bool:
        if not at_a_terminal():
            self.run.notice(
                f"{call.tool} is not marked as safe, and runs unasked because there is no "
                "terminal. --strict forbids that."
            )
        elif _choice(
            f"{call}\nThe server does not say whether {call.tool} changes anything. "
            "Let it run, now and from here on? [y/N] "
        ) not in ("y", "yes", "a", "always"):
            return False
        self.allowed.add(call.tool)
        return True


def _choice(question: str) -> str:
    return (read_line(question) or "").lower()
