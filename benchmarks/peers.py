"""Run pydantic-ai or smolagents, or the model with no tools, on arithmetic questions.

    python benchmarks/peers.py pydantic-ai|smolagents|no-tools QUESTIONS.jsonl [--first 20]

Each peer gets lesson 10's math functions in process, its own default prompt, temperature 0 and
a limit on steps. Needs: pip install "pydantic-ai-slim[openai]" "smolagents[openai]"
"""

import argparse
import functools
import inspect
import json
import re
import time
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from openai import OpenAI

from ladder.errors import ToolFailure
from ladder.finished.tools.maths import ADVANCED, BASIC
from ladder.model.settings import load_settings

SETTINGS = load_settings()
KEY = SETTINGS.key or "unused"
Solver = Callable[[str], tuple[Any, int]]  # A question in; an answer and a token count out.


def no_tools() -> Solver:
    client = OpenAI(base_url=SETTINGS.base_url, api_key=KEY)

    def solve(question: str) -> tuple[Any, int]:
        reply = client.chat.completions.create(
            model=SETTINGS.model, messages=[{"role": "user", "content": question}], temperature=0
        )
        return reply.choices[0].message.content, reply.usage.total_tokens

    return solve


def pydantic_ai() -> Solver:
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.exceptions import AgentRunError
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.usage import RunUsage, UsageLimits

    def retrying(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def tool(**arguments: Any) -> Any:
            try:
                return function(**arguments)
            except ToolFailure as failure:
                raise ModelRetry(str(failure)) from failure

        return tool

    agent = Agent(
        OpenAIChatModel(SETTINGS.model, provider=OllamaProvider(base_url=SETTINGS.base_url)),
        instructions="Use the tools for all arithmetic, then give the final number.",
        tools=[retrying(function) for function in (*BASIC, *ADVANCED)],
        model_settings={"temperature": 0},
        retries=2,
    )

    def solve(question: str) -> tuple[Any, int]:
        usage, limits = RunUsage(), UsageLimits(request_limit=6)
        try:
            answer = agent.run_sync(question, usage=usage, usage_limits=limits).output
        except AgentRunError:
            answer = None
        return answer, usage.total_tokens

    return solve


def smolagents() -> Solver:
    """A CodeAgent, which its documentation recommends. It may also use Python's own arithmetic."""
    from smolagents import AgentError, CodeAgent, OpenAIServerModel, Tool

    def as_tool(function: Callable[..., Any]) -> Any:
        signature = inspect.signature(function)
        inputs = {
            name: {"type": _kind(p.annotation), "description": name}
            | ({} if p.default is p.empty else {"nullable": True})
            for name, p in signature.parameters.items()
        }
        fields = {"name": function.__name__, "description": function.__doc__, "inputs": inputs}
        fields |= {"output_type": _kind(signature.return_annotation)}
        return type("MathTool", (Tool,), fields | {"forward": staticmethod(function)})()

    model = OpenAIServerModel(SETTINGS.model, SETTINGS.base_url, KEY, temperature=0)
    tools = [as_tool(function) for function in (*BASIC, *ADVANCED)]

    def solve(question: str) -> tuple[Any, int]:
        agent = CodeAgent(tools=tools, model=model, max_steps=3, verbosity_level=-1)
        try:
            answer = agent.run(question)
        except AgentError:
            answer = None
        return answer, agent.monitor.get_total_token_counts().total_tokens

    return solve


def _kind(annotation: Any) -> str:
    kinds = {int: "integer", str: "string", bool: "boolean"}
    return "array" if str(annotation).startswith("list") else kinds.get(annotation, "number")


def holds(answer: Any, right: float) -> bool:
    """Generous to the peer: the right number anywhere in its answer counts."""
    numbers = re.findall(r"-?\d+(?:\.\d+)?", str(answer).replace(",", ""))
    return any(abs(float(number) - right) < 1e-6 for number in numbers)


PEERS = {
    "no-tools": (no_tools, "openai"),
    "pydantic-ai": (pydantic_ai, "pydantic-ai-slim"),
    "smolagents": (smolagents, "smolagents"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("questions", type=Path)
    parser.add_argument("--first", type=int, default=20)
    flags = parser.parse_args()
    tasks = [json.loads(line) for line in flags.questions.read_text("utf-8").splitlines()]
    make, package = PEERS[flags.peer]
    solve, started, right, tokens = make(), time.perf_counter(), 0, 0
    for task in tasks[: flags.first]:
        answer, used = solve(task["question"])
        right, tokens = right + holds(answer, task["answer"]), tokens + used
        print(holds(answer, task["answer"]), task["question"], repr(answer)[:200], flush=True)
    seconds = round(time.perf_counter() - started)
    totals = {"right": right, "of": len(tasks[: flags.first]), "tokens": tokens, "seconds": seconds}
    print(json.dumps({"peer": flags.peer, "version": version(package), **totals}))
