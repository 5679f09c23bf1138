"""Put a model in the store. All work is done in a draft folder, which no lesson looks in."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import filelock
import psutil

from ladder.errors import LadderError, UsageError
from ladder.model.engine import control
from ladder.model.engine.sources import Source, choose_template, make_gguf
from ladder.model.engine.store import LocalModel, Progress, home, unfinished
from ladder.text import size_text

CONTEXT_MEMORY = 1_800_000_000  # Beside the weights: the context, saved prompts and the program.
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(frozen=True)
class Needs:
    """In bytes, each beside what this machine has."""

    download: int
    disk: int
    disk_free: int
    memory: int
    memory_total: int

    def check_disk(self) -> None:
        if self.disk > self.disk_free:
            raise LadderError(
                f"This needs {size_text(self.disk)} of disk, and {home()} has "
                f"{size_text(self.disk_free)} free. Free some, or set LADDER_MODELS in your shell "
                "to a folder on another disk."
            )

    def check_memory(self) -> None:
        if self.memory > self.memory_total:
            raise LadderError(
                f"This model needs {size_text(self.memory)} of memory, and this machine has "
                f"{size_text(self.memory_total)}. Choose a smaller one, such as "
                "--from HuggingFaceTB/SmolLM2-360M-Instruct."
            )


@dataclass(frozen=True)
class Draft:
    folder: Path

    def needs(self, source: Source) -> Needs:
        download = sum(file.size - file.fetched(self.folder) for file in source.downloads)
        written = source.size if source.converts or not source.downloads else 0
        memory = psutil.virtual_memory().total
        with suppress(OSError, ValueError):
            memory = min(memory, int(CONTAINER_LIMIT.read_text()))
        free = shutil.disk_usage(self.folder).free
        return Needs(download, download + written, free, source.size + CONTEXT_MEMORY, memory)

    def build(self, source: Source, origin: str, progress: Progress) -> LocalModel:
        _require_replaceable(home() / self.folder.name)
        made = make_gguf(source, self.folder, progress)
        progress("checking the file", 0, 0)
        model = LocalModel(self.folder, origin, choose_template(made))
        if made != model.gguf:  # The user's own file may move or change.
            progress("copying", 0, 0)
            shutil.copyfile(made, model.gguf)
        model.save()
        return model


@contextmanager
def drafting(origin: str, name: str) -> Iterator[Draft]:
    """A draft outlasts a failure, so that the next try resumes. Each origin has its own."""
    place = unfinished() / hashlib.sha256(os.fsencode(origin)).hexdigest()[:12]
    place.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(place.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise LadderError(f"Another `ladder setup` is preparing {origin}. Let it finish.") from None
    try:
        (folder := place / name).mkdir(parents=True, exist_ok=True)
        control.stop(folder)
        yield Draft(folder)
        shutil.rmtree(place, ignore_errors=True)
    finally:
        lock.release()


def adopt(draft: LocalModel) -> None:
    """Move a finished model to where lessons find it, in place of one that set-up put there."""
    model = replace(draft, folder=home() / draft.name)
    _require_replaceable(model.folder)
    model.folder.mkdir(exist_ok=True)
    with control.lock(model.folder):
        control.stop(model.folder)
        with draft.gguf.open("rb+") as file:
            os.fsync(file.fileno())
        os.replace(draft.gguf, model.gguf)
        model.save()
        shutil.rmtree(model.derived.parent, ignore_errors=True)
        with suppress(FileNotFoundError):
            os.replace(draft.folder / model.derived.parent.name, model.derived.parent)


def _require_replaceable(folder: Path) -> None:
    """LADDER_MODELS may name a place where the user keeps models of their own."""
    with suppress(LadderError, OSError):
        if not os.path.lexists(folder) or not any(folder.iterdir()):
            return
        weights = LocalModel.read(folder).gguf
        saved = (folder / "model.json").stat().st_mtime  # Set-up writes this after the weights.
        if not weights.exists() or weights.stat().st_mtime <= saved:
            return
    raise UsageError(
        f"{folder} was left as it is: `ladder setup` did not make it, or its model has been "
        "changed since. Choose another --name, or move or delete the folder."
    )
