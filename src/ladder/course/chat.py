"""`--chat`: keep asking, with the same servers and the same conversation."""

from collections.abc import Callable

from ladder.course.command import attempt
from ladder.display.terminal import next_question
from ladder.model.access import NotRecorded
from ladder.run import Outcome, Run, declined
from ladder.text import well_formed


def converse(run: Run, first: str, respond: Callable[[str], Outcome]) -> Outcome:
    """Answer `first`, if there is one, and then each line typed. Gives the last outcome."""
    outcome = declined("No question was asked.")
    while question := first or well_formed(next_question() or ""):
        if not first:
            run.begin(question)
        first = ""
        try:
            outcome = attempt(lambda _, asked: respond(asked), run, question)
        except NotRecorded as miss:
            outcome = Outcome("error", f"{miss}\n(A recording covers only a chat's first turn.)")
        run.end(outcome)
    return outcome
