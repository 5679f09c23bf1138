"""Keep what a lesson's servers print, and quote it only if the lesson fails."""

import logging
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr

from ladder.errors import ServerFailure
from ladder.text import last_lines

STDERR = 2


@contextmanager
def quiet_servers() -> Iterator[None]:
    """A child process inherits descriptor 2, so that goes to a file. `sys.stderr` still shows."""
    for name in ("mcp", "client"):  # The SDK logs a traceback for each stray line of a server's.
        logging.getLogger(name).addHandler(logging.NullHandler())
    with (
        tempfile.TemporaryFile("a+b") as kept,
        open(os.dup(STDERR), "w", 1, sys.stderr.encoding, "backslashreplace") as shown,
        redirect_stderr(shown),
    ):
        os.dup2(kept.fileno(), STDERR)
        try:
            yield
        except ServerFailure as failure:
            raise ServerFailure(f"{failure}{last_lines(kept)}") from failure
        finally:
            os.dup2(shown.fileno(), STDERR)
