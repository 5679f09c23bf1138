"""A lesson's command line: the flags that all share, and one for each keyword of its `answer`."""

import argparse
import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NoReturn, get_args, get_origin

from ladder.errors import UsageError


class Parser(argparse.ArgumentParser):
    """Raises instead of exiting, so that `--json` can report wrong usage too."""

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See: {self.prog} --help")


def positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= sys.maxsize:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def add_model_flags(parser: argparse.ArgumentParser, record: bool = True) -> None:
    modes = {
        "replay": "use recordings, even if a model is set up",
        "live": "insist on a real model",
    }
    if record:
        modes["record"] = "run live, and save the model's replies"
    group = parser.add_mutually_exclusive_group()
    for mode, about in modes.items():
        group.add_argument(f"--{mode}", dest="access", action="store_const", const=mode, help=about)
    parser.set_defaults(access="auto")
    parser.add_argument("--model", metavar="NAME", help="this model, or in replay its recordings")


def lesson_parser(answer: Callable[..., Any], prog: str, doc: str) -> Parser:
    parser = Parser(
        prog,
        description=doc,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("question", nargs="*", metavar="QUESTION", help="what to ask")
    for flag, settings in own_flags(answer).items():
        parser.add_argument(flag, default=argparse.SUPPRESS, **settings)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--trace", type=Path, metavar="FILE.html", help="save the run's player")
    add_model_flags(parser)
    return parser


def own_options(answer: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Parameters written as `*, root: Annotated[Path, "help"] = default`."""
    parameters = inspect.signature(answer, eval_str=True).parameters
    return {name: p for name, p in parameters.items() if hasattr(p.annotation, "__metadata__")}


def own_flags(answer: Callable[..., Any]) -> dict[str, dict[str, Any]]:
    """Each of those as a flag, with what `add_argument` needs for it."""
    flags = {}
    for name, parameter in own_options(answer).items():
        kind, about = get_args(parameter.annotation)
        flags["--" + name.replace("_", "-")] = _behaviour(kind) | {"help": about}
    return flags


def given_options(answer: Callable[..., Any], flags: argparse.Namespace) -> dict[str, Any]:
    names = (flag.removeprefix("--").replace("-", "_") for flag in own_flags(answer))
    return {name: getattr(flags, name) for name in names if name in flags}


def _behaviour(kind: Any) -> dict[str, Any]:
    if kind is bool:
        return {"action": "store_true"}
    if kind is int:
        return {"type": positive, "metavar": "N"}
    for form in (kind, *get_args(kind)):
        if get_origin(form) is Literal and get_origin(kind) is not Sequence:
            return {"choices": get_args(form)}
    if get_origin(kind) is Sequence:
        return {"action": "append"} | _behaviour(get_args(kind)[0])
    return {"type": Path if Path in (kind, *get_args(kind)) else str}
