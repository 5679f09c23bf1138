"""Look after the built-in engine. Lessons start it by themselves, and it ends when it is idle."""

import argparse
import os
import secrets
import socket
from pathlib import Path

import psutil

from ladder.course.options import Parser, positive
from ladder.display.terminal import say
from ladder.display.waiting import waiting
from ladder.errors import LadderError
from ladder.extras import require
from ladder.model.engine import control
from ladder.model.engine.server import serve
from ladder.model.engine.store import (
    Options,
    find_model,
    forget_prompts,
    home,
    installed_names,
    unfinished,
)
from ladder.model.listening import listen
from ladder.model.provider import LOCAL_TIMEOUT, Provider
from ladder.model.settings import DEFAULT_LOCAL_MODEL, load_settings
from ladder.text import read_text, size_text, write_text

PORT = 8110


def main(argv: list[str]) -> int:
    flags = _parser().parse_args(argv)
    if flags.action == "serve":
        _serve(flags)
    elif flags.action == "stop":
        stopped = [name for name in installed_names() if control.stop(home() / name)]
        for name in installed_names():
            forget_prompts(home() / name)
        say(f"Stopped {', '.join(stopped)}." if stopped else "No model was running.")
    else:
        say(status())
    return 0


def status() -> str:
    lines = [_status_of(name) for name in installed_names()]
    lines += [f"Models are kept in {home()}" if lines else "No model yet. Run `ladder setup`."]
    if (left := sum(path.stat().st_size for path in unfinished().glob("*/*/*"))) > 1e6:
        lines += [f"Unfinished set-ups hold {size_text(left)}. Resume, or delete {unfinished()}"]
    return "\n".join(lines)


def _status_of(name: str) -> str:
    model = find_model(name)
    server = control.running(model.folder)
    if not (server and (process := server.process())):
        state = "not running; the first request starts it"
    elif not server.url:
        state = f"loading (pid {server.pid})"
    else:
        memory = sum(p.memory_info().rss for p in (process, *process.children()))
        state = f"running at {server.url}/v1 (pid {server.pid}, {size_text(memory)} of memory)"
    return f"{name} ({size_text(model.gguf.stat().st_size)}, {model.runtime}): {state}"


def _serve(flags: argparse.Namespace) -> None:
    settings = load_settings()
    model = find_model(flags.model or (settings.model if settings.builtin else DEFAULT_LOCAL_MODEL))
    guided = settings.guidance is not False
    require("engine")
    listen(flags.host, 0).close()  # A wrong host must not cost the server that is running.
    me = control.Server.of(os.getpid(), _token(model.folder / "token", flags.new_token))
    with control.lock(model.folder):
        if control.stop(model.folder):
            say("This server takes the place of the one that was running.")
        options = Options(flags.host, _free_port(flags.host, flags.port), flags.slots, None, guided)
        me.save(model.folder)

    def ready(port: int) -> None:
        first, *others = (f"[{h}]" if ":" in h else h for h in _addresses(flags.host))
        say(
            f"Serving {flags.slots} requests at once, until Ctrl-C. For a client's .env:\n\n"
            f"OPENAI_BASE_URL=http://{first}:{port}/v1\nOPENAI_API_KEY={me.token}\n"
            f"OPENAI_MODEL={model.name}\nLADDER_TIMEOUT={LOCAL_TIMEOUT}\n"
        )
        if others:
            say(f"If that address cannot be reached, this machine also has: {', '.join(others)}")

    say(f"Loading {model.name}.")
    serve(model, me, options, ready)


def _free_port(host: str, wanted: int | None) -> int:
    try:
        listen(host, PORT if wanted is None else wanted).close()
    except LadderError:
        if wanted is not None:
            raise
        say(f"Port {PORT} is taken, so a free one is used.")
        return 0
    return PORT if wanted is None else wanted


def _token(path: Path, renew: bool) -> str:
    """Kept, so that a restart does not send a whole room back to its .env files."""
    if renew or not (path.exists() and read_text(path).strip()):
        write_text(path, secrets.token_hex(12), private=True)
    return read_text(path).strip()


def _addresses(host: str) -> list[str]:
    """Where others can reach a server that listens on `host`."""
    if host not in ("0.0.0.0", "::"):
        return [host]
    cards = psutil.net_if_addrs().values()
    found = [item.address for card in cards for item in card if item.family == socket.AF_INET]
    return [a for a in found if not a.startswith(("127.", "169.254."))] or ["127.0.0.1"]


def _parser() -> argparse.ArgumentParser:
    parser = Parser("ladder model", description=__doc__)
    actions = parser.add_subparsers(dest="action")
    actions.add_parser("status", help="list the installed models, and which are running")
    actions.add_parser("stop", help="end the servers now, and delete their saved prompts")
    serving = actions.add_parser("serve", help="serve a model to other programs, or to a room")
    serving.add_argument(
        "--host", nargs="?", default="127.0.0.1", const="0.0.0.0", help="alone: every address"
    )
    serving.add_argument(
        "--port", type=int, help=f"default: {PORT}, or a free one if that is taken"
    )
    serving.add_argument("--slots", type=positive, default=4, help="requests at once (default: 4)")
    serving.add_argument("--model", metavar="NAME", help="instead of OPENAI_MODEL")
    serving.add_argument(
        "--new-token", action="store_true", help="lock out whoever has the old one"
    )
    return parser


def greet(provider: Provider, name: str) -> None:
    hello = {"model": name, "messages": [{"role": "user", "content": "Hi"}], "max_tokens": 8}
    with waiting(lambda: provider.activity(name)):
        provider.prepare(name, lambda notice: None)
        provider.complete(hello, say)
    say(f"{name} answers.")
