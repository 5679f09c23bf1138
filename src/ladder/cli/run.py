"""Run a lesson: ladder run 06c [QUESTION] [the lesson's options]"""

from ladder.course.catalog import find_lesson
from ladder.course.command import command_line
from ladder.course.options import Parser


def main(argv: list[str]) -> int:
    parser = Parser("ladder run", description=__doc__)
    parser.add_argument("lesson", help="its number, as `ladder list` shows it")
    lesson = find_lesson(parser.parse_args(argv[:1]).lesson)
    script = lesson.load()
    prog = f"ladder run {lesson.number}"
    return command_line(lesson, script["answer"], script["QUESTIONS"], prog, argv[1:])
