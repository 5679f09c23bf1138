"""Grade an exercise. With no number, show your progress and what is next."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

from ladder.course.exercises import exercises, find_exercise
from ladder.course.options import Parser, positive
from ladder.display.terminal import print_json, say
from ladder.errors import UsageError
from ladder.paths import COURSE, PACKAGED_COURSE


def main(argv: list[str]) -> int:
    parser = Parser("ladder check", description=__doc__)
    parser.add_argument("number", nargs="?", metavar="NN")
    parser.add_argument("--json", action="store_true", help="print a record to hand in")
    parser.add_argument("--seconds", type=positive, default=15, help="time for each exercise")
    flags = parser.parse_args(argv)
    if COURSE == PACKAGED_COURSE:
        raise UsageError("Exercises need a copy to edit. Run `ladder init DIR`, then work in DIR.")
    chosen = [find_exercise(flags.number)] if flags.number else exercises()
    with ThreadPoolExecutor(2) as pool:
        grades = list(pool.map(lambda exercise: exercise.grade(flags.seconds), chosen))
    remaining = [grade for grade in grades if grade.status != "passed"]
    upcoming = remaining[0].exercise if remaining else None
    done = len(grades) - len(remaining)

    if flags.json:
        record = {"format": 1, "passed": done, "total": len(grades), "next": upcoming}
        print_json(record | {"exercises": [asdict(grade) for grade in grades]})
        return int(bool(flags.number and remaining))
    for grade in grades:
        say(f"{grade.exercise:<16}{grade.status.replace('_', ' ')}")
        if flags.number:
            for failure in grade.failures:
                say(f"  {failure['check']}: {failure['why']}")
    if not flags.number:
        say(f"\n{done} of {len(grades)} passed.")
    if upcoming:
        say(f"Next: edit exercises/{upcoming}.py, then run `ladder check {upcoming[:2]}`.")
        say(f"If you are stuck: ladder hint {upcoming[:2]}")
    return int(bool(flags.number and remaining))
