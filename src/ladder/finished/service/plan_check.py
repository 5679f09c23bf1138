"""Hold a model's valid steps against the task: is anything made up, left out or only pretended?

Code checks where each value came from. What the task's words mean is left to narrow questions.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby

from ladder.errors import BadReply
from ladder.finished.service.part_question import KINDS, asked_by
from ladder.finished.service.refusal import NotUnderstood
from ladder.finished.service.steps import REFERENCE, WORDY, Json, Step, referred_to
from ladder.helpers import agent_questions, agent_quotes, agent_targets, agent_tools
from ladder.text import as_text, shorten

NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
LONGEST_JOINT = 4  # Bytes. So little between two parts, such as "then", is not asked about.
DOES = {"todo_add": "add", "todo_delete": "delete", "remember": "store", "reason": "pause"}


@dataclass
class Check:
    task: str
    known: str  # What the model is shown of the next two.
    todos: list[Json]
    keys: list[str]
    ask: agent_questions.Ask
    # A change that a plan and a question agreed on, with its words. A later plan must keep it.
    agreed: dict[str, str] = field(default_factory=dict)

    def whole(self, steps: list[Step]) -> None:
        """Raises BadReply if another try may mend the plan, and NotUnderstood if none can."""
        for at, step in enumerate(steps):
            self._check_values(step, steps[:at])
        try:
            agent_targets.check_targets(self.task, steps, self.todos, self.keys, self.ask)
            self._check_parts(steps)
            agent_questions.check_whole(self.task, steps, self.ask)
        except ValueError as fault:
            raise BadReply(str(fault)) from fault

    def _check_values(self, step: Step, earlier: list[Step]) -> None:
        """What is stored comes from the task, from memory, or from an earlier step."""
        given, source = step["arguments"], f"{self.task}\n{self.known}"
        if not is_from(step["part"], self.task):
            raise BadReply(f"The task does not ask for this: {step['part']!r}.")
        if step["tool"] == "calculator" and not is_a_sum(given["expression"]):
            raise BadReply(f"{given['expression']!r} is not one sum of numbers.")
        if "value" in given and any(before["tool"] in WORDY for before in earlier):
            return  # Unless the part gives it, it will be read out of that result.
        stored = REFERENCE.sub(" ", as_text(given.get("text", given.get("value", ""))))
        is_given = is_from(NUMBER.sub(" ", stored), NUMBER.sub(" ", source))
        if not (is_given and all(_has_number(source, n) for n in NUMBER.findall(stored))):
            raise BadReply(
                f"The task does not give {stored!r}. Copy its words, or use a step's result."
            )

    def _check_parts(self, steps: list[Step]) -> None:
        """Each change was asked for by its part, and all that the task asks for has a step."""
        planned = Counter(map(_kind, steps))
        if any("when" in step for step in steps):
            planned["answer"] += 1  # To judge a condition is to look something up.
        if dropped := self.agreed.keys() - planned.keys():
            raise _needs(self.agreed[min(dropped)], min(dropped))
        own: dict[str, list[Step]] = {words: [] for words in left_out(self.task, steps)}
        for number, step in enumerate(steps, start=1):
            only_feeds_another = _kind(step) == "answer" and number in referred_to(steps)
            if not (only_feeds_another or _kind(step) == "pause"):
                own.setdefault(step["part"], []).append(step)
        for words, its_steps in own.items():
            self._check_part(words, its_steps, planned)

    def _check_part(self, words: str, its_steps: list[Step], planned: Counter[str]) -> None:
        changed = [step["arguments"].get("id") for step in its_steps]
        todo = "; ".join(shorten(t["text"], 100) for t in self.todos if t["id"] in changed)
        overwrites = any(step["arguments"].get("key") in self.keys for step in its_steps)
        for context in agent_questions.contexts(words, self.task):
            kinds = asked_by(words, context, self.ask, todo)
            asked = Counter("store" if overwrites and kind == "reword" else kind for kind in kinds)
            del asked["nothing"]
            unasked = set(map(_kind, its_steps)) - {"answer", *asked}
            undone = asked - planned if its_steps else asked
            if not (unasked or undone):
                self.agreed |= {_kind(step): words for step in its_steps if _kind(step) != "answer"}
                return
        if "device" in asked:
            raise NotUnderstood(words)
        if unasked:
            raise BadReply(f"{words!r} does not ask to {KINDS[min(unasked)]}. Leave that out.")
        raise _needs(words, min(undone))


def _needs(words: str, kind: str) -> BadReply:
    return BadReply(f"{words!r} needs a further step, to {KINDS[kind]}.")


def _kind(step: Step) -> str:
    """Which of KINDS a step does."""
    if step["tool"] != "todo_update":
        return DOES.get(step["tool"], "answer")
    given = step["arguments"]
    return "reword" if given.get("text") else "finish" if given.get("done") else "reopen"


def left_out(task: str, steps: list[Step]) -> list[str]:
    """The stretches of the task that no step quotes."""
    letters, quoted = [letter.lower() for letter in task], set[int]()
    for step in steps:
        part = [letter.lower() for letter in step["part"]]
        for at, _, size in SequenceMatcher(None, letters, part, False).get_matching_blocks():
            quoted.update(range(at, at + size))
    runs = groupby(range(len(task)), quoted.__contains__)
    gaps = ("".join(task[at] for at in run) for is_quoted, run in runs if not is_quoted)
    return [
        gap.strip(" \n,.;")
        for gap in gaps
        if len(agent_quotes.plain(gap).encode()) > LONGEST_JOINT or NUMBER.search(gap)
    ]


def is_from(words: str, source: str) -> bool:
    """Models inflect and reorder what they copy, so half of it is enough."""
    return agent_quotes.share_in(words, source) >= 0.5


def is_a_sum(expression: str) -> bool:
    try:
        agent_tools.check_sum(REFERENCE.sub("(1)", expression))
    except agent_tools.NotOneSum:
        return False
    return True


def _has_number(source: str, number: str) -> bool:
    """1,200 and 1.200 may be 1200, and 9,50 may be 9.5. But the code 0472 is not 472."""

    def readings(written: str) -> set[str]:
        decimal = re.sub(r"(\.\d*?)0+$", r"\1", written.replace(",", ".")).rstrip(".")
        return {decimal, re.sub(r"[.,](?=\d{3})", "", written)}

    return any(readings(number) & readings(found) for found in NUMBER.findall(source))
