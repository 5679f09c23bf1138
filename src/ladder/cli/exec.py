"""Run any program that reads OPENAI_BASE_URL, with the lessons' recording, replay and trace.

ladder exec --record --recording replies.jsonl -- python my_agent.py
ladder exec --replay --recording replies.jsonl -- pytest
"""

import argparse
import os
import shutil
import signal
import subprocess
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from ladder.course.command import INTERRUPTED, check_trace_name, write_trace
from ladder.course.gateway import Gateway, open_gateway
from ladder.course.interrupts import on_stop
from ladder.course.options import Parser, add_model_flags
from ladder.display.terminal import format_event, warn
from ladder.errors import UsageError
from ladder.model.access import Model, live_model, replay_model
from ladder.model.provider import Provider
from ladder.model.recordings import Recording
from ladder.model.settings import Settings, load_settings
from ladder.run import Event, Outcome, Run


def main(argv: list[str]) -> int:
    flags = _parser().parse_args(argv)
    command = flags.command[1:] if flags.command[:1] == ["--"] else flags.command
    if not command:
        raise UsageError("Name a program after --, as in: ladder exec -- python my_agent.py")
    if not (program := shutil.which(command[0])):
        raise UsageError(f"Cannot run {command[0]}. For a script, write: python {command[0]}")
    check_trace_name(flags.trace)
    model = _model(flags, settings := load_settings())
    warn(model.banner)
    for why in settings.withheld.values():
        if model.provider and why not in model.banner:
            warn(why)

    run = Run(model)
    run.listener = lambda event: _follow(event, run, keep=bool(flags.trace))
    with open_gateway(run, transparent=True) as gateway:
        addresses = [settings.base_url, settings.values.get("ANTHROPIC_BASE_URL", "")]
        gateway.provider_hosts = [host for url in addresses if (host := urlsplit(url).hostname)]
        status, interrupted = _wait([program, *command[1:]], gateway)
    for failure in dict.fromkeys(map(str, gateway.failures)):
        run.end(Outcome("error", failure))
        warn(f"Error: {failure}")
    if not (run.model_calls or gateway.failures or interrupted):
        warn("No request came. Does the program read OPENAI_BASE_URL and OPENAI_API_KEY?")
    if (recording := model.being_recorded) and recording.added:
        _close(recording, is_whole=not (interrupted or status > 128 or gateway.failures))
    if flags.trace and not write_trace(flags.trace, Path(program).name, model.banner, run):
        return UsageError.exit_status
    return INTERRUPTED if interrupted else status or int(bool(gateway.failures))


def _close(recording: Recording, is_whole: bool) -> None:
    """The replies are on disk already. Those of a whole run now replace any older ones."""
    count = len(recording.added)
    if is_whole and not recording.would_lose_a_reply():
        recording.finish()
        warn(f"Replies recorded in {recording.path.name}: {count}.")
    else:
        recording.require_writable()
        warn(
            f"The run did not end well. Its replies are kept in {recording.path.name} ({count}), "
            "but replace no earlier ones."
        )


def _model(flags: argparse.Namespace, settings: Settings) -> Model:
    own = settings.anthropic
    can_ask = settings.live or (own and not flags.recording)
    replays = flags.access == "replay" or (flags.access == "auto" and not can_ask)
    if not flags.recording and (replays or flags.access == "record"):
        raise UsageError("Name the file of replies: --recording FILE. Or set up a model.")
    if replays:
        if not flags.recording.exists():
            raise UsageError(f"There is no recording {flags.recording}. Make it with --record.")
        model = replay_model(Recording(flags.recording))
        model.name = flags.model or model.name
    elif own and not settings.live:
        provider, name = Provider(own), flags.model or settings.model
        model = Model(name, f"Live: Anthropic's API at {own.host}.", provider, anthropic=provider)
    else:
        model = live_model(settings, flags.model)
        model.anthropic = Provider(own) if own else None
    if flags.access == "record":
        model.start_recording(Recording(flags.recording.resolve()))
    return replace(model, repeats=Counter())


def _wait(command: list[str], gateway: Gateway) -> tuple[int, bool]:
    """The program's exit status, as a shell gives it, and whether it was interrupted."""
    stops = []
    with subprocess.Popen(command, env=os.environ | gateway.environment) as process:

        def stop(number: int, _: object) -> None:
            stops.append(number)
            if number != signal.SIGINT:  # A terminal sends Ctrl-C to the program as well.
                process.terminate()

        on_stop(stop)
        status = process.wait()
    while gateway.unanswered and gateway.has_recording and not stops:
        time.sleep(0.02)  # The program has stopped reading a stream, and the recording has not.
    return (128 - status if status < 0 else status), bool(stops)


def _follow(event: Event, run: Run, keep: bool) -> None:
    if event.kind == "notice":  # Standard output is the program's alone.
        warn(format_event(event))
    if not keep:
        run.forget()


def _parser() -> Parser:
    parser = Parser(
        "ladder exec", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_model_flags(parser)
    parser.add_argument("--recording", type=Path, metavar="FILE", help="where replies are kept")
    parser.add_argument("--trace", type=Path, metavar="FILE.html", help="save the run's player")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="-- COMMAND...")
    return parser
