"""Get a local model, check that it answers, and point .env at it.

A running Ollama is used. With none, the built-in engine is, which needs no other program.
"""

import argparse
import os
import sys
from pathlib import Path
from typing import get_args

from ladder.cli.model import greet
from ladder.course.options import Parser
from ladder.display.progress import progress_bar
from ladder.display.terminal import agreed, say
from ladder.errors import UsageError
from ladder.extras import install, installed
from ladder.model.engine import store
from ladder.model.ollama import RECOMMENDED, Ollama, default_host
from ladder.model.provider import Provider
from ladder.model.settings import Settings, env_file, read_env_file, update_env_file
from ladder.paths import COURSE


def main(argv: list[str]) -> int:
    flags = _parser().parse_args(argv)
    read_env_file(env_file())  # A faulty one is better found before the download.
    if flags.model and flags.engine == "builtin":
        raise UsageError("--model names one of Ollama's models. The built-in engine takes --from.")
    if flags.runtime and (flags.model or flags.engine == "ollama"):
        raise UsageError("--runtime is for the built-in engine. Ollama has its own.")
    ollama = Ollama(default_host())
    is_open = not (flags.engine or flags.runtime)
    if flags.model or flags.engine == "ollama" or (is_open and ollama.answers()):
        wanted = _with_ollama(ollama, flags)
    else:
        _install_converter()
        from ladder.cli.setup_weights import with_builtin

        wanted = with_builtin(flags)
    _write_settings(wanted, flags.yes)
    return 0


def _install_converter() -> None:
    if not installed("weights"):
        say("Installing what downloads and converts a model, into this Python environment.")
        install("weights")


def _with_ollama(ollama: Ollama, flags: argparse.Namespace) -> dict[str, str]:
    origin = flags.weights or flags.model or RECOMMENDED
    name = flags.name or store.name_for(origin)
    if name == origin:  # Leave the pulled model as it is, and give our copy its own name.
        name += "-ladder"
    say(f"Found Ollama {ollama.version()}. Preparing {origin} as {name}.")
    if ollama.has_anothers(name):
        raise UsageError(f"Ollama has a model of your own named {name}. Give ours another --name.")
    if flags.weights:
        _install_converter()
        from ladder.cli.setup_weights import import_into

        import_into(ollama, origin, name)
    else:
        with progress_bar() as progress:
            ollama.pull(origin, name, progress)
    wanted = {"OPENAI_BASE_URL": f"{ollama.host}/v1", "OPENAI_MODEL": name}
    greet(Provider(Settings(wanted, {})), name)
    return wanted


def _write_settings(wanted: dict[str, str], yes: bool) -> None:
    path = env_file()
    present = read_env_file(path)
    changes = dict(wanted)
    if present.get("OPENAI_BASE_URL", "") != wanted["OPENAI_BASE_URL"]:
        changes["OPENAI_API_KEY"] = ""  # It was set for the other address.
    clashes = [key for key, value in changes.items() if present.get(key) not in (None, "", value)]
    taken = f"{path} already sets {' and '.join(clashes)}"
    if clashes and not agreed(f"{taken}. Replace?", yes):
        lines = "".join(f"\n  {key}={value}" for key, value in changes.items())
        raise UsageError(
            f"{taken}, and was left unchanged. "
            f"Run this again with --yes, or set these yourself:{lines}"
        )
    update_env_file(path, changes)
    say(f"Wrote {path}. Lessons now run live; --replay still gives the recordings.")
    for key, value in wanted.items():
        if os.environ.get(key, value) != value:
            say(f"But your shell sets {key}, which overrides .env. Unset it.")
    say(f"Ask your own question:\n  {_first_commands()}")


def _first_commands() -> str:
    """After `python start.py setup`, the shell's `python` is not yet the course's."""
    if Path.cwd() != COURSE or Path(sys.prefix) != COURSE / ".venv":
        return 'ladder run 06c "Is truck 18 on time?"'
    lesson = 'python demos/06c_mcp_llm_client.py "Is truck 18 on time?"'
    if os.environ.get("VIRTUAL_ENV") == sys.prefix:
        return lesson
    activate = r".venv\Scripts\activate" if os.name == "nt" else "source .venv/bin/activate"
    return f"{activate}\n  {lesson}"


def _parser() -> argparse.ArgumentParser:
    parser = Parser("ladder setup", description=__doc__)
    parser.add_argument("--engine", choices=("builtin", "ollama"), help="insist on this one")
    parser.add_argument(
        "--runtime",
        choices=get_args(store.Runtime),
        help="for the built-in one (default: the faster)",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help=f"for Ollama to pull (default: {RECOMMENDED})")
    source.add_argument(
        "--from",
        dest="weights",
        metavar="NAME|FOLDER|FILE.gguf",
        help=f"a Hugging Face model or a local one (built-in default: {store.DEFAULT_ORIGIN})",
    )
    parser.add_argument("--name", help="what to call the model")
    parser.add_argument("--yes", action="store_true", help="agree to download, and to change .env")
    return parser
