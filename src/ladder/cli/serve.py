"""Serve the autonomous agent: all five parts in one process, or one part alone."""

import argparse
import os
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from ladder.course.options import Parser
from ladder.display.terminal import say
from ladder.errors import LadderError, UsageError
from ladder.extras import require
from ladder.finished.servers.serving import serve
from ladder.finished.service.access import is_loopback
from ladder.finished.service.agent import Agent
from ladder.finished.service.executor import Executor
from ladder.finished.service.planner import Planner
from ladder.finished.service.remote import Remote
from ladder.finished.service.tools import Tools
from ladder.helpers import agent_database, agent_memory
from ladder.model.access import live_model
from ladder.model.listening import listen
from ladder.model.settings import load_settings
from ladder.paths import COURSE
from ladder.run import Run

PORTS = {"agent": 8100, "memory": 8101, "tools": 8102, "planner": 8103, "executor": 8104}
KINDS = {"memory": agent_memory.Memory, "tools": Tools, "planner": Planner, "executor": Executor}


def main(argv: list[str]) -> int:
    flags = _parser().parse_args(argv)
    require("service")
    from ladder.finished.service.web import make_app  # It needs the extra.

    token = load_settings().values.get("LADDER_TOKEN", "")
    if not is_loopback(flags.host) and not token:
        raise UsageError(f"Serving on {flags.host} needs a bearer token. Set LADDER_TOKEN.")
    with ExitStack() as stack:
        needs: list[Remote | agent_database.Database] = []  # What /health checks.

        @cache
        def database() -> agent_database.Database:
            try:
                opened = agent_database.Database(flags.data)
            except agent_database.UnusableDatabase as error:
                raise LadderError(str(error)) from error
            needs.append(stack.enter_context(closing(opened)))
            return opened

        @cache
        def part(name: str) -> Any:
            if flags.part not in (None, name):
                needs.append(Remote(KINDS[name], getattr(flags, f"{name}_url"), token))
                return needs[-1]
            makers: dict[str, Callable[[], object]] = {
                "memory": lambda: agent_memory.Memory(database()),
                "tools": lambda: Tools(database(), COURSE / "rag_docs"),
                "planner": lambda: _planner(flags.rules),
                "executor": lambda: Executor(part("memory"), part("tools")),
                "agent": lambda: Agent(part("memory"), part("planner"), part("executor")),
            }
            return makers[name]()

        name = flags.part or "agent"
        app = make_app(part(name), needs, flags.host, token)
        listener = listen(flags.host, PORTS[name] if flags.port is None else flags.port)
        host = f"[{flags.host}]" if ":" in flags.host else flags.host
        url = f"http://{host}:{listener.getsockname()[1]}"
        say(f"Serving {flags.part or 'all five parts'} at {url} (MCP at /mcp, OpenAPI at /docs).")
        with suppress(KeyboardInterrupt):
            serve(app, listener)
    return 0


def _planner(rules_only: bool) -> Planner:
    if rules_only or not (settings := load_settings()).live:
        say("No model: rules plan.")
        return Planner()
    model = live_model(settings)
    say(f"{model.banner} It plans.")
    return Planner(lambda task: Run(replace(model, question=task)))


def _parser() -> argparse.ArgumentParser:
    parser = Parser("ladder serve", description=__doc__)
    parser.add_argument("part", nargs="?", choices=list(PORTS), help="run only this part")
    parser.add_argument("--host", default="127.0.0.1", help="any other needs LADDER_TOKEN")
    parser.add_argument("--port", type=int, help=f"default: {PORTS}; 0 takes any free one")
    data = user_data_path("agent-ladder")
    parser.add_argument("--data", type=Path, default=data, metavar="DIR", help="holds agent.db")
    parser.add_argument("--rules", action="store_true", help="plan by rules even with a model")
    for name in KINDS:
        variable = f"LADDER_{name.upper()}_URL"
        default = os.environ.get(variable, f"http://127.0.0.1:{PORTS[name]}")
        parser.add_argument(f"--{name}-url", default=default, metavar="URL", help=f"or {variable}")
    return parser
