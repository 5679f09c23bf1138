"""A ReAct agent over HTTP.

One call becomes a loop. The model writes a Thought and an Action, code runs the action and adds
the Observation, and so on until a Final Answer. The client knows no tool until it connects.

    python demos/07_react_agent.py "Add 100 and 44, then find the square root."
    python demos/07_react_agent.py --server http://127.0.0.1:8000/mcp --chat

Capabilities: strong @2 @8 @9; moderate @1 @7; minor @4 @5 @6.
"""

from contextlib import ExitStack
from typing import Annotated

from ladder import COURSE, BadReply, Outcome, Run, ToolFailure, answered, declined, gave_up, main
from ladder.agents.repair import Messages
from ladder.course.chat import converse
from ladder.replies.react import react_history, read_react, without_invention
from ladder.replies.reading import Answer, Decline, text_of
from ladder.text import as_text, shorten
from ladder.tools.connection import parse_server
from ladder.tools.schemas import describe
from ladder.tools.serving import own_http_server
from ladder.tools.tool import Call, Tool
from ladder.tools.toolbox import open_tools

QUESTIONS = [
    "Calculate (5 + 3) * 2",
    "What is 5 + 7?",
    "What is 10 factorial?",
    "What is the square root of 144?",
    "Calculate 2 to the 8th power, then add 10.",
    "Calculate 5 factorial, then divide by 10.",
    "What is 2 tetrated to 3?",
    "What is the double factorial of 7?",
    "Add 100 and 44, then find the square root.",
]
MOST_STEPS, MOST_REFUSALS, MOST_CHARACTERS = 8, 3, 24_000

PROMPT = """\
Answer by calling tools, one at a time. Never work out a result yourself.

Tools:
{tools}

To call a tool, write Thought, Action and Action Input, then wait for the Observation.
When an Observation answers the question, write Thought and Final Answer.

Examples:
Question: How long is the side of a square of area 49?
Thought: I need the square root of 49.
Action: sqrt
Action Input: {{"a": 49}}
Observation: 7
Thought: Every step is done.
Final Answer: 7

Question: Work out (4! - 4) / 10
Thought: First I need the factorial of 4.
Action: factorial
Action Input: {{"n": 4}}
Observation: 24
Thought: Next I need 24 - 4.
Action: subtract
Action Input: {{"a": 24, "b": 4}}
Observation: 20
Thought: Next I need 20 / 10.
Action: divide
Action Input: {{"a": 20, "b": 10}}
Observation: 2
Thought: Every step is done.
Final Answer: 2"""


def react(run: Run, question: str, tools: list[Tool], messages: Messages) -> Outcome:
    messages.append({"role": "user", "content": f"Question: {question}"})
    made: list[Call] = []
    refusals = 0
    for _ in range(MOST_STEPS):
        if len(as_text(messages)) > MOST_CHARACTERS:
            return gave_up("The conversation has outgrown the context. Start a new one.")
        response = run.client.chat.completions.create(
            model=run.model, messages=messages, stop=["\nObservation:"], temperature=0
        )
        turn = "(an unusable reply)"
        try:
            turn = without_invention(text_of(response))  # Only code may write an Observation.
            step = read_react(turn, tools)
            if isinstance(step, Answer | Decline):
                messages.append({"role": "assistant", "content": turn})
                return answered(step.plain) if isinstance(step, Answer) else declined(step.reason)
            turn = react_history(turn, step)
            if made[-1:] == [step]:
                raise BadReply("That is a repeated call. Use its result.")
            made.append(step)
            refusals = 0
            tool = next(tool for tool in tools if tool.name == step.tool)
            observation = as_text(tool.execute(run, step.arguments))
        except BadReply as refusal:
            run.refused(refusal)
            if (refusals := refusals + 1) == MOST_REFUSALS:
                return gave_up(
                    f"{refusals} replies in a row were refused. Calls made: {len(made)}."
                )
            observation = f"Error: {refusal}"
        except ToolFailure as failure:
            observation = f"Error: {failure}"
        messages.append({"role": "assistant", "content": turn})
        messages.append({"role": "user", "content": f"Observation: {shorten(observation, 5000)}"})
    return gave_up(f"No answer in {MOST_STEPS} steps. The last observation: {shorten(observation)}")


def answer(
    run: Run,
    question: str,
    *,
    server: Annotated[str, "a running server's URL; without it the lesson starts its own"] = "",
    chat: Annotated[bool, "keep the conversation going"] = False,
) -> Outcome:
    with ExitStack() as stack:
        own = own_http_server(COURSE / "demos" / "07_react_server.py")
        address = parse_server(server) if server else stack.enter_context(own)
        tools = stack.enter_context(open_tools([address]))
        run.show("Discovered", ", ".join(tool.name for tool in tools))

        system = PROMPT.format(tools=describe(tools, as_functions=False))
        messages: Messages = [{"role": "system", "content": system}]
        if chat:
            return converse(run, question, lambda asked: react(run, asked, tools, messages))
        return react(run, question, tools, messages)


if __name__ == "__main__":
    main(answer, QUESTIONS)
