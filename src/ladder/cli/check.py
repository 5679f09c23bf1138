"""Grade an exercise. With no number, show your progress and what is next.

With --project, check a final project instead: its server, its agent and its tests.
With --class, show where a class stands, from the records that --json gave its learners.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

from ladder.course.command import explain
from ladder.course.interrupts import listen
from ladder.course.options import Parser, positive
from ladder.display.terminal import at_a_terminal, confirm, print_json, say, warn
from ladder.errors import UsageError
from ladder.grading.exercises import exercises, find_exercise
from ladder.paths import COURSE, PACKAGED_COURSE

EXERCISE_SECONDS, PROJECT_SECONDS = 15, 120


def main(argv: list[str]) -> int:
    parser = Parser("ladder check", description=__doc__)
    what = parser.add_mutually_exclusive_group()
    what.add_argument("number", nargs="?", metavar="NN")
    what.add_argument("--project", type=Path, metavar="DIR", help="a folder with server.py")
    what.add_argument(
        "--class", dest="records", type=Path, metavar="DIR", help="a folder of learners' records"
    )
    parser.add_argument("--json", action="store_true", help="print a record to hand in")
    parser.add_argument("--csv", type=Path, metavar="FILE.csv", help="save the class's tables")
    parser.add_argument(
        "--seconds",
        type=positive,
        help=f"time for each exercise ({EXERCISE_SECONDS}), or for each run of a project's agent "
        f"or tests ({PROJECT_SECONDS})",
    )
    parser.add_argument("--yes", action="store_true", help="call any project tool without asking")
    flags = parser.parse_args(argv)
    if flags.yes and not flags.project:
        parser.error("--yes goes with --project")
    if flags.csv and not flags.records:
        parser.error("--csv goes with --class")
    if flags.seconds and flags.records:
        parser.error("--class runs nothing, so it takes no --seconds")
    if flags.records:
        return _class(flags)
    return _project(flags) if flags.project else _exercises(flags)


def _class(flags: argparse.Namespace) -> int:
    from ladder.grading.classroom.report import report  # A learner's check need not wait for these.
    from ladder.grading.classroom.spreadsheet import write_sheets
    from ladder.grading.classroom.standing import Standing

    standing = Standing.of(flags.records)
    sheets = write_sheets(standing, flags.csv) if flags.csv else []
    if flags.json:
        print_json(standing.as_json())
    else:
        say(report(standing))
    if sheets:
        warn(f"Wrote {sheets[0]} and {sheets[1]}.")
    return int(bool(standing.unread))


def _project(flags: argparse.Namespace) -> int:
    from ladder.grading.project.checking import check_project  # `import mcp` is slow.
    from ladder.grading.project.report import lines_of, tally

    def ask(question: str) -> bool:
        return flags.yes or (at_a_terminal() and confirm(question))

    listen()
    record, checks = {"format": 1, "kind": "project"}, []
    try:
        for check in check_project(flags.project, ask, flags.seconds or PROJECT_SECONDS):
            checks.append(check)
            if not flags.json:
                say(lines_of(check))
    except (Exception, KeyboardInterrupt) as error:
        if not flags.json:
            raise
        message, status = explain(error)
        print_json(record | {"status": "error", "error": message})
        return status
    statuses = [check.status for check in checks]
    worst = min(statuses, key=["failed", "not_tried", "passed"].index)
    if flags.json:
        print_json(record | {"status": worst, "checks": [check.as_json() for check in checks]})
    else:
        say(f"\n{tally(checks)}")
    return int(worst == "failed")


def _exercises(flags: argparse.Namespace) -> int:
    if COURSE == PACKAGED_COURSE:
        raise UsageError("Exercises need a copy to edit. Run `ladder init DIR`, then work in DIR.")
    chosen = [find_exercise(flags.number)] if flags.number else exercises()
    seconds = flags.seconds or EXERCISE_SECONDS
    with ThreadPoolExecutor(2) as pool:
        grades = list(pool.map(lambda exercise: exercise.grade(seconds), chosen))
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
