"""The part of `ladder setup` that tries a model in OpenVINO, and keeps the faster runtime."""

import shutil
import subprocess
import sys

from ladder.display.terminal import say
from ladder.display.waiting import waiting
from ladder.errors import LadderError
from ladder.extras import install, installed, packages
from ladder.model.builtin import BuiltinProvider
from ladder.model.engine import control, llama
from ladder.model.engine.store import LocalModel, Runtime
from ladder.model.speed import measure
from ladder.text import read_text, size_text

QUICK_ANYWAY = 1_000_000_000  # Bytes. A smaller model is not worth a second copy.
ROOM = 1.5  # Times the weights' size, for that copy and the saved prompts.
SETTLED = "llama.cpp-was-chosen"  # An empty file.
A_QUESTION = (400, 80)  # Tokens read and written.


def may_try_openvino(size: int, wanted: Runtime | None) -> bool:
    return wanted == "openvino" if wanted else size > QUICK_ANYWAY and bool(packages("openvino"))


def choose_runtime(model: LocalModel, provider: BuiltinProvider, wanted: Runtime | None) -> None:
    is_chosen = model.runtime == "openvino" or (model.derived / SETTLED).exists()
    if wanted:
        if wanted != model.runtime and _serves_a_room(model):
            say("This ends `ladder model serve`. Start it again afterwards.")
        if wanted == "llama.cpp":
            _settle_on_llama(model)
        elif model.runtime != wanted:
            _try_openvino(model, provider, float("inf"))
    elif not is_chosen and may_try_openvino(model.gguf.stat().st_size, wanted):
        try:
            _keep_the_faster(model, provider)
        except LadderError as error:
            say(f"OpenVINO is not used. {error}")
    say(f"{model.name} runs in {model.runtime}.")


def _keep_the_faster(model: LocalModel, provider: BuiltinProvider) -> None:
    if _serves_a_room(model):
        raise LadderError("To try it, end `ladder model serve`, and run this again.")
    if llama.has_gpu():
        raise LadderError("llama.cpp has found a GPU.")
    say("Timing it, to keep the faster of two runtimes.")
    _try_openvino(model, provider, _seconds(model, provider))


def _try_openvino(model: LocalModel, provider: BuiltinProvider, to_beat: float) -> None:
    needed = int(ROOM * model.gguf.stat().st_size)
    if needed > shutil.disk_usage(model.folder).free:
        raise LadderError(f"Its copy of the model needs {size_text(needed)} of free disk.")
    if not installed("openvino"):
        say("Installing OpenVINO, about 65 MB to download, into this Python environment.")
        install("openvino", advice="")
    _forget(model)
    try:
        _build(model)
        if _seconds(model, provider) > to_beat:
            _settle_on_llama(model)
    except BaseException:
        _forget(model)
        raise


def _build(model: LocalModel) -> None:
    """In a process of its own, which gives all its memory back."""
    command = [sys.executable, "-m", "ladder.model.engine.vino.build", str(model.folder)]
    with waiting(lambda: "writing a copy for OpenVINO"):
        done = subprocess.run(
            command, cwd=sys.prefix, capture_output=True, text=True, errors="replace"
        )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        raise LadderError(cause or "Its copy could not be written, as when memory runs out.")
    control.stop(model.folder)  # A lesson may have started llama.cpp meanwhile.


def _seconds(model: LocalModel, provider: BuiltinProvider) -> float:
    with waiting(lambda: provider.activity(model.name)):
        speed = measure(provider, model.name, lambda notice: None)
    if speed:
        say(f"{model.runtime:<10}{speed}")
    return speed.seconds(*A_QUESTION) if speed else float("inf")


def _serves_a_room(model: LocalModel) -> bool:
    server, token = control.running(model.folder), model.folder / "token"
    return bool(server and token.is_file() and server.token == read_text(token).strip())


def _settle_on_llama(model: LocalModel) -> None:
    if model.tokenizer.exists():
        _forget(model)
    model.derived.mkdir(mode=0o700, parents=True, exist_ok=True)
    (model.derived / SETTLED).touch()


def _forget(model: LocalModel) -> None:
    control.stop(model.folder)
    shutil.rmtree(model.derived.parent, ignore_errors=True)
