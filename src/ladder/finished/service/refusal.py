"""A request that a part will not or cannot carry out."""

from ladder.errors import LadderError


class Refusal(LadderError):
    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status  # The HTTP status that says the same.
