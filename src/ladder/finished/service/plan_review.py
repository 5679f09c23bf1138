"""Hold a model's valid steps against the task: is anything made up, left out or only pretended?"""

import re
from dataclasses import dataclass, field

from ladder.errors import BadReply
from ladder.finished.service.plan_fixes import CONDITIONAL, is_made_up
from ladder.finished.service.refusal import NotUnderstood
from ladder.finished.service.steps import CHANGES, REFERENCE, Json, Step, facts
from ladder.helpers import agent_targets, agent_tools
from ladder.text import as_text

NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*")
CLAUSE_END = re.compile(r"[,;.?!](?:\s|$)|\n|\s(?:and|then|but|&)\s", re.IGNORECASE)
COURTESY = facts("hi hello hey please pls thanks thank you could can would me my I also now okay")
READINGS = facts("weather forecast temperature")
SKY = READINGS | facts("rain rainy sunny cloudy windy snow")
LOOKUPS = ("weather", "search", "recall", "todo_list")
OUTWARD = re.compile(  # What people ask of an assistant, and none of the tools does.
    r"(?:(?:and|then|also|please) )*(?:book|buy|call|e-?mail|fax|forward|message|order|pay|phone|"
    r"play|post|print|reserve|ring|send|share|text|translate|upload) ",
    re.IGNORECASE,
)
BY_PLACE = re.compile(  # Ways to point at a todo without its words or its number.
    r"\b(?:first|second|third|last|top|bottom|oldest|newest|latest|all|every\w*|each|both|rest|"
    r"others?|ones|clear|empty|(?:to-?do|number|item) (?:one|two|three|four|five))\b",
    re.IGNORECASE,
)
STORING = re.compile(r"\b(?:add|put|save|store)\b", re.IGNORECASE)
THE_LIST = re.compile(r"\b(?:list|to-?dos?)\b", re.IGNORECASE)


@dataclass
class Review:
    task: str
    known: str  # What the model is shown of the next two.
    todos: list[Json]
    keys: list[str]
    doubted: set[str] = field(default_factory=set)

    def check(self, steps: list[Step], parts: list[str]) -> None:
        """Raises BadReply if another try may mend it, and NotUnderstood if none can."""
        for at, (step, part) in enumerate(zip(steps, parts, strict=True)):
            if is_made_up(part, self.task):
                cause = f"The task does not ask for this: {part!r}."
                self._doubt(cause, always=step["tool"] in CHANGES)
            self._check_is_no_pretence(step, part)
            self._check_numbers(step)
            self._check_sky(step, steps[:at])
        self._check_targets(steps, parts)
        for step in steps:
            self._check_tick(step)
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
                agent_tools.check_sum(REFERENCE.sub("(1)", given["expression"]))
            except agent_tools.NotOneSum as failure:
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

    def _check_targets(self, steps: list[Step], parts: list[str]) -> None:
        with_parts = [step | {"part": part} for step, part in zip(steps, parts, strict=True)]
        try:
            agent_targets.check_targets(self.task, with_parts, self.todos, self.keys)
        except ValueError as fault:
            raise BadReply(str(fault)) from fault

    def _check_tick(self, step: Step) -> None:
        """Marking a todo done loses nothing, so a looser test will do than `_check_targets`."""
        number = step["arguments"].get("id")
        todo = isinstance(number, int) and re.search(rf"^{number}\. .*", self.known, re.MULTILINE)
        if todo and not (facts(todo[0]) & facts(self.task) or BY_PLACE.search(self.task)):
            raise BadReply(f"The task does not name the todo {todo[0]!r}. Leave that step out.")

    def _check_conditions(self, steps: list[Step]) -> None:
        """An "if" that is in no condition, and in no text to be stored, has been dropped."""
        kept = as_text([step.get("when") or step["arguments"] for step in steps])
        changes = any(step["tool"] not in (*LOOKUPS, "reason") for step in steps)
        if changes and CONDITIONAL.search(self.task) and not CONDITIONAL.search(kept):
            raise BadReply('The task has a condition. Put it in "when".')

    def _check_whole(self, steps: list[Step], parts: list[str]) -> None:
        if STORING.search(self.task) and all(step["tool"] in LOOKUPS for step in steps):
            self._doubt("The task asks to store something. Use todo_add or remember.")
        covered = facts(" ".join([*parts, *(as_text(list(step.values())) for step in steps)]))
        for clause in CLAUSE_END.split(self.task):
            said = facts(clause) - COURTESY
            if len(said - covered) > len(said) / 2:
                raise BadReply(f"No step does this part: {clause.strip()!r}.")
