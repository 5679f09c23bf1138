"""Remake a lesson's recording, and find the recordings that no longer match the lessons."""

import tomllib
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from ladder.authoring.quotes import quoted_runs
from ladder.course.catalog import Lesson
from ladder.course.options import given_options, lesson_parser
from ladder.course.running import run_quietly
from ladder.model.access import Model, NotRecorded, replay_model
from ladder.model.recordings import RECORDINGS, SHIPPED_MODELS, Recording
from ladder.run import Outcome, Run
from ladder.text import read_text


def runs_of(lesson: Lesson, model: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """What must be recorded: each of the script's QUESTIONS, and each run that its note quotes."""
    script = lesson.load()
    parser = lesson_parser(script["answer"], lesson.number, "")
    seen = []
    variants = [[], *_variants(lesson, model)]
    listed = [[question, *argv] for argv in variants for question in script["QUESTIONS"]]
    for argv in listed + quoted_runs(lesson):
        flags = parser.parse_intermixed_args(argv)
        question = " ".join(flags.question) or script["QUESTIONS"][0]
        run = (question, given_options(script["answer"], flags))
        # A quoted run with no --model is never replayed from one of the smaller shipped models.
        smaller = model in SHIPPED_MODELS[1:]
        wanted = flags.model == model if flags.model else argv in listed or not smaller
        if wanted and run not in seen:
            seen.append(run)
            yield run


def _variants(lesson: Lesson, model: str) -> list[list[str]]:
    path = RECORDINGS / "variants.toml"
    tables = tomllib.loads(read_text(path)) if path.exists() else {}
    listed = (tables.get(name, {}).get(lesson.number, []) for name in ("all", model))
    return [flags.split() for found in listed for flags in found]


def record(lesson: Lesson, live: Model, keep: bool, done: Callable[[str, Outcome], None]) -> None:
    """With `keep`, only missing replies are fetched. No reply to any other request is touched."""
    recording = Recording.of(live.name, lesson.stem)
    recording.require_writable()
    for question, options in runs_of(lesson, live.name):
        model = replace(live, recording=recording, question=question, reuse=keep)
        done(question, run_quietly(lesson, Run(model), question, options))
    recording.finish()


def audit(lesson: Lesson, recording: Recording, prune: bool = False) -> list[str]:
    """A line for each run that no longer replays, and for each reply that no run asks for."""
    findings = []
    for question, options in runs_of(lesson, replay_model(recording).name):
        try:
            run_quietly(lesson, Run(replay_model(recording, question)), question, options)
        except NotRecorded:
            state = "stale" if question in recording.questions else "missing"
            findings.append(f"{state:<8}{question} {options or ''}".rstrip())
    unused = [item for key, item in recording.exchanges.items() if key not in recording.used]
    if prune:
        recording.drop({item.key for item in unused})
    state = "deleted" if prune else "unused"
    return findings + [f"{state:<8}{item.question} (request {item.key})" for item in unused]
