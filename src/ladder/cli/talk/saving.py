"""`--save`, `--resume` and `/save`."""

from dataclasses import dataclass
from pathlib import Path

from ladder.errors import UsageError
from ladder.finished.agent.conversation import Conversation
from ladder.finished.agent.loop import Protocol
from ladder.finished.context.history import History


@dataclass
class Saver:
    talk: Protocol
    protocol: str
    path: Path | None = None

    def resume(self, path: Path) -> None:
        self._conversation().resume(History.read(path), self.protocol)
        self.path = path

    def save_to(self, path: Path) -> None:
        if path.exists() and not (self.path and self.path.resolve() == path.resolve()):
            raise UsageError(f"{path} exists. Choose another name, or go on with it by --resume.")
        self._write(path)
        self.path = path

    def save(self) -> None:
        """After a turn, whose answer must not be lost if this fails."""
        try:
            if self.path:
                self._write(self.path)
        except UsageError as error:
            self.talk.run.notice(f"The conversation was not saved. {error}")

    def _write(self, path: Path) -> None:
        history = self._conversation().history
        history.protocol = self.protocol
        history.save(path)

    def _conversation(self) -> Conversation:
        if not isinstance(self.talk, Conversation):
            raise UsageError(f"--protocol {self.protocol} keeps no conversation. Choose another.")
        return self.talk
