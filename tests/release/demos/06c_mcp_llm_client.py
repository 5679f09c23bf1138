"""The model chooses an MCP tool.

The client starts a server and discovers its tools. It builds the prompt and the schema from that
list, lets the model choose, validates the choice, and only then makes the call.

    python demos/06c_mcp_llm_client.py "Where is truck 12?"
    python demos/06c_mcp_llm_client.py "Where is truck 99?"

Capabilities: strong @2 @7 @8; moderate @1; minor @4 @5 @9.
"""

import re

from openai.types.chat import ChatCompletion

from ladder import COURSE, BadReply, Outcome, Run, ToolFailure, answered, declined, main
from ladder.agents.repair import Messages, chat, with_repair
from ladder.replies.json_calls import read_call
from ladder.tools.connection import connect, plain_value, python_server
from ladder.tools.schemas import call_format, describe
from ladder.tools.tool import DECLINE, Call, Tool

QUESTIONS = [
    "What is the status of supplier A?",
    "Where is truck 12?",
    "Where is truck 99?",
    "What is the capital of France?",
]

PROMPT = """\
Choose the one tool that answers the user's question.

Tools:
{tools}

Reply with JSON only: {{"tool": "NAME", "arguments": {{...}}}}"""


def choose(run: Run, question: str, tools: list[Tool]) -> Call:
    """Everything that the model learns about the tools comes from the server's own list."""

    def propose(run: Run, messages: Messages) -> ChatCompletion:
        return run.client.chat.completions.create(
            model=run.model, messages=messages, response_format=call_format(tools), temperature=0
        )

    messages = chat(PROMPT.format(tools=describe(tools)), question)
    return with_repair(run, messages, propose, lambda text: validate(text, tools, question))


def validate(text: str, tools: list[Tool], question: str) -> Call:
    call = read_call(text, tools)  # A known tool, with arguments that fit its schema.
    asked = {label.lower() for label in re.findall(r"\d+|(?<= )[A-HJ-Z]\b", question)}
    used = set(re.findall(r"_(\d+|[a-z])\b", str(call.arguments))) - set(question.split())
    if call.tool != DECLINE.name and asked and used - asked:  # Valid, but about another one.
        raise BadReply(f"The question does not mention {', '.join(sorted(used - asked))}.")
    return call


async def answer(run: Run, question: str) -> Outcome:
    server = python_server(COURSE / "demos" / "06c_mcp_llm_server.py")
    async with connect(server) as client:
        listing = await client.list_tools()
        tools = [Tool(t.name, t.description or "", t.input_schema) for t in listing.tools]
        run.show("Discovered", ", ".join(tool.name for tool in tools))

        call = choose(run, question, [*tools, DECLINE])
        if call.tool == DECLINE.name:
            return declined("None of the server's tools can answer that.")
        run.checked(f"{call} is a valid call")
        result = await client.call_tool(call.tool, call.arguments)

    try:
        value = plain_value(result)
    except ToolFailure as failure:
        run.log_error(call.tool, call.arguments, failure)
        return declined(str(failure))
    run.log_result(call.tool, call.arguments, value)
    return answered(value)


if __name__ == "__main__":
    main(answer, QUESTIONS)
