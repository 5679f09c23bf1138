"""A learner's own agent in Pydantic AI: with_pydantic_ai.py QUESTION [stream]."""

import os
import sys

from pydantic_ai import Agent


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


agent = Agent(f"openai:{os.environ['OPENAI_MODEL']}", tools=[add])
if sys.argv[2:]:
    print(agent.run_stream_sync(sys.argv[1]).get_output())
else:
    print(agent.run_sync(sys.argv[1]).output)
