"""The plan protocol: the model writes the whole plan, and code checks it and steps through it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from ladder.errors import BadReply, GaveUp
from ladder.finished.agent.examples import Example, ExampleBank
from ladder.finished.agent.loop import Limits, Protocol
from ladder.finished.agent.repair import Messages, chat
from ladder.finished.calls.arguments import check_call
from ladder.finished.calls.schemas import describe, parameters
from ladder.finished.calls.tool import Call, Tool, plain
from ladder.finished.replies.numbers import ungrouped
from ladder.finished.replies.plans import Plan, fill, plan_name, read_plan
from ladder.finished.replies.reading import Answer, Decline, Reading, text_of
from ladder.run import Run
from ladder.text import as_text, shorten

PROMPT = """\
Translate each question into a plan: one expression. Do not work out the answer.
Use numbers, strings, brackets{operators} and these functions:
{functions}
If the question cannot be answered with these, reply: FALLBACK: the reason"""
SIGNS = {
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "**": "power",
    "%": "remainder",
}

# Each attempt shows other examples, by rank. At temperature 0, that is what makes a second attempt
# a second opinion.
VIEWS = [(0, 1, 2, 3), (0, 4, 5), (1, 2, 6, 7), (0, 1, 8), (0, 3, 9, 10)]


class PlanProtocol(Protocol):
    model_steers = False
    why_it_ends = "every step of the plan has run, so the last result is the answer"

    def __init__(
        self,
        run: Run,
        tools: Sequence[Tool],
        limits: Limits | None = None,
        examples: ExampleBank | None = None,
        check: Callable[[Plan, str], None] = lambda plan, question: None,
    ) -> None:
        """`check` may refuse a plan."""
        super().__init__(run, tools, limits)
        self.examples, self.check = examples, check
        self.earlier: list[str] = []  # In a chat: the last questions and their answers.

    def begin(self, question: str) -> None:
        # Small models garble 1,250 when they copy it. Without examples, it may not be a number.
        self.question = ungrouped(question) if self.examples else question
        self.ranked: list[Example] = self.examples.ranked(self.question) if self.examples else []
        self.attempts = 0
        self.objections: list[str] = []
        self.failed: set[str] = set()
        self.plan: Plan | None = None
        self.results: list[Any] = []

    def propose(self) -> Reading:
        if self.plan is None:
            if (chosen := self.decide()) is None:
                raise GaveUp(f"No plan was accepted in {self.attempts} attempts.")
            if isinstance(chosen, Decline):
                return chosen
            self.plan, self.results = chosen, []
            self.run.show("Plan", str(chosen))
        if len(self.results) == len(self.plan.steps):
            turn = f"{self.question} The answer was: {shorten(as_text(self.results[-1]), 500)}"
            self.earlier = [*self.earlier[-4:], turn]
            return Answer(self.results[-1])
        step = self.plan.steps[len(self.results)]
        self.run.show("Code takes", f"step #{len(self.results) + 1} of {len(self.plan.steps)}")
        return check_call(Call(step.tool, fill(step.arguments, self.results)), self.tools)

    def observe(self, result: Any) -> None:
        self.results.append(plain(result))
        self.run.show("Code keeps", f"the result as #{len(self.results)}, for later steps to use")

    def object(self, cause: str) -> None:
        if self.plan:
            ran = f" Its first {len(self.results)} calls have run." if self.results else ""
            self.objections.append(f"`{self.plan.text}`: {cause}{ran}")
            self.failed.add(self.plan.shape())
        self.plan = None

    def decide(self) -> Plan | Decline | None:
        """The first valid reply, or None if the attempts run out. A subclass may hold a vote."""
        while self.attempts_left():
            if (plan := self.read(self.ask(self.next_attempt()))) is not None:
                self.show_lead(1, needed=1)
                return plan
        return None

    def attempts_left(self) -> int:
        return len(VIEWS) - self.attempts

    def read(self, response: Any) -> Plan | Decline | None:
        """Parse and check a reply. None means refused, and the next attempt is told why."""
        text = ""
        try:
            plan = read_plan(text := text_of(response), self.tools)
            if isinstance(plan, Decline):
                return plan
            self.check(plan, self.question)
        except BadReply as refusal:
            self.run.refused(refusal)
            self.objections.append(f"`{shorten(text)}`: {refusal}")
            return None
        if plan.shape() in self.failed:
            raise GaveUp("The model repeated a plan that has already failed.")
        return plan

    def show_lead(self, lead: int, needed: int) -> None:
        verdict = "the reply is valid"
        if needed > 1:
            rule = f"Each reply is a vote, and a plan runs once it is {needed} ahead of any other"
            verdict += f". {rule}: this one is {abs(lead)} {'behind' if lead < 0 else 'ahead'}"
        self.run.checked(verdict)

    def next_attempt(self) -> Messages:
        """Use up an attempt, and give its messages: the prompt, its examples and the question."""
        view = VIEWS[self.attempts]
        self.attempts += 1
        # The closest example comes last.
        shown = [self.ranked[rank] for rank in reversed(view) if rank < len(self.ranked)]
        turns = {f"Question: {item.question}": _as_reply(item.plan) for item in shown}
        system = self._prompt()
        if self.objections:  # Not as a turn of its own: small models answer that with an apology.
            system += "\nThese plans for the last question were refused:\n"
            system += "\n".join(dict.fromkeys(self.objections))
        earlier = "".join(f"Earlier: {turn}\n" for turn in self.earlier)
        return chat(system, f"{earlier}Question: {self.question}", turns)

    def _prompt(self) -> str:
        operators = {tool.name for tool in self.tools} & set(SIGNS.values())
        named = [replace(t, name=plan_name(t)) for t in self.tools if t.name not in operators]
        signs = " ".join(sign for sign, name in SIGNS.items() if name in operators)
        if self.examples:  # They show what the functions do, so names are enough.
            functions = ", ".join(f"{t.name}({', '.join(parameters(t))})" for t in named)
        else:
            functions = describe(named)
        return PROMPT.format(operators=f", {signs}" if signs else "", functions=functions)


def _as_reply(plan: str) -> str:
    return plan if plan.startswith("FALLBACK") else f"Expression: {plan}"
