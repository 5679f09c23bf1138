"""A learner's own agent in LangChain: with_langchain.py QUESTION [stream]."""

import os
import sys

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


model = ChatOpenAI(model=os.environ["OPENAI_MODEL"], streaming=bool(sys.argv[2:]))
state = create_agent(model, [add]).invoke({"messages": [{"role": "user", "content": sys.argv[1]}]})
print(state["messages"][-1].content)
