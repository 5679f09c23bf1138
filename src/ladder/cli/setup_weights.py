"""The part of `ladder setup` that downloads and converts. It needs the `weights` extra."""

import argparse
import re
from pathlib import Path

from ladder.cli.model import greet
from ladder.cli.setup_runtime import choose_runtime, may_try_openvino
from ladder.display.progress import progress_bar
from ladder.display.terminal import agreed, say
from ladder.errors import UsageError
from ladder.extras import install, installed, packages
from ladder.model.builtin import BuiltinProvider
from ladder.model.engine import control, store
from ladder.model.engine.convert import Unconvertible
from ladder.model.engine.install import Draft, Needs, adopt, drafting
from ladder.model.engine.sources import (
    Source,
    choose_template,
    find_source,
    make_gguf,
)
from ladder.model.ollama import Ollama, find_weights
from ladder.model.settings import Settings, load_settings
from ladder.text import size_text

BUILTIN = Settings({"LADDER_ENGINE": "builtin"}, {})


def with_builtin(flags: argparse.Namespace) -> dict[str, str]:
    if flags.runtime == "openvino" and not packages("openvino"):
        raise UsageError("OpenVINO is used only on x86-64 Linux and Windows, up to Python 3.14.")
    origin = flags.weights or store.DEFAULT_ORIGIN
    name = flags.name or store.name_for(origin)
    in_use = flags.name or load_settings().model
    changes_runtime = flags.runtime and not flags.weights and in_use in store.installed_names()
    if changes_runtime:
        origin, name = store.find_model(in_use).origin, in_use
    if not re.fullmatch(r"\w[\w.-]{0,99}", name):
        raise UsageError(f"{name!r} cannot name a model. Give --name letters, digits and dashes.")
    say(f"Preparing {origin} as {name}, for the built-in engine.")
    if changes_runtime or _has_already(name, origin):
        say("It is installed already.")
        _install_engine()
        _put_to_work(store.find_model(name), flags.runtime)
    else:
        with drafting(origin, name) as draft:
            _install_model(draft, origin, flags.runtime, flags.yes)
    return {"LADDER_ENGINE": "builtin", "OPENAI_MODEL": name, "OPENAI_BASE_URL": ""}


def _has_already(name: str, origin: str) -> bool:
    """A file or a folder may have changed since, so those are always read again."""
    present = name in store.installed_names() and not Path(origin).expanduser().exists()
    return present and store.find_model(name).origin == origin


def _install_model(draft: Draft, origin: str, runtime: store.Runtime | None, yes: bool) -> None:
    source = find_source(origin, draft.folder)
    needs = _announce(draft, source)
    say(f"Memory    about {size_text(needs.memory)}, of {size_text(needs.memory_total)}")
    if not installed("engine"):
        say("Engine    xllamacpp, up to 35 MB to download, into this Python environment")
    if may_try_openvino(source.size, runtime):
        say("OpenVINO  65 MB to download, and a second copy of the model on disk if it is faster")
    needs.check_disk()
    needs.check_memory()
    if needs.download and not agreed("Go on?", yes):
        raise UsageError("The model was not downloaded. To agree, run this again with --yes.")
    _install_engine()
    with progress_bar() as progress:
        model = draft.build(source, origin, progress)
    try:
        _put_to_work(model, runtime)
    finally:
        control.stop(model.folder)
    adopt(model)


def _put_to_work(model: store.LocalModel, runtime: store.Runtime | None) -> None:
    provider = BuiltinProvider(BUILTIN, lambda name: model)
    if runtime:  # The present one may be broken.
        choose_runtime(model, provider, runtime)
    greet(provider, model.name)
    if not runtime:
        choose_runtime(model, provider, None)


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


def import_into(ollama: Ollama, origin: str, name: str) -> None:
    with drafting(origin, store.name_for(origin) or "model") as draft:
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
