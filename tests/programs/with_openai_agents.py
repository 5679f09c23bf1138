"""A learner's own agent in the OpenAI Agents SDK: with_openai_agents.py QUESTION [stream]."""

import asyncio
import sys

from agents import Agent, Runner, function_tool


@function_tool
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


async def streamed():
    run = Runner.run_streamed(agent, sys.argv[1])
    async for _ in run.stream_events():
        pass
    return run


agent = Agent(name="Adder", tools=[add])
run = asyncio.run(streamed()) if sys.argv[2:] else Runner.run_sync(agent, sys.argv[1])
print(run.final_output)
