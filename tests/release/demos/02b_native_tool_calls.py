"""Native tool calls.

The API has its own `tools` parameter. A reply may hold several calls, each with an id. Every
result goes back under its id, and the model then words the answer.

    python demos/02b_native_tool_calls.py "What is 5 plus 3, and what is 12 times 7?"

Capabilities: strong @7 @8; moderate @2 @6; minor @1 @4.
"""

from typing import Any

from openai.types.chat import ChatCompletionFunctionToolParam

from ladder import BadReply, Outcome, Run, ToolFailure, answered, declined, gave_up, main
from ladder.replies.json_calls import read_arguments
from ladder.replies.reading import require_finished, text_of
from ladder.tools.arguments import check_arguments
from ladder.tools.maths import FOUR_OPERATIONS
from ladder.tools.tool import object_schema

QUESTIONS = ["What is 11 multiplied by 6?", "What is 5 plus 3, and what is 12 times 7?"]
ROUNDS = 4

PROMPT = "Use the tools for all arithmetic. When you have the results, answer in one sentence."
TWO_NUMBERS = object_schema(a={"type": "number"}, b={"type": "number"})
TOOLS: list[ChatCompletionFunctionToolParam] = [
    {
        "type": "function",
        "function": {"name": name, "description": str(tool.__doc__), "parameters": TWO_NUMBERS},
    }
    for name, tool in FOUR_OPERATIONS.items()
]


def execute(run: Run, name: str, given: str) -> str:
    """Check and run one call. A fault is also a result: the model is told, and may try again."""
    try:
        if name not in FOUR_OPERATIONS:
            raise BadReply(f"There is no tool named {name}. Tools: {', '.join(FOUR_OPERATIONS)}.")
        arguments = check_arguments(read_arguments(given), TWO_NUMBERS)
        result = FOUR_OPERATIONS[name](**arguments)
    except BadReply as refusal:
        run.refused(refusal)
        return f"Error: {refusal}"
    except ToolFailure as failure:
        run.log_error(name, arguments, failure)
        return f"Error: {failure}"
    run.log_result(name, arguments, result)
    return str(result)


def answer(run: Run, question: str) -> Outcome:
    messages: list[Any] = [
        {"role": "system", "content": PROMPT},
        {"role": "user", "content": question},
    ]
    for _ in range(ROUNDS):
        response = run.client.chat.completions.create(
            model=run.model, messages=messages, tools=TOOLS, temperature=0
        )
        message = response.choices[0].message
        try:
            require_finished(response)  # A call that was cut off must never run.
            words = "" if message.tool_calls else text_of(response)
        except BadReply as refusal:
            run.refused(refusal)
            messages.append({"role": "user", "content": f"{refusal} Try again."})
            continue
        if not message.tool_calls:
            if any("result" in call for call in run.calls):
                return answered(words)
            return declined(f"No tool gave a result. The model said: {words}")

        messages.append(message)  # As it came: some providers need their extra fields back.
        for call in message.tool_calls:
            if call.type == "function":
                result = execute(run, call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
                run.show("Sent back", f"{result} for {call.id}")
    return gave_up(f"The model had not answered after {ROUNDS} rounds.")


if __name__ == "__main__":
    main(answer, QUESTIONS)
