"""Read the chat's lines: with editing, history and completion if there is a terminal."""

import sys
from collections.abc import Callable, Sequence

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.output import create_output

from ladder.course.interrupts import Terminated
from ladder.display.terminal import at_a_terminal, next_question
from ladder.paths import user_folder


def line_reader(commands: Sequence[str]) -> Callable[[], str | None]:
    """Each call gives a line, or None when the user has finished."""
    if not (at_a_terminal() and sys.stderr.isatty()):
        return next_question
    session: PromptSession[str] = PromptSession(
        "You> ",
        history=_history(),
        completer=WordCompleter(list(commands), sentence=True),
        complete_while_typing=False,
        output=create_output(sys.stderr),
    )

    def read() -> str | None:
        while True:
            try:
                line = session.prompt().strip()
            except EOFError:
                return None
            except Terminated:
                raise
            except KeyboardInterrupt:  # Ctrl-C clears the line, as in a shell.
                continue
            if line:
                return None if line.lower() in ("exit", "quit") else line

    return read


def _history() -> History:
    path = user_folder() / "chat-history-1"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
