"""The model writes a JSON tool call.

The model turns any wording into `tool`, `operation`, `a` and `b`. It never does the arithmetic:
code reads the JSON and runs the calculator.

    python demos/01b_tool_json.py "wat is 12 tiemz 7"

Capabilities: strong @7 @8; minor @1 @4.
"""

from openai.types.chat import ChatCompletion

from ladder import BadReply, Outcome, Run, ToolFailure, answered, declined, gave_up, main
from ladder.replies.json_calls import read_object
from ladder.replies.reading import text_of
from ladder.tools.maths import FOUR_OPERATIONS

QUESTIONS = ["What is 11 multiplied by 6?", "What is 5 plus 3?", "wat is 12 tiemz 7"]

PROMPT = """\
Turn the user's question into a call to a calculator. Do not work out the answer.
Reply with one JSON object that has these fields:
tool: "calculator", or "none" if the question is not arithmetic
operation: "add", "subtract", "multiply" or "divide"
a: the first number
b: the second number"""

SCHEMA = {
    "type": "object",
    "properties": {
        "tool": {"type": "string", "enum": ["calculator", "none"]},
        "operation": {"type": "string", "enum": ["add", "subtract", "multiply", "divide"]},
        "a": {"type": "number"},
        "b": {"type": "number"},
    },
    "required": ["tool", "operation", "a", "b"],
    "additionalProperties": False,
}


def propose(run: Run, question: str) -> ChatCompletion:
    return run.client.chat.completions.create(
        model=run.model,
        messages=[{"role": "system", "content": PROMPT}, {"role": "user", "content": question}],
        response_format={
            "type": "json_schema",
            "json_schema": {"name": "calculation", "strict": True, "schema": SCHEMA},
        },
        temperature=0,
    )


def answer(run: Run, question: str) -> Outcome:
    response = propose(run, question)
    try:
        request = read_object(text_of(response), SCHEMA)
    except BadReply as refusal:
        return gave_up(f"The model's reply cannot be used. {refusal}")
    run.checked("the reply matches the schema")

    if request.pop("tool") == "none":
        return declined("The calculator cannot answer that.")
    try:
        result = FOUR_OPERATIONS[request["operation"]](request["a"], request["b"])
    except ToolFailure as failure:
        run.log_error("calculator", request, failure)
        return declined(str(failure))
    run.log_result("calculator", request, result)
    return answered(result)


if __name__ == "__main__":
    main(answer, QUESTIONS)
