"""Lesson 01a's calculator, for the lessons that are about something else."""

import operator
from fractions import Fraction

OPERATIONS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
}


def calculator(operation: str, a: float, b: float) -> float:
    """Raises ValueError if there is no result."""
    if operation == "divide" and b == 0:
        raise ValueError("Division by zero is undefined.")
    exact = OPERATIONS[operation](Fraction(str(a)), Fraction(str(b)))
    if abs(exact) > 10**300:
        raise ValueError("The result is too large: the limit is 10^300.")
    return int(exact) if exact.denominator == 1 else float(exact)
