"""The loop that works on several replies at once, a pass of the model at a time."""

import threading
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue

from ladder.model.engine.vino.blocks import Blocks
from ladder.model.engine.vino.network import Network, Stretch
from ladder.model.engine.vino.writer import Writer

READ_AT_ONCE = 256  # Progress, Ctrl-C and the other replies get their turn between two.
REMEMBERED = 8192  # Tokens.
CHECKED_AT_ONCE = 12  # Drafted tokens, over all replies. Past that, a wrong draft costs too much.


@dataclass(eq=False)
class Job:
    writer: Writer
    news: SimpleQueue[tuple[str, bool]] = field(default_factory=SimpleQueue)  # Text; is it all?
    blocks: list[int] = field(default_factory=list)
    cached: int = 0  # Tokens that an earlier request had read.
    read: int = 0  # Tokens in `blocks`.
    abandoned: bool = False

    @property
    def is_reading(self) -> bool:
        return self.read < self.writer.prompt_length

    def stretch(self, room: int, lately: list[int]) -> Stretch:
        tokens = self.writer.tokens[self.read : self.read + READ_AT_ONCE]
        draft = [] if self.is_reading else self.writer.draft(room, lately)
        return Stretch(tokens + draft, self.read, self.blocks, 1 + len(draft))


class Batch:
    def __init__(self, network: Network, slots: int) -> None:
        self.network, self.slots = network, slots
        self.blocks = Blocks(network.memory)
        self.waiting: deque[Job] = deque()
        self.active: list[Job] = []
        self.added = 0
        self.lately: list[int] = []  # Earlier replies, to draft from.
        self.arrived, self.stepping = threading.Event(), threading.Lock()

    def add(self, writer: Writer) -> Job:
        self.added += 1
        self.waiting.append(job := Job(writer))
        self.arrived.set()
        return job

    def run(self) -> None:
        while self.arrived.wait():
            self.arrived.clear()
            while self.waiting or self.active:
                with self.stepping:
                    self.step()

    def save(self, path: Path) -> None:
        with self.stepping:
            self.blocks.save(path)

    def step(self) -> None:
        for job in [job for job in self.active if job.abandoned or job.writer.finish]:
            self.blocks.release(job.blocks)
            self.active.remove(job)
            self.lately += job.writer.tokens[job.writer.prompt_length - 1 :]
            del self.lately[:-REMEMBERED]
        self._admit()
        if not self.active:
            return
        room = CHECKED_AT_ONCE // len(self.active)
        stretches = [job.stretch(room, self.lately) for job in self.active]
        scores = self.network.scores(stretches)
        for job, stretch, rows in zip(self.active, stretches, scores, strict=True):
            writer, was_reading = job.writer, job.is_reading
            job.read += len(stretch.tokens) - len(rows) + 1
            if not job.is_reading:
                try:
                    writer.choose(rows, stretch.tokens[len(stretch.tokens) - len(rows) + 1 :])
                except ValueError as error:  # No token was left to choose. The others go on.
                    writer.fail(str(error))
                job.read = len(writer.tokens) - 1  # What was drafted wrongly is written over.
                job.news.put((writer.said, bool(writer.finish)))
            if was_reading or writer.finish:
                self.blocks.share(writer.tokens[: job.read], job.blocks)

    def _admit(self) -> None:
        """One prompt is read at a time, so that the next finds whatever opening they share."""
        while self.waiting and self.waiting[0].abandoned:
            self.waiting.popleft()
        busy = len(self.active) == self.slots or any(job.is_reading for job in self.active)
        if busy or not self.waiting:
            return
        job = self.waiting[0]
        if taken := self.blocks.take(job.writer.tokens, job.writer.most_tokens):
            job.blocks, job.cached = taken
            job.read = job.cached
            self.active.append(self.waiting.popleft())
