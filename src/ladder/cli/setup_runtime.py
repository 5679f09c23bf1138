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
from ladder.text import size_text

QUICK_ANYWAY = 1_000_000_000  # Bytes. A smaller model is not worth a second copy.
ROOM = 1.5  # Times the weights' size, for that copy and the saved prompts.
A_QUESTION = (400, 80)  # Tokens read and written.


def may_try_openvino(size: int, wanted: Runtime | None) -> bool:
    return wanted == "openvino" if wanted else size > QUICK_ANYWAY and bool(packages("openvino"))


def choose_runtime(model: LocalModel, provider: BuiltinProvider, wanted: Runtime | None) -> None:
    if model.runtime == "openvino":
        if wanted == "llama.cpp":
            _forget(model)
    elif wanted == "openvino":
        _try_openvino(model, provider, float("inf"))
    elif may_try_openvino(model.gguf.stat().st_size, wanted):
        say("Timing it, to keep the faster of two runtimes.")
        to_beat = _seconds(model, provider)
        try:
            if llama.has_gpu():
                raise LadderError("llama.cpp has found a GPU.")
            _try_openvino(model, provider, to_beat)
        except LadderError as error:
            say(f"OpenVINO is not used. {error}")
    say(f"{model.name} runs in {model.runtime}.")


def _try_openvino(model: LocalModel, provider: BuiltinProvider, to_beat: float) -> None:
    if not packages("openvino"):
        raise LadderError("OpenVINO is used only on x86-64 Linux and Windows, up to Python 3.14.")
    _forget(model)
    needed = int(ROOM * model.gguf.stat().st_size)
    if needed > shutil.disk_usage(model.folder).free:
        raise LadderError(f"Its copy of the model needs {size_text(needed)} of free disk.")
    if not installed("openvino"):
        say("Installing OpenVINO, about 65 MB to download, into this Python environment.")
        install("openvino", advice="")
    is_faster = False
    try:
        _build(model)
        is_faster = _seconds(model, provider) <= to_beat
    finally:
        if not is_faster:
            _forget(model)


def _build(model: LocalModel) -> None:
    """In a process of its own, which gives all its memory back."""
    command = [sys.executable, "-m", "ladder.model.engine.vino.build", str(model.folder)]
    with waiting(lambda: "writing a copy for OpenVINO"):
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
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


def _forget(model: LocalModel) -> None:
    control.stop(model.folder)
    shutil.rmtree(model.derived.parent, ignore_errors=True)
