"""Get a local model, check that it answers, and point .env at it.

A running Ollama is used. With none, the built-in engine is, which needs no other program.
"""

import argparse
import os
import re
import sys
from pathlib import Path

from ladder.course.options import Parser
from ladder.display.progress import progress_bar
from ladder.display.terminal import confirm, say
from ladder.display.waiting import waiting
from ladder.errors import UsageError
from ladder.extras import install, installed
from ladder.model.builtin import BuiltinProvider
from ladder.model.engine import control, store
from ladder.model.engine.convert import Unconvertible
from ladder.model.engine.install import Draft, Needs, adopt, drafting
from ladder.model.engine.sources import (
    DEFAULT_ORIGIN,
    Source,
    choose_template,
    find_source,
    make_gguf,
)
from ladder.model.ollama import RECOMMENDED, Ollama, default_host, find_weights
from ladder.model.provider import Provider
from ladder.model.settings import Settings, env_file, read_env_file, update_env_file
from ladder.paths import COURSE
from ladder.text import size_text

BUILTIN = Settings({"LADDER_ENGINE": "builtin"}, {})


def main(argv: list[str]) -> int:
    flags = _parser().parse_args(argv)
    read_env_file(env_file())  # A faulty one is better found before the download.
    if flags.model and flags.engine == "builtin":
        raise UsageError("--model names one of Ollama's models. The built-in engine takes --from.")
    ollama = Ollama(default_host())
    if flags.model or flags.engine == "ollama" or (not flags.engine and ollama.answers()):
        wanted = _with_ollama(ollama, flags)
    else:
        wanted = _with_builtin(flags)
    _write_settings(wanted, flags.yes)
    return 0


def _with_builtin(flags: argparse.Namespace) -> dict[str, str]:
    origin = flags.weights or DEFAULT_ORIGIN
    name = flags.name or _name_for(origin)
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise UsageError(f"{name!r} cannot name a model. Give --name letters, digits and dashes.")
    say(f"Preparing {origin} as {name}, for the built-in engine.")
    if _has_already(name, origin):
        say("It is installed already.")
        _install_engine()
        _greet(BuiltinProvider(BUILTIN), name)
    else:
        with drafting(origin, name) as draft:
            _install_model(draft, origin, flags.yes)
    return {"LADDER_ENGINE": "builtin", "OPENAI_MODEL": name, "OPENAI_BASE_URL": ""}


def _has_already(name: str, origin: str) -> bool:
    """A file or a folder may have changed since, so those are always read again."""
    present = name in store.installed_names() and not Path(origin).expanduser().exists()
    return present and store.find_model(name).origin == origin


def _install_model(draft: Draft, origin: str, yes: bool) -> None:
    source = find_source(origin, draft.folder)
    needs = _announce(draft, source)
    say(f"Memory    about {size_text(needs.memory)}, of {size_text(needs.memory_total)}")
    if not installed("engine"):
        say("Engine    xllamacpp, up to 35 MB to download, into this Python environment")
    needs.check_disk()
    needs.check_memory()
    if needs.download and not _agreed("Go on?", yes):
        raise UsageError("The model was not downloaded. To agree, run this again with --yes.")
    _install_engine()
    with progress_bar() as progress:
        model = draft.build(source, origin, progress)
    try:
        _greet(BuiltinProvider(BUILTIN, lambda name: model), model.name)
    finally:
        control.stop(model.folder)
    adopt(model)


def _install_engine() -> None:
    if not installed("engine"):
        say("Installing the engine.")
        install("engine")


def _announce(draft: Draft, source: Source) -> Needs:
    needs = draft.needs(source)
    if source.downloads:
        first = source.downloads[0]
        what = "safetensors, to convert here and then delete" if source.converts else first.name
        say(f"Download  {size_text(needs.download)} from {first.repo} ({what})")
    say(
        f"Disk      {size_text(needs.disk)} now and {size_text(source.size)} afterwards, of "
        f"{size_text(needs.disk_free)} free in {store.home()}"
    )
    return needs


def _with_ollama(ollama: Ollama, flags: argparse.Namespace) -> dict[str, str]:
    origin = flags.weights or flags.model or RECOMMENDED
    name = flags.name or _name_for(origin)
    if name == origin:  # Leave the pulled model as it is, and give our copy its own name.
        name += "-ladder"
    say(f"Found Ollama {ollama.version()}. Preparing {origin} as {name}.")
    if ollama.has_anothers(name):
        raise UsageError(f"Ollama has a model of your own named {name}. Give ours another --name.")
    if flags.weights:
        _import_into(ollama, origin, name)
    else:
        with progress_bar() as progress:
            ollama.pull(origin, name, progress)
    wanted = {"OPENAI_BASE_URL": f"{ollama.host}/v1", "OPENAI_MODEL": name}
    _greet(Provider(Settings(wanted, {})), name)
    return wanted


def _import_into(ollama: Ollama, origin: str, name: str) -> None:
    with drafting(origin, _name_for(origin) or "model") as draft:
        try:
            source = find_source(origin, draft.folder)
            _announce(draft, source).check_disk()
            with progress_bar() as progress:
                gguf = make_gguf(source, draft.folder, progress)
                progress("checking the file", 0, 0)
                ollama.import_gguf(gguf, choose_template(gguf), name, progress)
        except Unconvertible:
            if not ollama.converts():
                raise
            with progress_bar() as progress:
                ollama.import_weights(find_weights(origin), name, progress)


def _name_for(origin: str) -> str:
    last = Path(origin).expanduser().resolve().name.lower()
    return re.sub(r"[^a-z0-9.]+", "-", re.sub(r"[.-]gguf$", "", last)).strip("-.")


def _greet(provider: Provider, name: str) -> None:
    hello = {"model": name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 8}
    with waiting(lambda: provider.activity(name)):
        provider.prepare(name, lambda notice: None)
        provider.complete(hello, say)
    say(f"{name} answers.")


def _agreed(question: str, yes: bool) -> bool:
    return yes or (sys.stdin.isatty() and confirm(question))


def _write_settings(wanted: dict[str, str], yes: bool) -> None:
    path = env_file()
    present = read_env_file(path)
    changes = dict(wanted)
    if present.get("OPENAI_BASE_URL", "") != wanted["OPENAI_BASE_URL"]:
        changes["OPENAI_API_KEY"] = ""  # It was set for the other address.
    clashes = [key for key, value in changes.items() if present.get(key) not in (None, "", value)]
    taken = f"{path} already sets {' and '.join(clashes)}"
    if clashes and not _agreed(f"{taken}. Replace?", yes):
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
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--model", help=f"for Ollama to pull (default: {RECOMMENDED})")
    source.add_argument(
        "--from",
        dest="weights",
        metavar="NAME|FOLDER|FILE.gguf",
        help=f"a Hugging Face model or a local one (built-in default: {DEFAULT_ORIGIN})",
    )
    parser.add_argument("--name", help="what to call the model")
    parser.add_argument("--yes", action="store_true", help="agree to download, and to change .env")
    return parser
