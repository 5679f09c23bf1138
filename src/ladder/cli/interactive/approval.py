"""A tool that may change something runs only after a yes: from a person, or from a flag."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ladder.display.terminal import at_a_terminal, read_line
from ladder.finished.calls.tool import Call, NotApproved, Tool
from ladder.run import Run

RISKS = {
    "destructive": "is marked as destructive",
    "writes": "is marked as changing something",
    "unmarked": "is not marked as read-only, so it may change something",
}


@dataclass
class Approval:
    """A yes belongs to one server's tool, and never passes to another that takes its name."""

    everything: bool  # --yes
    names: Sequence[str]  # --allow
    named: dict[str, str] = field(default_factory=dict)  # Each name, and its first tool's origin.
    always: set[tuple[str, str]] = field(default_factory=set)  # An origin, and its risk then.

    def bind(self, run: Run, tools: Sequence[Tool]) -> None:
        """Settle which tool each --allow means."""
        origins = {tool.name: tool.origin for tool in tools}
        for name in self.names:
            if name in origins:
                self.named[name] = origins[name]
            elif twins := [other for other in origins if other.endswith(f"__{name}")]:
                self.named[name] = "neither"
                run.notice(f"--allow {name} must name its server too, as in {' or '.join(twins)}.")
            else:
                run.notice(f"--allow names {name}, but no server has a tool of that name now.")

    def require(self, tool: Tool, call: Call) -> None:
        """Raises NotApproved, unless the call may run."""
        if tool.name in self.names:  # It may have appeared since the start.
            self.named.setdefault(tool.name, tool.origin)
        allowed = tool.origin in self.named.values() or (tool.origin, tool.risk) in self.always
        if not tool.risk or self.everything or allowed:
            return
        why = f"{tool.name} {RISKS[tool.risk]}"
        if not at_a_terminal():  # Whatever is in a pipe was written before the call was known.
            raise NotApproved(
                f"{call} was not approved, so it did not run. {why}, and there is no terminal to "
                f"ask at. To let it run, add --allow {tool.name}, or --yes for every tool."
            )
        reply = (read_line(f"{call}\n{why}. Run it? [y/N/always] ") or "").lower()
        if reply in ("a", "always"):
            self.always.add((tool.origin, tool.risk))
        elif reply not in ("y", "yes"):
            raise NotApproved(f"{call} was not approved, so it did not run.")
