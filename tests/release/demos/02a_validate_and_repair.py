"""Validate the reply, and ask for a repair.

The same request goes out three ways: with a prompt alone, with a JSON schema, and with
validation plus a bounded retry that tells the model what was wrong.

    python demos/02a_validate_and_repair.py "What is 5 plus 3?"
    python demos/02a_validate_and_repair.py --layer repair

Capabilities: strong @7 @8; moderate @2; minor @1 @4.
"""

import json
from typing import Annotated, Any, Literal

from openai import omit
from openai.types.chat import ChatCompletion

from ladder import BadReply, Outcome, Run, gave_up, main
from ladder.replies.json_calls import read_object
from ladder.replies.reading import text_of
from ladder.tools.arguments import check_arguments
from ladder.tools.calculator import REQUEST_SCHEMA, calculate
from ladder.tools.schemas import json_format

QUESTIONS = ["What is 11 multiplied by 6?", "What is 5 plus 3?", "wat is 12 tiemz 7"]
ATTEMPTS = 3

PROMPT = """\
Turn the user's question into a call to a calculator. Return only JSON, with the fields
tool ("calculator"), operation ("add", "subtract", "multiply" or "divide"), a and b."""


def propose(run: Run, messages: list[Any], schema: bool) -> ChatCompletion:
    return run.client.chat.completions.create(
        model=run.model,
        messages=messages,
        response_format=json_format("calculation", REQUEST_SCHEMA) if schema else omit,
        temperature=0,
    )


def ask_once(run: Run, messages: list[Any], schema: bool) -> Outcome:
    """One chance, and the reply must be nothing but the right JSON."""
    try:
        request = json.loads(text_of(propose(run, messages, schema)))
        return calculate(run, check_arguments(request, REQUEST_SCHEMA))
    except (ValueError, BadReply) as problem:
        run.refused(f"{type(problem).__name__}: {problem}")
        return gave_up("The one reply was unusable.")


def ask_and_repair(run: Run, messages: list[Any]) -> Outcome:
    """Take a reply that has one plain meaning. Otherwise name the fault and ask again."""
    for attempt in range(ATTEMPTS):
        # The first try has no schema, so that you can watch a repair. Your own code should use one.
        response = propose(run, messages, schema=attempt > 0)
        try:
            request = read_object(text_of(response), REQUEST_SCHEMA)
        except BadReply as cause:
            run.refused(cause)
            messages = [
                *messages,
                {"role": "assistant", "content": response.choices[0].message.content or "(empty)"},
                {"role": "user", "content": f"{cause} Try again."},
            ]
        else:
            run.checked("the reply matches the schema")
            return calculate(run, request)
    return gave_up(f"No usable reply in {ATTEMPTS} attempts.")


def answer(
    run: Run,
    question: str,
    *,
    layer: Annotated[Literal["all", "prompt", "schema", "repair"], "which to try"] = "all",
) -> Outcome:
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    if layer in ("all", "prompt"):
        run.show("Layer 1", "a prompt alone")
        outcome = ask_once(run, messages, schema=False)
    if layer in ("all", "schema"):
        run.show("Layer 2", "the prompt and a JSON schema")
        outcome = ask_once(run, messages, schema=True)
    if layer in ("all", "repair"):
        run.show("Layer 3", "validation and retry")
        outcome = ask_and_repair(run, messages)
    return outcome


if __name__ == "__main__":
    main(answer, QUESTIONS)
