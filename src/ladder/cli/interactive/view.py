"""The chat's view at a terminal: calls in short, and the answer as it is written."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from ladder.display.terminal import MARGIN
from ladder.run import Event, Run
from ladder.text import printable, shorten

STAGES = ("asked", "note", "reasoned", "proposed", "checked")
LONGEST_RESULT = 240


class View:
    def __init__(self, run: Run, brief: bool) -> None:
        """Stands between `run` and its usual display."""
        self.show, self.wait, self.brief = run.listener, run.waiting, brief
        self.typed = ""
        self.spinner = ExitStack()
        run.listener, run.waiting, run.typing = self.listen, self.waiting, self.type

    @contextmanager
    def waiting(self, activity: Callable[[], str]) -> Iterator[None]:
        self.typed = ""
        try:
            with self.spinner:
                self.spinner.enter_context(self.wait(activity))
                yield
        finally:
            if self.typed:
                print()

    def type(self, text: str) -> None:
        """`text` is all of the answer so far."""
        if not self.typed:
            self.spinner.close()
            sys.stdout.write(f"{'Model':<{MARGIN}}")
        new, self.typed = text[len(self.typed) :], max(text, self.typed, key=len)
        print(printable(new).replace("\n", "\n" + " " * MARGIN), end="", flush=True)

    def listen(self, event: Event) -> None:
        seen = event.kind == "ended" and event.text.strip() == self.typed.strip()
        if self.brief and (seen or event.kind in STAGES):
            return
        if self.brief and event.kind == "returned":
            event = replace(event, text=" ".join(shorten(event.text, LONGEST_RESULT).split()))
        if self.show:
            self.show(event)
