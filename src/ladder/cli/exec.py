"""Run any program that reads OPENAI_BASE_URL, with the lessons' recording, replay and trace.

ladder exec --record --recording replies.jsonl -- python my_agent.py
ladder exec --replay --recording replies.jsonl -- pytest
"""

import argparse
import os
import shutil
import signal
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

from ladder.course.command import INTERRUPTED, check_trace_name, write_trace
from ladder.course.gateway import open_gateway
from ladder.course.interrupts import on_stop
from ladder.course.options import Parser, add_model_flags
from ladder.display.terminal import format_event, warn
from ladder.errors import UsageError
from ladder.model.access import Model, live_model, replay_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.run import Event, Outcome, Run


def main(argv: list[str]) -> int:
    flags = _parser().parse_args(argv)
    command = flags.command[1:] if flags.command[:1] == ["--"] else flags.command
    if not command:
        raise UsageError("Name a program after --, as in: ladder exec -- python my_agent.py")
    if not (program := shutil.which(command[0])):
        raise UsageError(f"Cannot run {command[0]}. For a script, write: python {command[0]}")
    check_trace_name(flags.trace)
    model = _model(flags)
    warn(model.banner)

    run = Run(model, _show_notice)
    with open_gateway(run, narrate=True) as gateway:
        status, interrupted = _wait([program, *command[1:]], gateway.environment)
    for failure in dict.fromkeys(map(str, gateway.failures)):
        run.end(Outcome("error", failure))
        warn(f"Error: {failure}")
    if not (run.model_calls or gateway.failures or interrupted):
        warn("No request came. Does the program read OPENAI_BASE_URL and OPENAI_API_KEY?")
    if model.provider and model.recording and run.model_calls:
        if interrupted or status > 128 or gateway.failures:  # Above 128, a signal ended it.
            warn(f"{flags.recording} is unchanged, because the run did not finish.")
        else:
            model.recording.commit()
            warn(f"Replies recorded in {flags.recording}: {run.model_calls}.")
    if flags.trace and not write_trace(flags.trace, Path(program).name, model.banner, run):
        return UsageError.exit_status
    return INTERRUPTED if interrupted else status or int(bool(gateway.failures))


def _model(flags: argparse.Namespace) -> Model:
    settings = load_settings()
    replays = flags.access == "replay" or (flags.access == "auto" and not settings.live)
    if not flags.recording and (replays or flags.access == "record"):
        raise UsageError("Name the file of replies: --recording FILE. Or set up a model.")
    if replays:
        if not flags.recording.exists():
            raise UsageError(f"There is no recording {flags.recording}. Make it with --record.")
        model = replay_model(Recording(flags.recording))
        model.name = flags.model or model.name
    else:
        model = live_model(settings, flags.model)
    if flags.access == "record":
        model.start_recording(Recording(flags.recording.resolve(), held=True))
    return replace(model, repeats=Counter())


def _wait(command: list[str], names: dict[str, str]) -> tuple[int, bool]:
    """The program's exit status, as a shell gives it, and whether it was interrupted."""
    stops = []
    with subprocess.Popen(command, env=os.environ | names) as process:

        def stop(number: int, _: object) -> None:
            stops.append(number)
            if number != signal.SIGINT:  # A terminal sends Ctrl-C to the program as well.
                process.terminate()

        on_stop(stop)
        status = process.wait()
    return (128 - status if status < 0 else status), bool(stops)


def _show_notice(event: Event) -> None:
    if event.kind == "notice":  # Standard output is the program's alone.
        warn(format_event(event))


def _parser() -> Parser:
    parser = Parser(
        "ladder exec", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_model_flags(parser)
    parser.add_argument("--recording", type=Path, metavar="FILE", help="where replies are kept")
    parser.add_argument("--trace", type=Path, metavar="FILE.html", help="save the run's player")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND...")
    return parser
