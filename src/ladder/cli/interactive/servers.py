"""From the flags that name servers to open connections, with the user on hand for them."""

import os
import re
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from ladder.cli.interactive.forms import fill_in
from ladder.display.terminal import at_a_terminal, read_line, warn
from ladder.errors import UsageError
from ladder.finished.servers.addresses import HttpServer, Server, parse_server, python_server
from ladder.finished.servers.config import read_config
from ladder.finished.servers.link import Host
from ladder.finished.servers.toolbox import Toolbox, open_toolbox
from ladder.paths import ORIGINAL_COURSE
from ladder.redaction import remember_among
from ladder.run import Run


def named_servers(run: Run, given: Sequence[str], config: Path | None) -> list[tuple[str, Server]]:
    """A config file's servers come first, and they alone have names."""
    if not given and not config:  # The installed one: a working folder's code never runs unasked.
        return [("", python_server(ORIGINAL_COURSE / "demos" / "10_math_server.py"))]
    named = read_config(config, run.notice, _ask_input) if config else {}
    servers = [*named.items(), *(("", parse_server(text)) for text in given)]
    remember_among(os.environ)
    for _, server in servers:
        remember_among(_settings_of(server))
    return servers


def _settings_of(server: Server) -> dict[str, str]:
    """Wherever a secret may be: in a header, a URL, a variable, or after a flag."""
    if isinstance(server, HttpServer):
        return {"url": server.url, **server.headers}
    words = [
        part for word in server.args for part in re.split(r"(?<=\w)(?:=|: )", word, maxsplit=1)
    ]
    return dict(zip(["", *words], words, strict=False)) | (server.env or {})


def connected(
    run: Run,
    servers: list[tuple[str, Server]],
    roots: Sequence[Path],
    login: bool = False,
    longest_call: float = Host.longest_call,
) -> AbstractContextManager[Toolbox]:
    for root in roots:
        if not root.is_dir():
            raise UsageError(f"--root needs a folder, and {root} is not one.")
    open_login = _open_login if login or at_a_terminal() else None
    host = Host(run.notice, run.progress, partial(fill_in, run), open_login, roots, longest_call)
    return open_toolbox(servers, host, optional=sum(bool(name) for name, _ in servers))


def _ask_input(question: str, secret: bool) -> str | None:
    return read_line(f"{question}: ", secret) if at_a_terminal() else None


def _open_login(server: str, url: str) -> None:
    warn(f"{server} needs a login. If no browser opens, visit {url}")
    threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()  # Some block.
