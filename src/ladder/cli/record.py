"""Remake the recordings with the model that is set up, and list stale and unused ones."""

from ladder.authoring.recorder import audit, record
from ladder.course.catalog import Lesson, lessons, matching
from ladder.course.options import Parser
from ladder.display.terminal import say
from ladder.model.access import live_model
from ladder.model.recordings import RECORDINGS, recordings_of
from ladder.model.settings import load_settings

NOT_LESSONS = ("agent", "eval", "benchmarks")


def main(argv: list[str]) -> int:
    parser = Parser("ladder record", description=__doc__)
    parser.add_argument("lessons", nargs="*", metavar="LESSON", help="default: all")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--check", action="store_true", help="only list; this needs no model")
    only.add_argument("--prune", action="store_true", help="only delete what is listed as unused")
    parser.add_argument("--missing", action="store_true", help="keep the replies that still match")
    parser.add_argument("--model", metavar="NAME", help="instead of OPENAI_MODEL")
    flags = parser.parse_intermixed_args(argv)
    chosen = [lesson for name in flags.lessons for lesson in matching(name)] or lessons()
    chosen = [lesson for lesson in chosen if lesson.uses_model]

    if not (flags.check or flags.prune):
        live = live_model(load_settings(), flags.model)
        say(f"{live.banner} Recording.")
        for lesson in chosen:
            say(lesson.stem)
            record(lesson, live, flags.missing, lambda q, end: say(f"  {end.status:<10}{q}"))

    findings = [line for lesson in chosen for line in _findings(lesson, flags.prune)]
    stems = {*NOT_LESSONS, *(lesson.stem for lesson in lessons())}
    for path in sorted(RECORDINGS.glob("*/*.jsonl")):
        if path.stem not in stems:
            findings.append(f"{path.parent.name}/{path.name}: unused  there is no such lesson")
    say("\n".join(findings) or "No recording is stale or unused.")
    if any(": unused  " in line for line in findings) and not flags.prune:
        say("Unused replies are kept, since they may be your own. To delete them: --prune")
    return int(flags.check and bool(findings))


def _findings(lesson: Lesson, prune: bool) -> list[str]:
    if not (recordings := recordings_of(lesson.stem)):
        return [f"{lesson.stem}: missing no model has a recording"]
    return [
        f"{recording.path.parent.name}/{recording.path.name}: {finding}"
        for recording in recordings
        for finding in audit(lesson, recording, prune)
    ]
