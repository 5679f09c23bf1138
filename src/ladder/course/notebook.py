"""What a notebook uses in place of the command line."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from ladder.course.catalog import find_lesson
from ladder.course.runner import NO_MODEL, Answerer, attempt
from ladder.display.terminal import format_event, print_event
from ladder.display.timeline import timeline
from ladder.display.waiting import waiting
from ladder.errors import LadderError
from ladder.model.access import open_model
from ladder.run import Outcome, Run


@dataclass(repr=False)
class Timeline:
    """A finished run. Jupyter draws it; elsewhere it prints as the terminal view."""

    run: Run

    @property
    def banner(self) -> str:
        return self.run.access.banner if self.run.access else NO_MODEL

    def __repr__(self) -> str:
        shown = (format_event(event) for event in self.run.events if event.kind != "sent")
        return "\n".join([self.banner, *shown])

    def _repr_html_(self) -> str:
        return timeline(self.banner, self.run.events)


class Notebook:
    def __init__(self, lesson: str) -> None:
        self.lesson = find_lesson(lesson)

    def start(self, question: str, model: str | None = None) -> Run:
        """A run for trying one stage at a time. Its events are printed as they happen."""
        run = self._open(question, model)
        print(Timeline(run).banner)
        run.listener = print_event
        run.begin(question)
        return run

    def ask(
        self, answer: Answerer, question: str, model: str | None = None, **options: Any
    ) -> Timeline:
        """Run a whole lesson on one question."""
        run = self._open(question, model)
        run.begin(question)
        try:
            with ThreadPoolExecutor(1) as thread:  # The kernel's thread has an event loop already.
                run.end(thread.submit(attempt, answer, run, question, **options).result())
        except LadderError as error:
            run.end(Outcome("error", str(error)))
        return Timeline(run)

    def _open(self, question: str, model: str | None) -> Run:
        if not self.lesson.uses_model:
            return Run()
        # A named model is one whose recorded behaviour the text discusses.
        access = open_model(self.lesson.stem, question, "replay" if model else "auto", model)
        return Run(access, waiting=waiting)
