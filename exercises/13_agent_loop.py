"""Write the agent loop, with its limits. Do this after lesson 06f.

`llm` reaches the model named `model`. `client` is connected to an MCP server, which lists its
tools in one page. `messages` holds a system prompt and a question, and you may add to it.

A step is one request, made with `llm.chat.completions.create`. It carries the conversation so far
and, as `tools`, each tool's name, description and input schema. If the reply has no tool calls,
return its text. Otherwise add the reply to the conversation, and answer every call in it with a
tool message, which is never empty:

- If the tool is unknown, or the arguments are not a JSON object, run nothing and say so.
- Unless the server marks the tool as read-only, first ask `approve(name, arguments)`, with the
  arguments as a dict. Ask for each such call. If it gives False, do not run the tool.
- Otherwise run the tool, and send all the text of its result. If the result is an error, or
  `call_tool` raises `MCPError`, send that message, so that the model can try something else.

The loop has two limits, and at either you return None. Take at most `max_steps` steps. And take no
further step once the user has said no, so that the model cannot look for a way round.

Most checks use scripted replies. Others play what a real model wrote in the lessons, in order.

    ladder check 13
    ladder hint 13
"""

from collections.abc import Callable
from typing import Any

from mcp import Client
from openai import OpenAI

Approve = Callable[[str, dict[str, Any]], bool]


async def run_agent(
    llm: OpenAI, model: str, client: Client, messages: list[Any], max_steps: int, approve: Approve
) -> str | None:
    raise NotImplementedError  # Replace this line.
