"""How fast a model reads and writes, timed from outside, so that any server can be."""

import secrets
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from ladder.model.provider import Provider
from ladder.model.streams import joined, usage_of

ORDERS = " ".join(f"Order {1000 + 7 * n} weighs {n * n % 47 + 3} kg." for n in range(16))
TASK = "Forget those. Write a long story about a lighthouse."  # It leaves nothing to copy.


class Speed(NamedTuple):
    """Tokens a second."""

    reading: float
    writing: float

    def seconds(self, read: float, written: float) -> float:
        return read / self.reading + written / self.writing

    def __str__(self) -> str:
        return f"reads {self.reading:.0f} tokens a second, and writes {self.writing:.1f}"


def measure(provider: Provider, name: str, notice: Callable[[str], None]) -> Speed | None:
    """None if the server does not stream, or does not count tokens."""
    unread = f"{secrets.token_hex(4)}. {ORDERS}"  # No cache knows this opening.
    request = {
        "model": name,
        "messages": [{"role": "system", "content": unread}, {"role": "user", "content": TASK}],
        "temperature": 1.5,  # A reply that it has written before would come faster.
        "max_tokens": 32,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    arrivals: list[float] = []

    def relay(chunk: dict[str, Any]) -> None:
        if joined([chunk])["choices"][0]["message"]["content"]:
            arrivals.append(time.perf_counter())

    provider.prepare(name, notice)
    began = time.perf_counter()
    usage = usage_of(provider.complete(request, notice, relay).get("chunks", []))
    if len(set(arrivals)) < 2 or not usage.keys() >= {"prompt_tokens", "completion_tokens"}:
        return None
    cached = usage.get("prompt_tokens_details", {}).get("cached_tokens") or 0
    return Speed(
        max(usage["prompt_tokens"] - cached, 1) / (arrivals[0] - began),
        max(usage["completion_tokens"] - 1, 1) / (arrivals[-1] - arrivals[0]),
    )
