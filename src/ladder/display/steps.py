"""A run's events as the steps of the player: who acted, and what is new in each request."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Literal

from ladder.run import Event, Kind, Part, Place

Actor = Literal["user", "code", "model", "tool"]
ROLES: dict[Kind, tuple[Actor, str]] = {  # Who acts, and what a newcomer should know about it.
    "asked": ("user", "These are the user's words."),
    "note": ("code", "The script reports what it is doing."),
    "notice": ("code", "The script has something to tell the user."),
    "sent": ("code", "Code asks the model. It remembers nothing, so this is all that it gets."),
    "received": ("model", "This is only text. Nothing runs until code has read it."),
    "guided": ("code", "The model is small, so code turns this into the requests that follow."),
    "assembled": ("code", "Code made this of what the model wrote. The script sees only this."),
    "proposed": ("model", "This is only text. Nothing runs until code has read it."),
    "checked": ("code", "Code trusts nothing until it has checked it."),
    "refused": ("code", "A check failed, so code does not act on this."),
    "mcp": ("code", "Code talks to an MCP server. The model takes no part."),
    "told": ("code", "Code sends this to the server."),
    "served": ("tool", "This came from the server."),
    "progress": ("tool", "The tool is still at work."),
    "returned": ("tool", "Code called a real function, which gave this."),
    "failed": ("tool", "The call failed, and this is why."),
    "ended": ("code", "The script returns this to the user."),
}


@dataclass(frozen=True)
class Step:
    kind: Kind
    label: str
    text: str
    place: Place | None = None
    request: tuple[tuple[Part, int], ...] = ()  # Each part, and how much of it was sent before.
    mcp: tuple[Part, ...] = ()
    tokens: int = 0
    seconds: float = 0.0

    @property
    def actor(self) -> Actor:
        return ROLES[self.kind][0]

    @property
    def about(self) -> str:
        return ROLES[self.kind][1]


def steps_of(events: Sequence[Event]) -> list[Step]:
    steps: list[Step] = []
    requests: list[tuple[Part, ...]] = []
    guided: list[tuple[Part, ...]] = []
    for event in _as_they_went(events):
        step = Step(event.kind, event.label, event.text, event.place)
        step = replace(step, tokens=event.tokens, seconds=event.seconds)
        last = steps[-1] if steps else None
        if event.kind == "note" and set(event.text) == {"-"}:
            continue  # A rule across the terminal.
        if event.kind == "sent":
            marked = compared(event.parts, requests)
            requests.append(event.parts)
            step = replace(step, label=f"Request {len(requests)}", text="", request=marked)
        elif event.kind == "guided":
            step = replace(step, request=compared(event.parts, guided))
            guided.append(event.parts)
        elif event.kind == "proposed" and last and last.kind == "assembled":
            continue  # The script only shows that reply.
        elif event.kind == "received":
            step = replace(step, label="Model wrote")
        elif event.kind == "proposed" and last and last.kind == "received":
            steps.pop()  # The script only shows the reply that has just come.
            step = replace(last, kind="proposed")
        elif event.kind == "proposed" and not requests:  # Whatever it says, no model was asked.
            step = replace(step, kind="note")
        elif event.kind == "mcp":
            step = replace(step, mcp=event.parts)
        if last and last.kind == "mcp" and (step.kind == "mcp" or step.actor == "tool"):
            steps.pop()  # Messages go with the result that they led to.
            text = f"{last.text}, {step.text}" if step.kind == "mcp" else step.text
            place = step.place if step.kind == "mcp" else last.place
            step = replace(step, text=text, mcp=last.mcp + step.mcp, place=place)
        steps.append(step)
    return steps


def _as_they_went(events: Sequence[Event]) -> list[Event]:
    """A guided request was never sent as it stood, and its reasoning is in what the model wrote."""
    guided = {id(event.parts) for event in events if event.kind == "guided"}
    return [
        event
        for event in events
        if event.kind != "reasoned" and not (event.kind == "sent" and id(event.parts) in guided)
    ]


def compared(
    request: Sequence[Part], earlier: Sequence[Sequence[Part]]
) -> tuple[tuple[Part, int], ...]:
    """Each part, with how many of its characters were in the request that this one goes on from.

    That is usually the last one, but a lead agent goes on from before its subagent's.
    """
    messages = _messages(request)

    def is_continued(other: Sequence[Part]) -> bool:
        before = _messages(other)
        return len(before) < len(messages) and before == messages[: len(before)]

    last = earlier[-1] if earlier else ()
    base = next(filter(is_continued, reversed(earlier)), last)
    return tuple(zip(request, _repeated(request, base), strict=True))


def _messages(request: Sequence[Part]) -> list[Part]:
    return [part for part in request if part.is_message]


def _repeated(request: Sequence[Part], other: Sequence[Part]) -> list[int]:
    unmatched, counts = list(other), []
    for part in request:
        if part in unmatched:
            unmatched.remove(part)  # A message that is said again is new.
            counts.append(len(part.text))
        else:
            alike = (old.text for old in unmatched if old.name == part.name)
            counts.append(max((_shared(part.text, text) for text in alike), default=0))
    return counts


def _shared(new: str, old: str) -> int:
    """The length of the whole lines that both begin with."""
    return commonprefix([new, old + "\n"]).rfind("\n") + 1
