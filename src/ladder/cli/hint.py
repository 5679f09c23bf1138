"""Show the hints for an exercise."""

from ladder.course.exercises import find_exercise
from ladder.course.options import Parser
from ladder.display.terminal import say


def main(argv: list[str]) -> int:
    parser = Parser("ladder hint", description=__doc__)
    parser.add_argument("number", metavar="NN")
    exercise = find_exercise(parser.parse_args(argv).number)
    for number, hint in enumerate(exercise.hints, start=1):
        say(f"{number}. {hint}")
    say(f"\nThe checks are in exercises/checks/{exercise.name}.py.")
    say(f"One solution is in exercises/solutions/{exercise.name}.py.")
    return 0
