"""Hold a model's valid steps against the task: is anything made up, left out or only pretended?"""

import re
from dataclasses import dataclass, field

from ladder.errors import BadReply, ToolFailure
from ladder.finished.search.evidence import NUMBER, facts
from ladder.finished.service.calculator import read_expression
from ladder.finished.service.refusal import NotUnderstood
from ladder.finished.service.steps import REFERENCE, Step
from ladder.text import as_text

CLAUSE_END = re.compile(r"[,;.?!](?:\s|$)|\n|\s(?:and|then|but|&)\s", re.IGNORECASE)
CONDITIONAL = re.compile(r"\b(?:if|unless)\b", re.IGNORECASE)
COURTESY = facts("hi hello hey please pls thanks thank you could can would me my I also now okay")
READINGS = facts("weather forecast temperature")
SKY = READINGS | facts("rain rainy sunny cloudy windy snow")
LOOKUPS = ("weather", "search", "recall", "todo_list")
CHANGES = ("remember", "todo_add", "todo_update", "todo_delete")
OUTWARD = re.compile(  # What people ask of an assistant, and none of the tools does.
    r"(?:(?:and|then|also|please) )*(?:book|buy|call|e-?mail|fax|forward|message|order|pay|phone|"
    r"play|post|print|reserve|ring|send|share|text|translate|upload) ",
    re.IGNORECASE,
)
THE_LIST = re.compile(r"\b(?:list|to-?dos?)\b", re.IGNORECASE)


@dataclass
class Review:
    task: str
    known: str
    doubted: set[str] = field(default_factory=set)

    def without_run_on(self, written: list[Step]) -> list[Step]:
        """A small model runs on after the task, and copies the todos that it was shown."""
        for at, step in enumerate(written):
            if at and step["tool"] in CHANGES and self._is_made_up(step.get("part")):
                written = written[:at]
                break
        while written[1:] and (self._is_made_up(written[-1].get("part")) or _adds_again(written)):
            written = written[:-1]
        return written

    def _is_made_up(self, part: object) -> bool:
        said = facts(as_text(part or ""))
        return len(said - facts(self.task)) > len(said) / 2

    def check(self, steps: list[Step], parts: list[str]) -> None:
        """Raises BadReply if another try may mend it, and NotUnderstood if none can."""
        for at, (step, part) in enumerate(zip(steps, parts, strict=True)):
            if self._is_made_up(part):
                cause = f"The task does not ask for this: {part!r}."
                self._doubt(cause, always=step["tool"] in CHANGES)
            self._check_is_no_pretence(step, part)
            self._check_numbers(step)
            self._check_sky(step, steps[:at])
            self._mend_todo(step, steps[:at])
        self._check_conditions(steps)
        self._check_whole(steps, parts)

    def _doubt(self, cause: str, always: bool = False) -> None:
        """As a rule said only once, because the model may be right after all."""
        if always or cause not in self.doubted:
            self.doubted.add(cause)
            raise BadReply(cause)

    def _check_is_no_pretence(self, step: Step, part: str) -> None:
        """Told to send something, the model searches for it, or puts it on the list."""
        before, found, after = self.task.lower().rpartition(part.lower())
        if found and OUTWARD.match(part):
            is_an_item = THE_LIST.search(part + after) or not THE_LIST.search(before[-20:])
            if step["tool"] in LOOKUPS or (step["tool"] == "todo_add" and not is_an_item):
                raise NotUnderstood(part)

    def _check_numbers(self, step: Step) -> None:
        if step["tool"] == "calculator":
            given = step["arguments"]
            if CONDITIONAL.search(self.task):  # Its comparison is judged later, as "when".
                given["expression"] = re.split(r" *[<>]", given["expression"])[0]
            try:
                read_expression(REFERENCE.sub("(1)", given["expression"]))
            except ToolFailure as failure:
                raise BadReply(str(failure)) from failure
        stored = " ".join(as_text(step["arguments"].get(name, "")) for name in ("text", "value"))
        new = facts(REFERENCE.sub("", stored)) - facts(f"{self.task} {self.known}")
        for number in sorted(filter(NUMBER.fullmatch, new)):
            self._doubt(f"The task does not give {number}. Get it from a step, as in {{step1}}.")

    def _check_sky(self, step: Step, earlier: list[Step]) -> None:
        value = facts(as_text(step["arguments"].get("value", "")))
        about = value | facts(step.get("when", ""))
        if about & SKY and not any(before["tool"] in LOOKUPS for before in earlier):
            names_a_reading = bool(value & READINGS) and not any(map(NUMBER.fullmatch, value))
            cause = "If a step needs the weather, get that first, and use {step1}."
            self._doubt(cause, always=names_a_reading)

    def _mend_todo(self, step: Step, earlier: list[Step]) -> None:
        given = step["arguments"]
        if given.get("text") and given.get("done") is False:  # To reword is not to reopen.
            del given["done"]
        added = [n for n, before in enumerate(earlier, start=1) if before["tool"] == "todo_add"]
        number = given.get("id")
        is_known = f"\n{number}. " in self.known or str(number) in facts(self.task)
        if isinstance(number, int) and len(added) == 1 and not is_known:
            given["id"] = f"{{step{added[0]}}}"  # The model guessed the new todo's number.

    def _check_conditions(self, steps: list[Step]) -> None:
        """An "if" that is in no condition, and in no text to be stored, has been dropped."""
        kept = as_text([step.get("when") or step["arguments"] for step in steps])
        changes = any(step["tool"] not in (*LOOKUPS, "reason") for step in steps)
        if changes and CONDITIONAL.search(self.task) and not CONDITIONAL.search(kept):
            raise BadReply('The task has a condition. Put it in "when".')

    def _check_whole(self, steps: list[Step], parts: list[str]) -> None:
        covered = facts(" ".join([*parts, *(as_text(list(step.values())) for step in steps)]))
        for clause in CLAUSE_END.split(self.task):
            said = facts(clause) - COURTESY
            if len(said - covered) > len(said) / 2:
                raise BadReply(f"No step does this part: {clause.strip()!r}.")


def _adds_again(steps: list[Step]) -> bool:
    """Whether the last step adds the very todo that the one before it has reworded."""
    texts = [step["arguments"].get("text") for step in steps[-2:]]
    tools = [step["tool"] for step in steps[-2:]]
    return tools == ["todo_update", "todo_add"] and texts[0] == texts[1]
