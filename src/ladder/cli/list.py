"""Show the lessons, with the capabilities that each relies on most."""

from ladder.course.catalog import lessons, undeclared
from ladder.course.options import Parser
from ladder.display.terminal import say, warn


def main(argv: list[str]) -> int:
    Parser("ladder list", description=__doc__).parse_args(argv)
    for lesson in lessons():
        strong = [tag for tag, level in lesson.capabilities.items() if level == "strong"]
        say(f"{lesson.number:<5}{lesson.title:<56}{' '.join(strong) or 'no model'}")
    say("\nRun one with: ladder run 06c")
    for line in undeclared():
        warn(line)
    return 0
