"""Dispatch to a subcommand. Only the one that is asked for is imported."""

import importlib
import sys
from typing import NoReturn

from ladder.course.command import explain
from ladder.display.terminal import say, set_up_streams, warn
from ladder.errors import UsageError

COMMANDS = {
    "list": "show the lessons",
    "run": "run a lesson: ladder run 06c",
    "export": "write a lesson out as a project of your own",
    "exec": "record, replay or trace any program that uses a model",
    "new": "start your final project, or with --lesson a lesson",
    "check": "grade your exercises or a --project, or sum up a --class",
    "hint": "get help with an exercise",
    "setup": "get a local model, and go live with it",
    "model": "the built-in engine: status, stop or serve",
    "doctor": "check the installation, the settings and the model",
    "agent": "run the finished agent on any MCP servers",
    "tools": "list or call any MCP server's tools, with no model",
    "search": "search a folder of your own documents",
    "serve": "serve lesson 09b's autonomous agent over HTTP",
    "eval": "measure a model's capabilities",
    "record": "remake the recordings, or list stale and unused ones",
    "build": "regenerate the notebooks and what the notes quote",
    "site": "build the course as a web site",
    "init": "lay out an editable copy of the course",
}
USAGE = "usage: ladder COMMAND [--help]\n" + "".join(
    f"\n  {name:<8}{about}" for name, about in COMMANDS.items()
)


def main() -> NoReturn:
    set_up_streams()
    try:
        status = dispatch(*(sys.argv[1:] or ["--help"]))
    except (Exception, KeyboardInterrupt) as error:
        message, status = explain(error)
        warn(f"Error: {message}")
    sys.exit(status)


def dispatch(command: str, *argv: str) -> int:
    if command in ("-h", "--help"):
        say(USAGE)
        return 0
    if command == "--version":
        from importlib.metadata import version

        say(f"agent-ladder {version('agent-ladder')}")
        return 0
    if command not in COMMANDS:
        raise UsageError(f"There is no command {command!r}.\n{USAGE}")
    return int(importlib.import_module(f"ladder.cli.{command}").main(list(argv)))
