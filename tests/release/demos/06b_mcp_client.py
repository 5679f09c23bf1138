"""An MCP client with no model.

The SDK's client starts a server, asks what tools it has, and calls one. You must name the tool
and its arguments exactly: MCP carries calls, and understands nothing.

    python demos/06b_mcp_client.py "read_shipment_status truck_id=truck_18"
    python demos/06b_mcp_client.py "Where is truck 12?"

Capabilities: none.
"""

from ladder import COURSE, BadReply, Outcome, Run, ToolFailure, answered, declined, main
from ladder.tools.arguments import check_call
from ladder.tools.connection import connect, plain_value, python_server
from ladder.tools.schemas import describe
from ladder.tools.tool import Call, Tool

QUESTIONS = [
    "read_supplier_status supplier_id=supplier_a",
    "read_shipment_status truck_id=truck_18",
    "Where is truck 12?",
]


def parse(command: str) -> Call:
    """`tool name=value name=value`, exactly."""
    name, *pairs = command.split()
    arguments = dict(pair.split("=", 1) for pair in pairs if "=" in pair)
    if len(arguments) != len(pairs):
        raise BadReply("Write the call as: tool name=value, with each name once.")
    return Call(name, arguments)


async def answer(run: Run, question: str) -> Outcome:
    server = python_server(COURSE / "demos" / "06c_mcp_llm_server.py")
    async with connect(server) as client:  # An mcp.Client, with time limits and clear errors.
        listing = await client.list_tools()
        tools = [Tool(t.name, t.description or "", t.input_schema) for t in listing.tools]
        run.show("Discovered", describe(tools))

        try:  # The server would silently drop an unknown argument, so the client checks first.
            call = check_call(parse(question), tools)
        except BadReply as refusal:
            return declined(f"MCP alone cannot interpret that. {refusal}")
        run.checked(f"{call} is a valid call")
        result = await client.call_tool(call.tool, call.arguments)

    try:
        value = plain_value(result)  # Looks at result.is_error, then at the content.
    except ToolFailure as failure:
        run.log_error(call.tool, call.arguments, failure)
        return declined(str(failure))
    run.log_result(call.tool, call.arguments, value)
    return answered(value)


if __name__ == "__main__":
    main(answer, QUESTIONS)
