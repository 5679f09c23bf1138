"""The service's calculator: parsed into calls to the math tools, and never evaluated by Python."""

import re
from typing import Any

from ladder.errors import BadReply, ToolFailure
from ladder.finished.calls.arguments import check_arguments, read_number
from ladder.finished.calls.tool import Tool
from ladder.finished.replies.plans import Plan, fill, read_plan
from ladder.finished.tools import maths
from ladder.text import shorten

ARITHMETIC = {
    function.__name__: Tool.of(function)
    for function in (*maths.BASIC, maths.remainder, maths.log, maths.sin, maths.cos, maths.tan)
}
PERCENTAGE = re.compile(r"(?<![\d.])([\d.]++) ?% *(?:of\b|\*)", re.IGNORECASE)
MORE_THAN_ONE = re.compile(r"[=;#\n]")  # Only the last sum's result would be given.


def read_expression(expression: str) -> Plan | int | float:
    """Raises ToolFailure for anything but one sum."""
    if (number := read_number(expression.strip("() "))) is not None:
        return number
    try:
        plan = read_plan(PERCENTAGE.sub(r"(\1 / 100) *", expression), list(ARITHMETIC.values()))
        if not isinstance(plan, Plan) or MORE_THAN_ONE.search(expression.strip().rstrip("=; ")):
            raise BadReply
    except BadReply as error:
        raise ToolFailure(
            f"Cannot calculate {shorten(expression)!r}. Give one sum, of numbers without commas, "
            "brackets, + - * / % ** and functions such as sqrt."
        ) from error
    return plan


def calculator(expression: str) -> Any:
    if not isinstance(plan := read_expression(expression), Plan):
        return plan
    results: list[Any] = []
    for step in plan.steps:
        tool = ARITHMETIC[step.tool]
        assert tool.function
        try:
            arguments = check_arguments(fill(step.arguments, results), tool.schema)
        except BadReply as error:
            raise ToolFailure(f"Cannot calculate {shorten(expression)!r}. {error}") from error
        results.append(tool.function(**arguments))
    return results[-1]
