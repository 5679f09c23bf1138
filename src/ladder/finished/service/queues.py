"""Who waits, and how many may. Each waiting request holds a thread, so every queue has an end."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from ladder.finished.service.refusal import Refusal

MOST_FOR_ONE_AGENT = 32  # Requests that wait for their agent's turn.
MOST_FOR_ALL_AGENTS = 64
MOST_FOR_THE_MODEL = 64  # Tasks that wait for its reply.
THREADS = MOST_FOR_ALL_AGENTS + MOST_FOR_THE_MODEL + 40  # Some are always left for quick work.


def too_many(cause: str) -> Refusal:
    return Refusal(429, f"{cause} Send this request again later.")


class Turns:
    """One agent does one thing at a time. Different agents do not wait for each other."""

    def __init__(self) -> None:
        self._locks: dict[str, threading.Lock] = {}
        self._requests: Counter[str] = Counter()  # For each agent: one that runs, and its queue.
        self._counting = threading.Lock()

    @contextmanager
    def take(self, agent_id: str) -> Iterator[None]:
        with self._counting:
            self._require_room(agent_id)
            self._requests[agent_id] += 1
            lock = self._locks.setdefault(agent_id, threading.Lock())
        try:
            with lock:
                yield
        finally:
            with self._counting:
                self._requests[agent_id] -= 1
                if not self._requests[agent_id]:
                    del self._requests[agent_id], self._locks[agent_id]

    def _require_room(self, agent_id: str) -> None:
        if self._requests[agent_id] > MOST_FOR_ONE_AGENT:
            raise too_many(f"{MOST_FOR_ONE_AGENT} requests are waiting for this agent.")
        waiting = self._requests.total() - len(self._requests)
        if agent_id in self._requests and waiting >= MOST_FOR_ALL_AGENTS:
            raise too_many(f"This agent is busy, and {waiting} requests are waiting for agents.")
