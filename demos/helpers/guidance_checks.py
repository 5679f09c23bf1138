"""What code checks of a call that a small model proposes, before the call is handed on.

These make a small model useful, not safe: approval in code is still the guard on writes.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from .guidance_questions import Questions
from .retelling import Made, Story, as_text, pieces
from .signatures import simplified

Json = dict[str, Any]
MANY = 10  # Tools. With more, `guidance_menus.py` takes over some of the work.


@dataclass
class Checks:
    story: Story
    tools: dict[str, Json]
    model: Questions
    marks: Mapping[str, bool]  # Whether a tool only reads, where its server says.

    @property
    def has_many_tools(self) -> bool:
        return len(self.tools) > MANY

    def objection(self, move: Json) -> str:
        """Why the call must not be made, or "" if it may."""
        if "arguments" not in move:
            return "it would reply, but something is missing."
        return self.repeated(move) or self.made_up(move) or self.unasked(move)

    def repeated(self, move: Json) -> str:
        call, result = as_text(move["tool"], move["arguments"]), self.known_result(move)
        if result is None:
            return ""
        may_wait = not self.is_write(move) and self.model.state_of(result) == "under way"
        return "" if may_wait else f"{call} was already called."

    def made_up(self, move: Json) -> str:
        """Of the required values, one must come from somewhere. So must each code, like XY-12."""
        story, schema = self.story, simplified(self.tools[move["tool"]].get("parameters"))
        results = (made.result for made in story.steps)
        known = " ".join([story.instructions, story.earlier, story.request, *results]).casefold()
        free = (n for n in schema.get("required", []) if not is_a_choice(schema["properties"][n]))
        values = [str(move["arguments"][name]).casefold() for name in free]
        if codes := [code for code in filter(is_code, values) if not holds(known, code)]:
            return f"{codes[0]!r} is in neither the request nor a result."
        noted = f"{move.get('which_is')} {move['asked_for']}"  # Words may be translated there.
        if not values or any(is_known(value, known, noted) for value in values):
            return ""
        given = numbers(" ".join(values))
        if given and given & numbers(str(self.model.stated_numbers())):  # As in "a dozen".
            return ""
        return f"{values[0]!r} is in neither the request nor a result."

    def unasked(self, move: Json) -> str:
        call, model = as_text(move["tool"], move["arguments"]), self.model
        if not self.is_write(move) or (self.is_wanted(move["tool"]) and model.may_go_ahead(call)):
            return ""
        return f"{call} would change something, and the request does not call for that now."

    def is_wanted(self, tool: str) -> bool:
        """One change may need the same tool again. Among many tools it may need two, as in git."""
        if self.has_many_tools or tool in self.changed_by():
            return self.model.wants_a_change()
        return self.change_is_due()

    def is_finished(self, move: Json) -> bool:
        """Once it has what it needs, a small model often adds a repeat, or a write."""
        is_call = "arguments" in move
        if not self.story.steps and len(self.tools) == 1:
            return not is_call or self.calculates_another_thing(*self.tools.values())
        if not self.story.steps:  # Where no one tool gives the answer, it would rather invent one.
            return not (is_call or self.model.needs_a_tool())
        if is_call and self.known_result(move) is not None:
            return (move["missing"] is None or self.is_write(move)) and not self.just_failed()
        if move["missing"] is not None:
            return False
        return not is_call or (self.is_write(move) and not self.change_is_due())

    def calculates_another_thing(self, tool: Json) -> bool:
        """A needless lookup does little harm, but a wrong sum would pass for the answer."""
        return self.model.use_of(tool) == "calculating" and not self.model.fits(tool)

    def overlooks_its_tool(self, move: Json) -> bool:
        """Given one tool, such as for SQL, a small model may still answer from its head."""
        if self.story.steps or "arguments" in move or len(self.tools) > 1:
            return False
        return self.model.fits(*self.tools.values())

    def may_write_instead(self, refused: Json) -> bool:
        """Denied one tool, a small model takes another, also one that writes."""
        if self.is_write(refused) or not self.change_is_due():
            return False
        return self.model.wants_a_change(refused.get("missing"))

    def change_is_due(self) -> bool:
        """The user asked for more changes than have been made."""
        made = len(self.changed_by())
        return self.model.wants_a_change() and (not made or made < len(self.model.changes()))

    def changed_by(self) -> list[str]:
        """The tool of each write that did not fail."""
        writes = (made for made in self.story.steps if self.writes(made.tool))
        return [made.tool for made in writes if not self.has_failed(made)]

    def known_result(self, move: Json) -> str | None:
        """What this very call gave before, unless it reads, and something was written since."""
        steps = self.story.steps
        for at, made in reversed(list(enumerate(steps))):
            if (made.tool, made.arguments) == (move["tool"], move["arguments"]):
                is_stale = any(self.writes(later.tool) for later in steps[at + 1 :])
                return None if is_stale and not self.writes(made.tool) else made.result
        return None

    def without_failures(self, keep_last: bool = False) -> Story:
        steps = self.story.steps
        last = steps[-1:] if keep_last else []
        kept = [step for step in steps[: len(steps) - len(last)] if not self.has_failed(step)]
        return replace(self.story, steps=kept + last)

    def for_the_answer(self) -> Story:
        """Without the lookups that failed, if a later one did not."""
        steps = self.story.steps
        kept = [step for step in steps if not self.has_failed(step) or self.writes(step.tool)]
        return self.story if self.just_failed() else replace(self.story, steps=kept)

    def just_failed(self) -> list[str]:
        """The tools that have failed since the last call that did not."""
        failed = takewhile(self.has_failed, reversed(self.story.steps))
        return [made.tool for made in failed]

    def has_failed(self, made: Made) -> bool:
        """A result has no mark for an error. The model is asked, of a write or a short result."""
        filled = [piece for piece in pieces(made.result) if not piece.endswith("[]")]
        may_have = len(filled) <= 1 or self.writes(made.tool)
        return may_have and self.model.state_of(made.result) == "failed"

    def is_write(self, move: Json) -> bool:
        return "arguments" in move and self.writes(move["tool"])

    def writes(self, name: str) -> bool:
        if name in self.marks or name not in self.tools:
            return not self.marks.get(name, False)
        return not self.model.only_reads(self.tools[name])


def is_a_choice(schema: Json) -> bool:
    parts = [schema["items"]] if "items" in schema else schema.get("anyOf", [])
    return "enum" in schema or schema.get("type") == "boolean" or any(map(is_a_choice, parts))


def is_code(value: str) -> bool:
    """Letters and digits in one word. A path is no code, nor is a date with its time."""
    return bool(re.fullmatch(r"(?=.*\d)(?=.*[a-z]{2})[\w-]+|[a-z]-\d+", value))


def holds(known: str, code: str) -> bool:
    """The whole code, however its parts are joined: "truck 12" holds truck_12."""
    parts = r"[\W_]?".join(re.findall(r"[^\W\d_]+|\d+", code))
    return bool(re.search(rf"(?<![a-z\d]){parts}(?![a-z\d])", known))


def is_known(value: str, known: str, noted: str) -> bool:
    """A short value with digits needs a known number. For any other, one known word will do."""
    if numbers(value) & numbers(known):
        return True
    if numbers(value) and len(value.split()) < 4:
        return False
    if not words(value):
        return bool(value)
    return value in known or bool(words(value) & words(f"{known} {noted}"))


def numbers(text: str) -> set[str]:
    """Without outer zeros, so that 0.08 meets 8%, and 5000 meets 5,000. So 7 also meets 700."""
    return {digits.strip("0") for digits in re.findall(r"\d+", text)}


def words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]+", text.casefold()))
