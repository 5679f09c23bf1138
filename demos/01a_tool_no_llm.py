"""A tool with no model.

    question --> pattern --> calculator
                    |
                    +-- no match --> declined

A calculator behind one fixed pattern. It is exact and instant, and it breaks on the first
paraphrase. That gap is the job that a model gets in the next lesson.

    python demos/01a_tool_no_llm.py "What is 11 times 6?"
    python demos/01a_tool_no_llm.py "What is 11 multiplied by 6?"

Capabilities: none.
"""

import logging
import operator
import re
from fractions import Fraction
from typing import Any

log = logging.getLogger("lesson")

QUESTIONS = ["What is 11 times 6?", "What is 5 plus 3?", "What is 11 multiplied by 6?"]

WORDS = {"plus": "add", "minus": "subtract", "times": "multiply", "divided by": "divide"}
NUMBER = r"(-?\d{1,30}(?:\.\d{1,30})?)"
PATTERN = re.compile(rf"what is {NUMBER} ({'|'.join(WORDS)}) {NUMBER}\??")


def understand(question: str) -> dict[str, Any] | None:
    """The calculator's arguments, if the question has exactly the pattern's wording."""
    if not (match := PATTERN.fullmatch(question.lower())):
        return None
    a, word, b = match.groups()
    return {"operation": WORDS[word], "a": as_number(Fraction(a)), "b": as_number(Fraction(b))}


def as_number(exact: Fraction) -> float:
    return int(exact) if exact.denominator == 1 else float(exact)


OPERATIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def calculator(operation: str, a: float, b: float) -> float:
    """The tool. Fractions keep it exact: 0.1 plus 0.2 is 0.3."""
    if operation == "divide" and b == 0:
        raise ValueError("Division by zero is undefined.")
    return as_number(OPERATIONS[operation](Fraction(str(a)), Fraction(str(b))))


def answer(question: str) -> tuple[str, Any]:
    if not (arguments := understand(question)):
        return "declined", f"I only understand 'What is A {'/'.join(WORDS)} B?'"
    log.info("Pattern found: %s", arguments)

    # Only the result is shown, but the whole call is logged, so that a log's reader can list it.
    call = {"tool": "calculator", "arguments": arguments}
    try:
        result = calculator(**arguments)
    except ValueError as error:
        log.info("Tool error: %(error)s", call | {"error": str(error)})
        return "declined", str(error)
    log.info("Tool result: %(result)s", call | {"result": result})
    return "answered", result


if __name__ == "__main__":
    from ladder import main  # The course: replay, flags, --json and --trace.

    main(answer, QUESTIONS)
