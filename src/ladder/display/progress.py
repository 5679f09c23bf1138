"""Progress on stderr: a bar in a terminal, and occasional plain lines anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ladder.display.terminal import warn
from ladder.text import printable


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function to call with what is happening, how much is done, and how much there is."""
    if not sys.stderr.isatty():
        last = [""]

        def line(status: str, done: int, total: int) -> None:
            text = f"{status}: {done * 10 // total * 10}%" if total else status
            if text != last[0]:
                warn(text)
                last[0] = text

        yield line
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)
        yield lambda status, done, total: bar.update(
            task, description=printable(status), completed=done, total=total or None
        )
