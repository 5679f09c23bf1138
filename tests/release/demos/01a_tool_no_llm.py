"""A tool with no model.

A calculator behind one fixed pattern. It is exact and instant, and it breaks on the first
paraphrase. That gap is the job that a model gets in the next lesson.

    python demos/01a_tool_no_llm.py "What is 11 times 6?"
    python demos/01a_tool_no_llm.py "What is 11 multiplied by 6?"

Capabilities: none.
"""

import operator
import re
from fractions import Fraction

from ladder import Outcome, Run, answered, declined, main

QUESTIONS = ["What is 11 times 6?", "What is 5 plus 3?", "What is 11 multiplied by 6?"]

OPERATIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def calculator(operation: str, a: float, b: float) -> float:
    """The tool. Fractions keep it exact: 0.1 plus 0.2 is 0.3."""
    return plain(OPERATIONS[operation](Fraction(str(a)), Fraction(str(b))))


def plain(number: Fraction) -> float:
    return int(number) if number.denominator == 1 else float(number)


WORDS = {"plus": "add", "minus": "subtract", "times": "multiply", "divided by": "divide"}
NUMBER = r"(-?\d{1,30}(?:\.\d{1,30})?)"
PATTERN = re.compile(rf"what is {NUMBER} ({'|'.join(WORDS)}) {NUMBER}\??")


def answer(run: Run, question: str) -> Outcome:
    match = PATTERN.fullmatch(question.lower())
    if not match:
        return declined(f"I only understand 'What is A {'/'.join(WORDS)} B?'")

    operation, a, b = WORDS[match[2]], plain(Fraction(match[1])), plain(Fraction(match[3]))
    arguments = {"operation": operation, "a": a, "b": b}
    run.show("Pattern found", arguments)
    try:
        result = calculator(operation, a, b)
    except ZeroDivisionError:
        run.log_error("calculator", arguments, "Division by zero is undefined.")
        return declined("Division by zero is undefined.")
    run.log_result("calculator", arguments, result)
    return answered(result)


if __name__ == "__main__":
    main(answer, QUESTIONS)
