"""Questions in which one lookup's result is the next one's argument, on two servers at once.

The peers get the same servers through their own MCP clients, the same model, temperature and step
limit, and instructions for this kind of task. They need:
pip install "pydantic-ai-slim[openai,mcp]" openai-agents
"""

import json
import os
import re
import shlex
import sys
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path
from typing import Any

from ladder.cli import agent
from ladder.course.running import run_lesson
from ladder.finished.agent.limits import Limits
from ladder.run import Outcome, Run
from ladder.text import as_text

HERE = Path(__file__).resolve().parent
TIMEOUT = 3600
INSTRUCTIONS = (
    "Answer the user's question with the tools. It usually takes several lookups. Call one tool at "
    "a time, and wait for its result. Take ids from results, and never guess one. If a call fails, "
    "try another tool. When you have the fact that was asked for, answer in one sentence."
)


def cases(half: str) -> list[dict[str, Any]]:
    lines = (HERE.parent / "data" / f"lookups_{half}.jsonl").read_text("utf-8").splitlines()
    scripts = [str(HERE / "servers" / f"{half}_{letter}.py") for letter in "ab"]
    return [json.loads(line) | {"scripts": scripts} for line in lines]


def attempt(run: Run, case: dict[str, Any], solver: str) -> tuple[bool, Outcome]:
    if solver in PEERS:
        outcome = run_lesson(PEERS[solver], run, case["question"], scripts=case["scripts"])
    else:
        servers = [shlex.join([sys.executable, script]) for script in case["scripts"]]
        outcome = agent.answer(run, case["question"], server=servers, protocol=solver)
    said = as_text(outcome.answer).replace(",", "")
    found = partial(re.search, string=said, flags=re.IGNORECASE)
    right = any(found(rf"(?<!\w){re.escape(a.replace(',', ''))}(?!\w)") for a in case["answer"])
    return outcome.status == "answered" and right, outcome


async def pydantic_ai(question: str, *, scripts: list[str]) -> tuple[str, Any]:
    from fastmcp.client.transports import StdioTransport
    from pydantic_ai import Agent
    from pydantic_ai.exceptions import AgentRunError
    from pydantic_ai.mcp import MCPToolset
    from pydantic_ai.usage import UsageLimits

    transports = [StdioTransport(sys.executable, [path], keep_alive=False) for path in scripts]
    peer = Agent(
        f"openai-chat:{os.environ['OPENAI_MODEL']}",
        instructions=INSTRUCTIONS,
        toolsets=[MCPToolset(transport, init_timeout=60) for transport in transports],
        model_settings={"temperature": 0, "timeout": TIMEOUT, "parallel_tool_calls": False},
        retries=3,
    )
    try:
        async with peer:
            result = await peer.run(question, usage_limits=UsageLimits(request_limit=Limits.steps))
    except AgentRunError as error:
        return "gave_up", str(error)
    return "answered", result.output


async def openai_agents(question: str, *, scripts: list[str]) -> tuple[str, Any]:
    import agents
    from agents.mcp import MCPServerStdio
    from openai import APIError, AsyncOpenAI

    agents.set_tracing_disabled(True)  # Or it would send each run to OpenAI.
    async with AsyncExitStack() as stack:
        servers = [
            await stack.enter_async_context(
                MCPServerStdio(
                    {"command": sys.executable, "args": [path]}, client_session_timeout_seconds=60
                )
            )
            for path in scripts
        ]
        client = AsyncOpenAI(timeout=TIMEOUT)
        peer = agents.Agent(
            "assistant",
            instructions=INSTRUCTIONS,
            mcp_servers=servers,
            model=agents.OpenAIChatCompletionsModel(os.environ["OPENAI_MODEL"], client),
            model_settings=agents.ModelSettings(temperature=0, parallel_tool_calls=False),
        )
        try:
            result = await agents.Runner.run(peer, question, max_turns=Limits.steps)
        except (agents.AgentsException, APIError) as error:
            return "gave_up", str(error)
    return "answered", result.final_output


PEERS = {"pydantic-ai": pydantic_ai, "openai-agents": openai_agents}
