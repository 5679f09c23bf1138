"""Seven ways to ask for reasoning.

    model --> reply --> last number --> score
      ^
    a problem, under each of seven prompts

The same problems go to the same model under seven prompts, and code scores the answers. Give a
problem of your own to see each prompt's answer to it.

    python demos/04a_reasoning_prompts.py
    python demos/04a_reasoning_prompts.py "I have 7 crates of 12 bolts. How many bolts?"

Capabilities: strong @8 @9; moderate @1 @2 @6; minor @7.
"""

import logging
import os
import re
from collections import Counter
from typing import Any

from openai import OpenAI, omit
from openai.types.shared_params import ResponseFormatJSONSchema

from helpers.providers import fitted, text_of

log = logging.getLogger("lesson")

QUESTIONS = ["the sample problems"]
PROBLEMS = {
    "A van holds 14 crates. 5 are unloaded and 8 are loaded. How many are on it now?": 17,
    "Three trucks each carry 12 pallets. 7 pallets are damaged. How many are not?": 29,
    "A 240 km trip is half done. After 45 km more, how many km are left?": 75,
    "Bay A has 9 boxes. Bay B has twice as many. How many do they have together?": 27,
}

STYLES = {
    "direct": "Reply with the final number only.",
    "zero-shot": "Think step by step, briefly. End with: The answer is <number>.",
    "few-shot": "Solve the problem.",  # WORKED shows how.
    "labelled steps": "Reply in three short lines that start with Given:, Work: and Answer:.",
    "template": "Fill in this template.\nInput: <numbers>\nOperations: <sums>\nOutput: <number>",
    "function": "Act as the function solve(problem) -> int. Trace each line, then return.",
    "self-check": "Solve the problem briefly. Check your result once. End with the final number.",
}


def score() -> dict[str, int]:
    """How many problems the model gets right in each style. Only the prompt differs."""
    marks = {
        style: [solve(style, problem) == right for problem, right in PROBLEMS.items()]
        for style in STYLES
    }
    rows = [f"{style:<15}" + "".join("+" if ok else "." for ok in marks[style]) for style in marks]
    log.info("Scores: %s", "\n".join(rows))
    return {style: sum(marks[style]) for style in marks}


def solve(style: str, problem: str) -> float | None:
    log.info("Style: %s: %s", style, problem)
    request = fitted(
        model=os.environ["OPENAI_MODEL"],
        messages=messages_for(style, problem),
        response_format=NUMBER_ONLY if style == "direct" else omit,
        temperature=0,
    )
    response = OpenAI().chat.completions.create(**request)
    text = text_of(response)
    log.info("Model wrote: %s", text)
    if response.choices[0].finish_reason == "length":  # Its last number is not its answer.
        log.error("Code refused: the reply was cut off at the token limit")
        return None
    return last_number(text)


# Many models show their working even when told not to. This schema leaves no room for it.
NUMBER_ONLY: ResponseFormatJSONSchema = {
    "type": "json_schema",
    "json_schema": {
        "name": "number",
        "strict": True,
        "schema": {
            "type": "object",
            "properties": {"answer": {"type": "number"}},
            "required": ["answer"],
            "additionalProperties": False,
        },
    },
}

WORKED = {
    "A shelf has 4 rows of 6 tins. 5 are sold. How many are left?": (
        "4 rows of 6 is 4 * 6 = 24 tins. After 5 are sold, 24 - 5 = 19. The answer is 19."
    ),
    "A jar has 30 sweets. A third are eaten, then 2 are added. How many are there?": (
        "A third of 30 is 10, which leaves 30 - 10 = 20. Then 20 + 2 = 22. The answer is 22."
    ),
}


def messages_for(style: str, problem: str) -> list[Any]:
    """A worked example goes in as an earlier turn, as if the model had written it."""
    messages = [{"role": "system", "content": STYLES[style]}]
    if style == "few-shot":
        for example, solution in WORKED.items():
            messages.append({"role": "user", "content": example})
            messages.append({"role": "assistant", "content": solution})
    return [*messages, {"role": "user", "content": problem}]


def last_number(text: str) -> float | None:
    """Every style is scored by this one rule, so none can win through a kinder reader."""
    found = re.findall(r"-?\d{1,30}(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text))
    if not found:
        return None
    return float(found[-1]) if "." in found[-1] else int(found[-1])


def answer(question: str) -> tuple[str, Any]:
    if question == QUESTIONS[0]:
        return "answered", score()
    numbers = {style: solve(style, question) for style in STYLES}
    log.info("By style: %s", numbers)
    votes = Counter(number for number in numbers.values() if number is not None)
    if not votes:
        return "gave_up", "No style gave a number."
    return "answered", votes.most_common(1)[0][0]


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
