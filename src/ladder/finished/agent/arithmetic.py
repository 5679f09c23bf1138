"""What the agent can add for arithmetic: checks on a plan, a vote, and a check of the answer."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal

from ladder.errors import BadReply
from ladder.finished.agent.examples import math_examples
from ladder.finished.agent.loop import Limits, Protocol
from ladder.finished.agent.planning import PlanProtocol
from ladder.finished.agent.protocols import PROTOCOLS
from ladder.finished.calls.tool import Tool
from ladder.finished.replies.numbers import numbers_in, numbers_returned
from ladder.finished.replies.plans import Plan
from ladder.finished.replies.reading import Answer, Decline
from ladder.run import Run
from ladder.text import as_text

Device = Literal["examples", "checks", "vote"]
LEAD = 2  # A plan runs once it has this many votes more than any other.


def check_plan(plan: Plan, question: str) -> None:
    """Code cannot read the question, but it can count: wrong plans often lose or invent numbers."""
    asked = set(map(abs, numbers_in(question, known=plan.text)))
    used = set(map(abs, numbers_in(plan.inputs())))
    explained = set(map(abs, numbers_in(plan.assumes)))
    excuse = "If that is intended, add a line: ASSUME: the number, and why."
    if unused := asked - used - explained:
        raise BadReply(f"The plan leaves out {sorted(unused)}. {excuse}")
    # Small and round numbers may come from words, such as "twice" or "three hundred".
    invented = {n for n in used - asked - explained if n > 100 and n % 100}
    if invented and asked:  # A question with no digits gives nothing to compare.
        raise BadReply(f"The question does not give {sorted(invented)}. {excuse}")


class VotingPlanner(PlanProtocol):
    """`PlanProtocol` parses a plan and steps through its calls. This chooses which plan to run."""

    def begin(self, question: str) -> None:
        super().begin(question)
        self.votes: Counter[str] = Counter()

    def decide(self) -> Plan | Decline | None:
        for ballot in self.failed:  # A plan whose call failed is out of the race.
            del self.votes[ballot]
        while self.can_agree():
            response = self.ask(self.next_attempt())  # With other examples: a second opinion.
            if (plan := self.read(response)) is None:  # It did not parse, or failed `check_plan`.
                continue
            ballot = plan.shape() if isinstance(plan, Plan) else "fallback"  # 2*3 and 3*2 agree.
            self.votes[ballot] += 1
            self.show_lead(lead := self.lead(ballot), LEAD)
            if lead >= LEAD:
                return plan
        return None

    def lead(self, ballot: str) -> int:
        rivals = (count for other, count in self.votes.items() if other != ballot)
        return self.votes[ballot] - max(rivals, default=0)

    def can_agree(self) -> bool:
        """Whether the attempts that are left could still give one plan its lead."""
        left = self.attempts_left()
        return left > 0 and max(map(self.lead, self.votes), default=0) + left >= LEAD


def verify(answer: Answer, results: list[Any], question: str) -> Any:
    """The answer's value, which a tool must have returned. The model's word is not enough."""
    if not results:
        raise BadReply("No tool has returned anything yet. Call a tool first.")
    text, returned = as_text(answer.value), numbers_returned(results)
    if text == as_text(results[-1]):
        return results[-1]
    stated = numbers_in(text, known=f"{results} {question.replace(',', '')}")
    given = numbers_in(question, known=text.replace(",", ""))
    if invented := [n for n in stated if n not in returned + given]:
        raise BadReply(f"No tool returned {invented[0]}. Give a tool's result exactly.")
    for result in reversed(results):  # The answer may show its working, so the latest one counts.
        if (numbers := numbers_returned(result)) and set(numbers) <= set(stated):
            return result
    if len(backed := set(stated) & set(returned)) == 1:  # One item of a list.
        return backed.pop()
    if not returned:  # A verdict on a prime, or a file's name.
        return results[-1]
    raise BadReply("The answer must be one result that a tool returned.")


def choose(run: Run, tools: list[Tool], name: str, limits: Limits, off: Sequence[str]) -> Protocol:
    """The protocol of that name. For `plan`, with every device but those in `off`."""
    if name != "plan":
        return PROTOCOLS[name](run, tools, limits)
    planner = PlanProtocol if {"vote", "examples"} & set(off) else VotingPlanner
    return planner(
        run,
        tools,
        limits,
        examples=None if "examples" in off else math_examples(),
        check=(lambda plan, question: None) if "checks" in off else check_plan,
    )
