"""Several MCP servers as plain functions: the finished form of lesson 06d."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from anyio.from_thread import start_blocking_portal

from ladder.errors import BadReply, LadderError, ToolFailure
from ladder.finished.calls.arguments import check_arguments
from ladder.finished.calls.rounded import Rounded
from ladder.finished.calls.tool import Result, Tool, plain
from ladder.finished.servers.addresses import Server
from ladder.finished.servers.connection import as_tool
from ladder.finished.servers.content import read_result
from ladder.finished.servers.link import Host, Link
from ladder.finished.servers.paging import listed

NOTIFICATION_SECONDS = 0.05  # Word of a changed tool list may come just after a result.


class Toolbox:
    def __init__(self, links: list[Link], host: Host) -> None:
        self.links, self.host = links, host
        self.by_server: dict[Link, list[Tool]] = {}
        self._tools: list[Tool] = []

    def discover(self, link: Link) -> None:
        link.tools_changed = False
        try:
            self._stock(link, list(map(as_tool, listed(link, "tools"))))
        except KeyboardInterrupt:
            link.tools_changed = True
            raise
        except LadderError:
            self._distrust(link)
            raise
        except ToolFailure as refusal:
            self._distrust(link)
            raise LadderError(f"{link.name} would not list its tools: {refusal}") from refusal

    def tools(self) -> list[Tool]:
        """As they are now. Each function gives a `Result`."""
        before = {tool.name for tool in self._tools}
        for link in self.links:
            if link.tools_changed:
                try:
                    self.discover(link)
                except LadderError as error:
                    self.host.notice(f"The tools of {link.name} could not be listed again. {error}")
        now = {tool.name for tool in self._tools}
        changes = [f"+{name}" for name in now - before] + [f"-{name}" for name in before - now]
        if changes:
            self.host.notice(f"The tools changed: {', '.join(sorted(changes))}.")
        return self._tools

    def _stock(self, link: Link, tools: list[Tool]) -> None:
        known = [replace(tool, origin=f"{id(link)} {tool.name}") for tool in tools]
        self.by_server[link] = [replace(t, function=self._function(link, t)) for t in known]
        self._tools = _keep_apart([(each.name, its) for each, its in self.by_server.items()])

    def _distrust(self, link: Link) -> None:
        """Its list may have changed, and cannot be read. So no tool is known to be read-only."""
        if tools := self.by_server.get(link):
            doubted = [replace(t, read_only=False, unmarked=not t.destructive) for t in tools]
            self._stock(link, doubted)

    def _function(self, link: Link, tool: Tool) -> Callable[..., Result]:
        def call(**arguments: Any) -> Result:
            if link.tools_changed or link.stopped:  # Perhaps while the model or the user thought.
                self.discover(link)
                risks = {now.name: now.risk for now in self.by_server[link]}
                if risks.get(tool.name) not in ("", tool.risk):
                    raise ToolFailure("Its server has just changed this tool, so it did not run.")
            return _call(link, tool, arguments)

        return call


@contextmanager
def open_toolbox(
    servers: Sequence[tuple[str, Server]], host: Host, optional: int = 0
) -> Iterator[Toolbox]:
    """Start all the servers at once. If one of the first `optional` fails, it is skipped."""
    with start_blocking_portal() as portal, ExitStack() as stack:
        links: list[Link] = []
        stack.callback(_close, links)
        links.extend(Link(portal, server, name, host) for name, server in servers)
        toolbox = Toolbox([], host)
        for position, link in enumerate(links):
            try:
                toolbox.discover(link)
                toolbox.links.append(link)
            except LadderError as error:
                if position >= optional or not (toolbox.links or position + 1 < len(links)):
                    raise
                host.notice(f"Skipped the server {link.name}. {error}")
                link.hang_up()
        yield toolbox


@contextmanager
def open_tools(servers: Sequence[Server]) -> Iterator[list[Tool]]:
    """Tools that give plain values."""
    with open_toolbox([("", server) for server in servers], Host()) as toolbox:
        yield [replace(tool, function=_plainly(tool.function)) for tool in toolbox.tools()]


def _close(links: list[Link]) -> None:
    for link in links:
        link.hang_up()
    for link in links:
        link.close()


def _plainly(function: Any) -> Callable[..., Any]:
    return lambda **arguments: plain(function(**arguments))


def _call(link: Link, tool: Tool, arguments: dict[str, Any]) -> Result:
    sent = _without_loss(arguments, tool)
    result = link.request(
        lambda client: client.call_tool(tool.name, sent, progress_callback=link.on_progress)
    )
    if (offer := link.client().server_capabilities.tools) and offer.list_changed:
        time.sleep(NOTIFICATION_SECONDS)
    return read_result(result)


def _without_loss(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """Send a rounded result back as the text that it came in, such as 1/3, if the tool takes it."""

    def as_written(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(as_written, value))
        return value.text if isinstance(value, Rounded) else value

    written = {name: as_written(value) for name, value in arguments.items()}
    try:
        return arguments if written == arguments else check_arguments(written, tool.schema)
    except BadReply:
        return arguments


def _keep_apart(found: list[tuple[str, list[Tool]]]) -> list[Tool]:
    """A name that two servers share becomes `server__name`. All suit OpenAI's rule for names."""
    uses = Counter(tool.name for _, tools in found for tool in tools)
    named: dict[str, Tool] = {}
    for server, tools in found:
        for tool in tools:
            wanted = tool.name if uses[tool.name] == 1 else f"{server}__{tool.name}"
            name = wanted = re.sub(r"[^A-Za-z0-9_-]", "_", wanted)[-60:]
            copy = 1
            while name in named:
                copy += 1
                name = f"{wanted}_{copy}"
            named[name] = replace(tool, name=name, server=server)
    return list(named.values())
