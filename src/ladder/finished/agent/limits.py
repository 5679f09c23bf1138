"""How far the agent may go for one question."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    steps: int = 12
    seconds: float = 600
    characters: int = 28_000  # Of one request.
    tokens: int = 8192  # The model's context, for a request and its reply.
