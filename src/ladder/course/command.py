"""Run a lesson's `answer` from the command line: model, display, JSON, trace and exit status."""

import gc
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from functools import partial
from pathlib import Path
from typing import NoReturn, TextIO

from ladder.course.catalog import Lesson
from ladder.course.interrupts import listen
from ladder.course.options import given_options, lesson_parser
from ladder.course.outputs import require_replaceable, write_output
from ladder.course.running import Answerer, run_lesson
from ladder.course.server_log import quiet_servers
from ladder.course.tracing import tracing
from ladder.display import player, terminal
from ladder.display.waiting import waiting
from ladder.errors import LadderError, UsageError
from ladder.model.access import open_model
from ladder.run import Event, Outcome, Run
from ladder.text import well_formed

NO_MODEL = "No model: this lesson is plain code."
INTERRUPTED = 130


def main(answer: Answerer, questions: Sequence[str]) -> NoReturn:
    """Make a script a lesson. The first of its recorded `questions` is the default."""
    gc.freeze()  # Or Python spends a third of a second on the SDKs' objects as it ends.
    lesson = Lesson(Path(inspect.getfile(answer)), answer.__globals__["__doc__"] or "")
    prog = f"python demos/{lesson.path.name}"
    sys.exit(command_line(lesson, answer, questions, prog, sys.argv[1:]))


def command_line(
    lesson: Lesson,
    answer: Answerer,
    questions: Sequence[str],
    prog: str,
    argv: Sequence[str],
    perform: Callable[..., Outcome] | None = None,
) -> int:
    """`answer` gives the flags. It runs as a lesson, unless there is a `perform(run, question)`."""
    terminal.set_up_streams()
    listen()
    as_json, trace, banner = "--json" in argv, None, NO_MODEL
    run = Run(waiting=waiting)
    run.listener = partial(_display, run, sys.stdout if as_json else None)
    try:
        flags = lesson_parser(answer, prog, lesson.doc).parse_intermixed_args(argv)
        options = given_options(answer, flags)
        question = _question(flags.question, questions, chat=options.get("chat", False))
        trace = check_trace_name(flags.trace)
        run.forgetful, run.watched = not trace, not as_json
        if lesson.uses_model:
            run.access = open_model(lesson.stem, question, flags.access, flags.model)
            banner = run.access.banner
        (terminal.warn if as_json else terminal.say)(banner)
        if question:
            run.begin(question)
        # With --json, whatever a lesson prints must not get into the object.
        with (
            _recording_whole(run),
            tracing(run, answer) if trace else nullcontext(),
            nullcontext() if perform else quiet_servers(),
            redirect_stdout(sys.stderr if as_json else sys.stdout),
        ):
            outcome = (perform or partial(run_lesson, answer))(run, question, **options)
        status = outcome.exit_status
    except (Exception, KeyboardInterrupt) as error:
        message, status = explain(error)
        outcome = Outcome("error", message)
    if run.outcome is not outcome:  # A chat has already ended its last turn.
        run.end(outcome)
    if trace and not write_trace(trace, lesson.title, banner, run):
        return UsageError.exit_status
    return status


@contextmanager
def _recording_whole(run: Run) -> Iterator[None]:
    """Half of a new conversation would spoil the old one, so it counts only once it has ended."""
    yield
    if run.access and (recording := run.access.being_recorded):
        recording.finish()


def write_trace(path: Path, title: str, banner: str, run: Run) -> bool:
    try:
        write_output(path, "trace", player.page(title, banner, run.events))
    except UsageError as error:
        terminal.warn(str(error))
        return False
    return True


def explain(error: BaseException) -> tuple[str, int]:
    """One message and an exit status, for anything that stops a command."""
    if os.environ.get("LADDER_DEBUG"):
        raise error
    if isinstance(error, BrokenPipeError):  # The reader has gone, as after `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    if isinstance(error, KeyboardInterrupt):
        return "Interrupted.", INTERRUPTED
    if isinstance(error, LadderError):
        return str(error), error.exit_status
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}.", 1
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        return f"{type(error).__name__} in {error.filename}, line {error.lineno}: {error.msg}", 1
    frames = traceback.extract_tb(error.__traceback__)
    frame = ([frame for frame in frames if "demos" in Path(frame.filename).parts] or frames)[-1]
    where = f"{Path(frame.filename).name}, line {frame.lineno}"
    return f"{type(error).__name__} in {where}: {error}\nSet LADDER_DEBUG=1 to see more.", 1


def _question(words: Sequence[str], questions: Sequence[str], chat: bool) -> str:
    question = well_formed(" ".join(words)).strip()
    if question or chat:
        return question
    if words or not questions:
        raise UsageError('The question is empty. Give one in quotes, like "What is 5 plus 3?".')
    return questions[0]


def check_trace_name(path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"--trace needs a name that ends in .html, not {path}.")
    if path:
        require_replaceable(path, "trace")
    return path


def _display(run: Run, json_out: TextIO | None, event: Event) -> None:
    as_json = json_out is not None
    ended = run.outcome if event.kind == "ended" else None
    if (ended and ended.status == "error") or (as_json and event.kind == "notice"):
        terminal.warn(terminal.format_event(event))
    elif not as_json:
        terminal.print_event(event)
    if ended and as_json:
        terminal.print_json(run.report(ended), json_out)
