"""`--save`, `--resume` and `/save`. One program at a time writes a conversation's file."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ladder.errors import UsageError
from ladder.finished.agent.conversation import Conversation
from ladder.finished.context.history import History


@dataclass
class Saver:
    talk: Conversation
    protocol: str
    path: Path | None = None
    lock: ExitStack = field(default_factory=ExitStack)
    complaint: str = ""  # Why the last save failed, so that it is said once.

    def open(self, resume: Path | None, save: Path | None) -> None:
        """With both, the conversation goes on in `save`, and `resume` is only read."""
        if resume and resume.exists() and (not save or save.resolve() == resume.resolve()):
            self.lock.enter_context(_locked(resume))  # Before reading: the file cannot go stale.
            self.path = resume.resolve()
        if resume:
            self.talk.resume(History.read(resume), self.protocol)
        if save:
            self.save_to(save)

    def close(self) -> None:
        self.lock.close()

    def save_to(self, path: Path) -> None:
        history = self.talk.history
        if path.resolve() == self.path:
            self._write(history, path)
            return
        with ExitStack() as taken:
            taken.enter_context(_locked(path))
            if path.exists():
                raise UsageError(
                    f"{path} exists. Choose another name, or go on with it by --resume."
                )
            self._write(history, path)
            self.close()
            self.path, self.lock = path.resolve(), taken.pop_all()

    def save_step(self) -> None:
        """During a turn, so that what has run is on record even if the program is killed."""
        if self.path:
            self._try_to_write(self.talk.as_if_stopped(), self.path)

    def save_turn(self) -> None:
        if self.path:
            self._try_to_write(self.talk.history, self.path)

    def _try_to_write(self, history: History, path: Path) -> None:
        """The turn's answer must not be lost if this fails."""
        try:
            self._write(history, path)
            self.complaint = ""
        except UsageError as error:
            if str(error) != self.complaint:
                self.talk.run.notice(f"The conversation was not saved. {error}")
            self.complaint = str(error)

    def _write(self, history: History, path: Path) -> None:
        history.protocol = self.protocol
        history.save(path)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The operating system holds the lock, and frees it however the program ends."""
    real = path.resolve()
    lock = FileLock(real.parent / f".{real.name}.lock", blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise UsageError(
            f"{path} is in use by another `ladder agent`. End that one first, or give --save a "
            "new file."
        ) from None
    except OSError as error:
        raise UsageError(
            f"Cannot write in {real.parent}: {error.strerror}. Give --save a file elsewhere."
        ) from error
    try:
        yield
    finally:
        lock.release()
