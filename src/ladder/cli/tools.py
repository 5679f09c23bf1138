"""List or call any MCP server's tools, with no model.

    ladder tools --server "uvx mcp-server-time"
    ladder tools get_current_time timezone=Asia/Taipei --server "uvx mcp-server-time"

Arguments are name=value words, or one JSON object. With no server named, it uses lesson 10's.
"""

import argparse
from pathlib import Path
from typing import Any

import anyio

from ladder.cli.interactive.approval import Approval
from ladder.cli.interactive.listings import arguments_from, prompt_lines, resource_lines, tool_lines
from ladder.cli.interactive.servers import connected, named_servers
from ladder.course.command import explain
from ladder.course.interrupts import listen
from ladder.course.options import Parser
from ladder.display.terminal import format_event, print_json, say, warn
from ladder.errors import BadReply, LadderError, ToolFailure, UsageError
from ladder.finished.calls.arguments import check_arguments, find_tool
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.servers.login import oauth
from ladder.finished.servers.resources_and_prompts import ResourcesAndPrompts
from ladder.finished.servers.toolbox import Toolbox
from ladder.run import Event, Run
from ladder.text import as_text


def main(argv: list[str]) -> int:
    listen()
    try:
        flags = _parser().parse_intermixed_args(argv)
        key, value, text = _perform(flags)
    except (LadderError, KeyboardInterrupt) as error:
        if "--json" not in argv:
            raise
        message, status = explain(error)
        print_json({"format": 1, "error": message})
        return status
    if flags.json:
        print_json({"format": 1, key: value})
    else:
        say(text)
    return 0


def _perform(flags: argparse.Namespace) -> tuple[str, Any, str]:
    """The JSON's key and value, and the same for a person."""
    run = Run(listener=_report)
    servers = named_servers(run, flags.server, flags.config)
    if flags.logout:
        logins = [login for _, server in servers if (login := oauth(server))]
        for login in logins:
            anyio.run(login.delete_tokens)
        return "result", len(logins), f"Servers whose tokens were forgotten: {len(logins)}."
    with connected(run, servers, flags.root, flags.login) as toolbox:
        try:
            return _ask(flags, toolbox)
        except BadReply as fault:
            raise UsageError(str(fault)) from fault
        except ToolFailure as failure:
            raise LadderError(str(failure)) from failure


def _ask(flags: argparse.Namespace, toolbox: Toolbox) -> tuple[str, Any, str]:
    library, arguments = ResourcesAndPrompts(toolbox.links), arguments_from(flags.arguments)
    if flags.name and (flags.resources or flags.prompts):
        text = library.prompt(flags.name, arguments) if flags.prompts else library.read(flags.name)
        return "result", text, text
    if flags.resources:
        return "resources", (found := library.resources()), resource_lines(found)
    if flags.prompts:
        return "prompts", (found := library.prompts()), prompt_lines(found)
    if not flags.name:
        return "tools", list(map(_entry, toolbox.tools())), tool_lines(toolbox.tools(), whole=True)
    tool = find_tool(flags.name, toolbox.tools())
    call = Call(tool.name, check_arguments(arguments, tool.schema))
    Approval(flags.yes, flags.allow).require(tool, call)
    result = tool.execute(Run(), call.arguments)
    return "result", result.value, as_text(result.text)


def _entry(tool: Tool) -> dict[str, Any]:
    about = {"name": tool.name, "description": tool.description, "schema": tool.schema}
    destructive = None if tool.unmarked else tool.destructive
    return about | {"read_only": bool(tool.read_only), "destructive": destructive}


def _report(event: Event) -> None:
    warn(format_event(event))


def _parser() -> Parser:
    parser = Parser(
        "ladder tools", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME", help="the tool to call; without it, all are listed")
    add("arguments", nargs="*", metavar="ARGUMENT")
    add("--server", action="append", default=[], help="a server's command or URL; repeatable")
    add("--config", type=Path, help="the server list of Claude, Cursor or VS Code")
    add("--root", type=Path, action="append", default=[], help="a folder for servers to work in")
    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--resources", action="store_true", help="list resources, or read the URI in NAME")
    kind("--prompts", action="store_true", help="list prompts, or fill in NAME")
    kind("--logout", action="store_true", help="forget these servers' OAuth tokens")
    add("--login", action="store_true", help="log in through a browser, even with no terminal")
    add("--yes", action="store_true", help="call a tool that may change something, unasked")
    add("--allow", action="append", default=[], metavar="TOOL", help="the same for one tool")
    add("--json", action="store_true", help="print one JSON object")
    return parser
