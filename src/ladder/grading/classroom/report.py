"""A class's standing as a person reads it."""

from rich.cells import cell_len

from ladder.grading.classroom.standing import Learner, Standing
from ladder.text import printable, shorten

MARKS = {"passed": "+", "failed": "x", "not_started": "."}
KEY = "+ passed, x failed, . not started, blank if not in the learner's record"
WIDEST_NAME, MOST_CHECKS = 24, 10


def report(standing: Standing) -> str:
    notes = [f"{one.name}: {note}" for one in standing.learners for note in one.notes]
    unread = [f"{file.file.as_posix()}: {file.problem}" for file in standing.unread]
    sections = [
        _table(standing),
        _failing(standing),
        _listing("Notes", notes),
        _listing("Not read", unread),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def one_line(text: str) -> str:
    """A learner's text can neither steer the terminal nor pass for a row of its own."""
    return printable(" ".join(text.split()))


def _table(standing: Standing) -> list[str]:
    exercises = standing.exercises
    has_projects = any(learner.project for learner in standing.learners)
    numbers = " ".join(map(_number, exercises))
    rows = [("Learner", f"Passed  Next  {numbers}{'  Project' if has_projects else ''}")]
    rows += [(one_line(one.name), _progress(one, exercises)) for one in standing.learners]
    width = max(size for name, _ in rows if (size := cell_len(name)) <= WIDEST_NAME)

    lines = []
    for name, progress in rows:
        if cell_len(name) > width:  # Never cut: a download's names may differ only at the end.
            lines.append(name)
            name = ""
        lines.append(f"{name}{' ' * (width - cell_len(name))}  {progress}".rstrip())
    return [*lines, "", KEY] if exercises else lines


def _progress(learner: Learner, exercises: list[str]) -> str:
    if not learner.marks and not learner.project:
        return "no record"
    passed = f"{learner.passed}/{len(learner.marks)}" if learner.marks else "-"
    signs = {exercise: MARKS[mark.status] for exercise, mark in learner.marks.items()}
    marks = " ".join(f"{signs.get(exercise, ''):>2}" for exercise in exercises)
    project = learner.project.status.replace("_", " ") if learner.project else ""
    return f"{passed:>6}  {_number(learner.next or '-'):<4}  {marks}  {project}"


def _number(exercise: str) -> str:
    return one_line(exercise)[:2].ljust(2)


def _failing(standing: Standing) -> list[str]:
    if not (failing := standing.failing):
        started = any(learner.marks or learner.project for learner in standing.learners)
        return ["No check fails in work that has been started."] if started else []
    lines = ["Checks that fail most, among those who have started the exercise"]
    for item in failing[:MOST_CHECKS]:
        share = f"{len(item.learners)} of {item.started}"
        lines.append(f"  {share:<10}  {one_line(item.exercise)}: {one_line(shorten(item.check))}")
        first_line = item.why.strip().partition("\n")[0]
        lines.append(f"{'':<16}{one_line(shorten(first_line, 160))}")
    if more := failing[MOST_CHECKS:]:
        lines.append(f"  And {len(more)} more, which --csv and --json list.")
    return lines


def _listing(heading: str, items: list[str]) -> list[str]:
    return [heading, *(f"  {one_line(item)}" for item in items)] if items else []
