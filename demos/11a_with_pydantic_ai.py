"""Lesson 06f's agent in a framework. It needs: pip install "pydantic-ai-slim[openai,mcp]"."""

import asyncio
import os
import sys
from importlib import import_module
from pathlib import Path

from fastmcp.client.transports import StdioTransport
from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.usage import UsageLimits

from helpers.loop_from_06f import PROMPT
from helpers.providers import fitted

HERE = Path(__file__).resolve().parent
DESK = import_module("06e_orders_server").mcp
QUESTION = "Look up order 1003, and tell me where it is now."


async def ask(question: str) -> str:
    server = StdioTransport(sys.executable, [str(HERE / "06e_orders_server.py")], keep_alive=False)
    tools = MCPToolset(server, init_timeout=60)
    options = fitted(model=os.environ["OPENAI_MODEL"], temperature=0)
    agent = Agent(
        f"openai-chat:{options.pop('model')}",
        instructions=f"{DESK.instructions}\n\n{PROMPT}",
        toolsets=[tools.filtered(lambda _, tool: tool.name != "cancel_order")],
        model_settings={"extra_body": options},
    )
    result = await agent.run(question, usage_limits=UsageLimits(request_limit=8))
    return result.output


if __name__ == "__main__":
    print(asyncio.run(ask(" ".join(sys.argv[1:]) or QUESTION)))
