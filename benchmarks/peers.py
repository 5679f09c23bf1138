"""The solvers that `capstone.py` sets beside lesson 10. Each is a plain lesson's `answer`.

The two frameworks get lesson 10's calculator, temperature 0, six steps, and instructions for this
kind of task. They need: pip install "pydantic-ai-slim[openai]" "smolagents[openai]"
"""

import os
import runpy
from fractions import Fraction
from functools import cache
from typing import Any

from openai import OpenAI

from ladder.course.catalog import find_lesson, make_helpers_importable
from ladder.helpers import exact_numbers, math_tools, stated_numbers

LESSON = find_lesson("10")
MOST_STEPS = 6
MOST_TOKENS = 800  # In one reply. With no limit, a model that repeats itself fills its window.
THINKING = 512  # Tokens.
NO_TOOLS = (  # The best of three prompts on the tuning questions.
    "Reason step by step, in a few short plain sentences. Write each sum as an equation with "
    "numbers only. End with a line `FINAL_ANSWER: [number]`."
)
TIMEOUT = 3600  # A reply is slow when many questions share the engine, and a retry would be waste.


@cache
def server() -> dict[str, Any]:
    make_helpers_importable(LESSON.path)
    return runpy.run_path(str(LESSON.path.with_name("10_math_server.py")))


def _calculated(steps: str) -> Any:
    return exact_numbers.as_json(math_tools.calculate(steps))


def _last_number(text: Any) -> tuple[str, Any]:
    """Generous to a peer: its answer may be a sentence."""
    numbers = stated_numbers.numbers_in(str(text))
    return ("answered", float(Fraction(numbers[-1]))) if numbers else ("gave_up", text)


def _reply(question: str, begun: str = "", **options: Any) -> str:
    """The model's text, going on from what has been `begun` for it."""
    messages: list[Any] = [{"role": "user", "content": f"{question}\n{NO_TOOLS}"}]
    messages += [{"role": "assistant", "content": begun}] if begun else []
    response = OpenAI(timeout=TIMEOUT).chat.completions.create(
        model=os.environ["OPENAI_MODEL"], messages=messages, temperature=0, **options
    )
    return response.choices[0].message.content or ""


def no_tools(question: str) -> tuple[str, Any]:
    return _last_number(_reply(question, max_tokens=MOST_TOKENS))


def thinking(question: str) -> tuple[str, Any]:
    """SmolLM3's thinking mode, cut off at a budget. Unless it is begun, the model skips it."""
    mode = {"extra_body": {"chat_template_kwargs": {"think": True}}}
    thought = _reply(question, "<think>\nOkay,", max_tokens=THINKING, stop="</think>", **mode)
    begun = f"<think>{thought.removeprefix('<think>')}\n</think>\nFINAL_ANSWER: ["
    return _last_number(_reply(question, begun, max_tokens=30, stop="]", **mode))


def pydantic_ai(question: str) -> tuple[str, Any]:
    from pydantic_ai import Agent, ModelRetry
    from pydantic_ai.exceptions import AgentRunError
    from pydantic_ai.usage import UsageLimits

    def calculate(steps: str) -> Any:
        """Do arithmetic exactly.

        Args:
            steps: An expression such as `(12 + 30) * 4`, or named steps with `;` between them,
                such as `a = 12 + 30; b = a * 4`. The last step is the result.
        """
        try:
            return _calculated(steps)
        except (ValueError, ArithmeticError) as error:
            raise ModelRetry(str(error)) from error

    agent = Agent(
        f"openai-chat:{os.environ['OPENAI_MODEL']}",
        instructions=(  # Told to call the tool first, the model guesses.
            "You solve math problems. First reason step by step in short plain sentences. Then "
            "call the calculate tool once, with the whole calculation, and trust its result over "
            "your own arithmetic. End your last message with a line `Answer: number`."
        ),
        tools=[calculate],
        model_settings={"temperature": 0, "timeout": TIMEOUT, "max_tokens": MOST_TOKENS},
        retries=3,
    )
    try:
        result = agent.run_sync(question, usage_limits=UsageLimits(request_limit=MOST_STEPS))
    except AgentRunError as error:
        return "gave_up", str(error)
    return _last_number(result.output)


def smolagents(question: str) -> tuple[str, Any]:
    """A `CodeAgent`, which its documentation recommends. It may use Python's own arithmetic too."""
    from smolagents import AgentError, CodeAgent, OpenAIServerModel, tool

    @tool
    def calculate(steps: str) -> float:
        """Do arithmetic exactly, and return the value of the last step.

        Args:
            steps: An expression such as `(12 + 30) * 4`, or named steps with `;` between them,
                such as `a = 12 + 30; b = a * 4`.
        """
        return _calculated(steps)

    agent = CodeAgent(
        tools=[calculate],
        model=OpenAIServerModel(
            os.environ["OPENAI_MODEL"],
            client_kwargs={"timeout": TIMEOUT},
            temperature=0,
            max_tokens=MOST_TOKENS,
        ),
        instructions=(
            "The task is a math problem. Reason step by step in your Thought, and leave the "
            "arithmetic to code. Pass only the number to final_answer."
        ),
        use_structured_outputs_internally=True,  # Without it, the model forgets the code tags.
        max_steps=MOST_STEPS,
        verbosity_level=-1,
    )
    try:
        return _last_number(agent.run(question))
    except AgentError as error:
        return "gave_up", str(error)
