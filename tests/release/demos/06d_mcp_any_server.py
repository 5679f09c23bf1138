"""One client, any servers.

Nothing in 06c's client was about logistics. Here it meets several servers at once, so it must
follow paged lists, keep same-named tools apart, and ask before anything destructive.

    python demos/06d_mcp_any_server.py
    python demos/06d_mcp_any_server.py "Add 19 and 23." --live \\
        --server "npx -y @modelcontextprotocol/server-everything"

Capabilities: strong @2 @7 @8; moderate @1 @5; minor @4.
"""

from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Annotated

from mcp import Client

from ladder import COURSE, Outcome, Run, ToolFailure, answered, declined, main
from ladder.agents.choice import choose_call
from ladder.display.terminal import confirm
from ladder.tools.connection import as_tool, connect, parse_server, plain_value, python_server
from ladder.tools.tool import Tool

QUESTIONS = ['Count the words in "rain stopped play".', "Is supplier B running?"]
OUR_SERVERS = ["06a_mcp_server.py", "06c_mcp_llm_server.py"]  # The default needs no Node.


async def list_all_tools(client: Client) -> list[Tool]:
    """`list_tools` gives one page. A cursor means that there are more."""
    tools, cursor = [], None
    for _ in range(100 if client.server_capabilities.tools else 0):
        page = await client.list_tools(cursor=cursor)
        tools += [as_tool(listed) for listed in page.tools]
        if not (cursor := page.next_cursor):
            break
    return tools


def name_apart(found: list[tuple[int, Tool]]) -> dict[str, tuple[int, Tool]]:
    """The name that the model sees, and the server and tool that it stands for."""
    names = [tool.name for _, tool in found]
    return {
        tool.name if names.count(tool.name) == 1 else f"server{n + 1}__{tool.name}": (n, tool)
        for n, tool in found
    }


async def answer(
    run: Run,
    question: str,
    *,
    server: Annotated[Sequence[str], "a server's command or URL; repeat for more"] = (),
    yes: Annotated[bool, "run destructive tools without asking"] = False,
) -> Outcome:
    servers = [parse_server(text) for text in server]
    servers = servers or [python_server(COURSE / "demos" / name) for name in OUR_SERVERS]
    async with AsyncExitStack() as everything:
        stacks = [await everything.enter_async_context(AsyncExitStack()) for _ in servers]
        clients = [await stacks[n].enter_async_context(connect(s)) for n, s in enumerate(servers)]
        routes = name_apart(
            [(n, tool) for n, client in enumerate(clients) for tool in await list_all_tools(client)]
        )
        run.show("Discovered", ", ".join(routes))

        offered = [replace(tool, name=name) for name, (_, tool) in routes.items()]
        if not (call := choose_call(run, question, offered)):
            return declined("None of the servers' tools can do that.")
        run.checked(f"{call} is a valid call")
        owner, tool = routes[call.tool]
        if tool.destructive and not (yes or confirm(f"{call} is destructive. Run it?")):
            return declined(f"{call} was not approved, so it did not run.")

        for later in reversed(stacks[owner + 1 :]):  # So that a failure names the right server.
            await later.aclose()
        result = await clients[owner].call_tool(tool.name, call.arguments)

    try:
        value = plain_value(result)
    except ToolFailure as failure:
        run.log_error(call.tool, call.arguments, failure)
        return declined(str(failure))
    run.log_result(call.tool, call.arguments, value)
    return answered(value)


if __name__ == "__main__":
    main(answer, QUESTIONS)
