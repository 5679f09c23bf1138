"""Validate, tell the model what was wrong, and try again: the finished form of lesson 02a."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from ladder.errors import BadReply, GaveUp
from ladder.finished.replies.reading import text_of
from ladder.run import Run

if TYPE_CHECKING:
    from openai.types.chat import ChatCompletion

T = TypeVar("T")
Messages: TypeAlias = list[Any]  # Chat messages, as plain dicts.
ATTEMPTS = 3


def chat(system: str, user: str, examples: dict[str, str] | None = None) -> Messages:
    """A system prompt, any example turns (request: reply), and the user's request."""
    messages = [{"role": "system", "content": system}]
    for request, reply in (examples or {}).items():
        messages += [{"role": "user", "content": request}, {"role": "assistant", "content": reply}]
    return [*messages, {"role": "user", "content": user}]


def with_repair(
    run: Run,
    messages: Messages,
    propose: Callable[[Run, Messages], "ChatCompletion"],
    read: Callable[[str], T],
    attempts: int = ATTEMPTS,
) -> T:
    """What `read` makes of the first reply that it accepts. Raises GaveUp if there is none."""
    cause = ""
    for _ in range(attempts):
        response = propose(run, messages)
        try:
            return read(text_of(response))
        except BadReply as refusal:
            run.refused(cause := str(refusal))
            reply = response.choices[0].message.content or "(nothing)"
            messages = [
                *messages,
                {"role": "assistant", "content": reply},
                {"role": "user", "content": f"{cause} Try again."},
            ]
    raise GaveUp(f"No usable reply in {attempts} attempts. The last problem: {cause}")
