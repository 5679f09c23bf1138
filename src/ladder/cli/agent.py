"""Run the finished agent on any MCP servers.

    ladder agent "Which files are here?" --server "npx -y @modelcontextprotocol/server-filesystem ."
    ladder agent --config servers.json --chat

With no server named, it uses lesson 10's math server.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from ladder.course.catalog import Lesson
from ladder.course.chat import converse
from ladder.course.command import command_line
from ladder.display.terminal import confirm
from ladder.errors import UsageError
from ladder.finished.agent.examples import math_examples
from ladder.finished.agent.loop import Limits, solve
from ladder.finished.agent.planning import PlanProtocol
from ladder.finished.agent.protocols import PROTOCOLS, ProtocolName
from ladder.finished.calls.tool import Call
from ladder.finished.servers.config import read_config
from ladder.finished.servers.connection import parse_server, python_server
from ladder.finished.servers.toolbox import open_tools
from ladder.finished.tools.maths import BASIC
from ladder.paths import COURSE
from ladder.run import Outcome, Run

MATH_TOOLS = {function.__name__ for function in BASIC}  # With these, our example plans apply.
LOCAL_SECONDS = 3600  # The default --max-seconds for a model on this machine.


def answer(
    run: Run,
    question: str,
    *,
    server: Annotated[Sequence[str], "a server's command or URL; repeat for more"] = (),
    config: Annotated[Path | None, "a JSON file of mcpServers"] = None,
    protocol: Annotated[ProtocolName, "how the model words its calls"] = "native",
    max_steps: Annotated[int, "iterations for one question"] = Limits.steps,
    max_seconds: Annotated[int, "time for one question"] = 0,
    max_context: Annotated[int, "characters in one request"] = Limits.characters,
    chat: Annotated[bool, "keep the conversation going"] = False,
    yes: Annotated[bool, "run destructive tools without asking"] = False,
) -> Outcome:
    named = read_config(config) if config else {}
    servers = [*named.values(), *map(parse_server, server)]
    if not servers and not config:
        servers = [python_server(COURSE / "demos" / "10_math_server.py")]

    local = run.access and run.access.provider and run.access.provider.local
    max_seconds = max_seconds or (LOCAL_SECONDS if local else int(Limits.seconds))

    def approve(call: Call) -> bool:
        return yes or confirm(f"{call} is destructive. Run it? (--yes skips this question.)")

    with open_tools(servers, dict(enumerate(named))) as tools:
        if not tools:
            raise UsageError("The servers offer no tools. Check --server and --config.")
        run.show("Discovered", ", ".join(tool.name for tool in tools))
        talk = PROTOCOLS[protocol](run, tools, Limits(max_steps, max_seconds, max_context))
        if isinstance(talk, PlanProtocol) and {tool.name for tool in tools} >= MATH_TOOLS:
            talk.examples = math_examples()
        if chat:
            return converse(run, question, lambda asked: solve(talk, asked, approve=approve))
        return solve(talk, question, approve=approve)


def main(argv: list[str]) -> int:
    return command_line(Lesson(Path("agent"), __doc__), answer, [], "ladder agent", argv)
