"""Show the hints for an exercise: at a terminal one at a time, otherwise all at once."""

import sys

from ladder.course.options import Parser, positive
from ladder.display.terminal import at_a_terminal, read_line, say
from ladder.grading.exercises import find_exercise


def main(argv: list[str]) -> int:
    parser = Parser("ladder hint", description=__doc__)
    parser.add_argument("number", metavar="NN")
    parser.add_argument("--step", type=positive, metavar="N", help="print the first N hints")
    flags = parser.parse_args(argv)
    exercise = find_exercise(flags.number)
    hints = exercise.hints
    pauses = flags.step is None and at_a_terminal() and sys.stdout.isatty()
    for number, hint in enumerate(hints, start=1):
        say(f"{number}. {hint}")
        if number < len(hints) and (number == flags.step or (pauses and not wants_more())):
            command = f"ladder hint {exercise.name[:2]} --step {number + 1}"
            say(f"\nThat was hint {number} of {len(hints)}. For the next: {command}")
            return 0
    say(f"\nThe checks are in exercises/checks/{exercise.name}.py.")
    say(f"One solution is in exercises/solutions/{exercise.name}.py.")
    return 0


def wants_more() -> bool:
    return read_line("Enter for the next hint, or q to stop: ") in ("", "y", "yes")
