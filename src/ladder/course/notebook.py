"""What a notebook uses in place of the command line."""

import atexit
import importlib
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, redirect_stderr
from dataclasses import dataclass
from typing import Any

from ladder.course.catalog import find_lesson, make_helpers_importable
from ladder.course.command import NO_MODEL
from ladder.course.options import own_flags
from ladder.course.running import Answerer, beneath, environment, explained, run_lesson
from ladder.course.tracing import tracing
from ladder.display import player
from ladder.display.terminal import format_event, print_event
from ladder.display.waiting import waiting
from ladder.errors import LadderError, UsageError, innermost
from ladder.model.access import GO_LIVE, Mode, open_model
from ladder.model.settings import load_settings
from ladder.run import Outcome, Run
from ladder.text import printable

_connection = ExitStack()  # A kernel has one, however often its first cell is run.
_hidden: dict[str, str | None] = {}  # The user's own variables, which the connection covers.


@dataclass(repr=False)
class Timeline:
    """A finished run. Jupyter shows its player; elsewhere it prints as the terminal view."""

    run: Run

    @property
    def banner(self) -> str:
        return self.run.access.banner if self.run.access else NO_MODEL

    def __repr__(self) -> str:
        shown = (format_event(event) for event in self.run.events if not event.is_traffic)
        return "\n".join([self.banner, *shown])

    def _repr_html_(self) -> str:
        return player.fragment(self.banner, self.run.events)


class Notebook:
    def __init__(self, lesson: str) -> None:
        self.lesson = find_lesson(lesson)

    def connect(self) -> None:
        """Let cells run as the script's lines do: `OpenAI()`, its log, its helpers, `__file__`."""
        disconnect()
        run = self._open("", None)
        print(Timeline(run).banner)
        run.listener = print_event
        before = dict(os.environ)
        failures = _connection.enter_context(beneath(run))
        _hidden.update({k: before.get(k) for k, now in os.environ.items() if before.get(k) != now})

        make_helpers_importable(self.lesson.path)
        with redirect_stderr(sys.__stderr__):  # `mcp` hands its servers the stderr that it first
            importlib.import_module("mcp")  # sees, and a notebook's is not always a real file.
        if shell := getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)():
            shell.user_ns["__file__"] = str(self.lesson.path)
            _shorten_errors(shell, failures)

    def ask(
        self, answer: Answerer, question: str, model: str | None = None, **options: Any
    ) -> Timeline:
        """Run a whole lesson on one question."""
        run = Run()
        try:
            _check_choices(answer, options)
            run = self._open(question, model)
            run.begin(question)
            with ThreadPoolExecutor(1) as thread:  # The kernel's thread has an event loop already.
                run.end(thread.submit(_traced, answer, run, question, options).result())
        except LadderError as error:
            run.end(Outcome("error", str(error)))
        return Timeline(run)

    def ask_live(self, answer: Answerer, question: str, **options: Any) -> Timeline | None:
        """`ask`, for a change that no recording covers."""
        with environment(_hidden):
            live = load_settings().live
        if not live:
            print(f"This cell needs a model. {GO_LIVE} Then run it again.")
        return self.ask(answer, question, **options) if live else None

    def _open(self, question: str, model: str | None) -> Run:
        if not self.lesson.uses_model:
            return Run()
        # A named model is one whose recorded behaviour the text discusses.
        with environment(_hidden):
            mode: Mode = "replay" if model else "auto"
            access = open_model(self.lesson.stem, question, mode, model)
        return Run(access, waiting=waiting)


@atexit.register  # Any later, the gateway would wait for ever for its thread, which has stopped.
def disconnect() -> None:
    _connection.close()
    _hidden.clear()


def _traced(answer: Answerer, run: Run, question: str, options: dict[str, Any]) -> Outcome:
    with tracing(run, answer):
        return run_lesson(answer, run, question, **options)


def _check_choices(answer: Answerer, options: dict[str, Any]) -> None:
    flags = own_flags(answer)
    for name, given in options.items():
        choices = flags.get("--" + name.replace("_", "-"), {}).get("choices")
        for value in given if isinstance(given, list | tuple) else [given]:
            if choices and value not in choices:
                raise UsageError(f"{name} cannot be {value!r}. Choose from: {', '.join(choices)}.")


def _shorten_errors(shell: Any, failures: list[LadderError]) -> None:
    """A failure that the course can explain gets its message, in place of the SDK's traceback."""

    def show(shell: Any, kind: type, error: BaseException, *trace: Any, **_: Any) -> None:
        if isinstance(cause := explained(innermost(error), failures), LadderError):
            shell._showtraceback(type(cause), cause, [printable(str(cause))])
        else:
            shell.showtraceback((kind, error, *trace))

    shell.set_custom_exc((Exception,), show)
