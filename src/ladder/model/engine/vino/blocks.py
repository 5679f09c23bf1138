"""What the model has read, in blocks that every conversation with the same opening shares."""

import hashlib
from collections import Counter, OrderedDict
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

BLOCK = 32  # Tokens. OpenVINO sets this.
SAVED_BLOCKS = 128  # The latest, for the next start.


def names(tokens: list[int]) -> Iterator[str]:
    """Each full block's name stands for its tokens and for all before them."""
    digest = hashlib.sha256()
    for end in range(BLOCK, len(tokens) + 1, BLOCK):
        digest.update(np.array(tokens[end - BLOCK : end], np.int32).tobytes())
        yield digest.hexdigest()


class Blocks:
    def __init__(self, memory: NDArray[Any]) -> None:
        self.memory = memory  # By layer, and then by block.
        self.unused = OrderedDict.fromkeys(range(memory.shape[1]))  # The first is the next to go.
        self.users: Counter[int] = Counter()
        self.named: dict[str, int] = {}
        self.name_of: dict[int, str] = {}

    def take(self, prompt: list[int], length: int) -> tuple[list[int], int] | None:
        """Blocks for `length` tokens, and how many they hold already. None if too few are free."""
        found = takewhile(self.named.__contains__, names(prompt[:-1]))  # The last is always read.
        known = [self.named[name] for name in found]
        missing = -(-length // BLOCK) - len(known)
        spare = [block for block in self.unused if block not in known][:missing]
        if len(spare) < missing:
            return None
        for block in spare:
            self.named.pop(self.name_of.pop(block, ""), None)
        for block in known + spare:
            self.unused.pop(block, None)
            self.users[block] += 1
        return known + spare, len(known) * BLOCK

    def share(self, read: list[int], blocks: list[int]) -> None:
        for name, block in zip(names(read), blocks, strict=False):
            self._name(block, name)

    def release(self, blocks: list[int]) -> None:
        """An empty block is used again first, and a conversation's end before its opening."""
        for block in reversed(blocks):
            self.users[block] -= 1
            if not self.users[block]:
                self.unused[block] = None
                self.unused.move_to_end(block, last=block in self.name_of)

    def save(self, path: Path) -> None:
        latest = [block for block in self.unused if block in self.name_of][-SAVED_BLOCKS:]
        blocks: dict[str, Any] = {self.name_of[n]: self.memory[:, n] for n in latest}
        np.savez(path, **blocks)

    def load(self, path: Path) -> None:
        """A file that is damaged or cut short costs only the time to read its prompts again."""
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as saved:
            for block, name in zip(list(self.unused), saved, strict=False):
                self.memory[:, block] = saved[name]
                self._name(block, name)
                self.unused.move_to_end(block)

    def _name(self, block: int, name: str) -> None:
        if name not in self.named:
            self.named[name], self.name_of[block] = block, name
