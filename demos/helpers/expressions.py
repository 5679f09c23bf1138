"""An exact calculator and an equation solver. They parse the text: `eval` would run anything."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

from .exact_numbers import Value, limited, power, read

Functions = Mapping[str, Callable[..., Any]]
LONGEST = 5000  # Characters in a calculation, and items in a list.
UNKNOWN = re.compile(r"\bx\b")
OPERATORS: dict[type, Callable[..., Value]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
}
AS_PYTHON = {  # Notation that has one meaning, and that Python does not know.
    r"[$€£]": "",
    r"\^": "**",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{DIVISION SIGN}": "/",
    "\N{MINUS SIGN}": "-",
    r"\b(\d+)!(?!!)": r"factorial(\1)",
    r"((?:^|[*/=]) *)([\d.]+)%(?! *[\w(]|-)": r"\1(\2/100)",  # 15% is a percentage,
    r"([\d.]+)%(?= *[*/])": r"(\1/100)",  # and 15 % 4 a remainder.
    r"(\b\d+|\))(?=x\b|\()": r"\1*",  # 3x and 2(x + 1).
    r"~([\d.]+(?:e[-+]?\d+)?|-[\d.]+(?:e[-+]?\d+)?)": r"float(\1)",  # A rounded number stays so.
}
DOUBTFUL = {  # Notation that Python would read in a way that may not be meant.
    r"\d%(?! *[\w(])": "Write a percentage as a factor, such as 200 * (1 + 15 / 100).",
    r"^(?=.*\d,\d{3}\b)(?=.*, )": "Write numbers with no commas.",
    r"^(?!.*\bx\b).*==": "`==` only makes sense in an equation in x.",
}


class Unreadable(ValueError):
    """The text is no calculation at all, unlike 1 / 0, which is one that has no result."""


def whole(how: Callable[[Value], int], value: Value) -> Value:
    """Round to a whole number. A float that is too near one to tell stays a float."""
    if isinstance(value, float) and math.isclose(value, round(value), rel_tol=1e-12):
        return float(round(value))
    return Fraction(how(value))


def rounded(value: Value, places: Value = Fraction(0)) -> Value:
    """As at school: a half goes away from zero. Python's own `round` sends it to the even side."""
    scale = Fraction(10) ** int(max(-100, min(places, 100)))
    if value < 0:
        return -rounded(-value, places)
    return whole(math.floor, value * scale + Fraction(1, 2)) / scale


BUILT_IN: dict[str, Callable[..., Any]] = {
    **{function.__name__: function for function in (abs, min, max, sum, len, float)},
    **{how.__name__: partial(whole, how) for how in (math.ceil, math.floor, int)},
    "round": rounded,
}


def evaluate(text: str, names: Mapping[str, Any], functions: Functions) -> Any:
    """The value of one expression. Only the kinds of node that are listed here can run."""

    def value(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as constant):
                digits = str(ast.get_source_segment(text, node))
                lost = isinstance(constant, float) and Decimal(digits) != Decimal(str(constant))
                return float(constant) if lost else read(constant)
            case ast.Constant(str() as word):
                return word
            case ast.Name(name) if name in names:
                return names[name]
            case ast.Name(name):
                raise Unreadable(f"{name} has no value. Write every step again, with one for it.")
            case ast.List(items):
                return [number(item) for item in items]
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return -number(operand) if isinstance(sign, ast.USub) else number(operand)
            case ast.BinOp(left, sign, right) if type(sign) in OPERATORS:
                return limited(OPERATORS[type(sign)](number(left), number(right)))
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("math"), name), given, []):
                if name not in (known := {**BUILT_IN, **functions}):
                    raise Unreadable(f"There is no function named {name}.")
                result = known[name](*map(value, given))
                if isinstance(result, list | str) and len(result) > LONGEST:
                    raise ValueError(f"A list is too long: the limit is {LONGEST:,} items.")
                if isinstance(result, float):
                    return limited(result)
                return Fraction(result) if type(result) is int else result
        raise SyntaxError

    def number(node: ast.expr) -> Value:
        if not isinstance(found := value(node), int | Value):
            raise Unreadable(f"`{ast.unparse(node)}` is not a number.")
        return limited(Fraction(found) if isinstance(found, int) else found)

    try:
        return value(ast.parse(text := text.strip(), mode="eval").body)
    except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise Unreadable(
            f"Cannot calculate `{text[:80]}`. Write numbers with no commas and no units."
        ) from error


def steps_of(text: str) -> list[list[str]]:
    """Each step, cut at its `=` signs."""
    if len(text) > LONGEST:
        raise Unreadable(f"That is too long: the limit is {LONGEST:,} characters.")
    if re.search("[\"']", re.sub(r"""(["'])[A-Za-z ]*\1""", "", text)):  # Or it would be rewritten.
        raise Unreadable("Cannot calculate with quoted text, unless it is letters and spaces.")
    for pattern, replacement in AS_PYTHON.items():
        text = re.sub(pattern, replacement, text)
    for pattern, advice in DOUBTFUL.items():
        if re.search(pattern, text, re.DOTALL):
            raise Unreadable(advice)
    steps = [re.split(" *=+ *", step.strip()) for step in re.split("[;\n]", text) if step.strip()]
    if not steps:
        raise Unreadable("There is nothing to calculate.")
    return steps


def run(steps: list[list[str]], names: dict[str, Any], functions: Functions) -> Any:
    """The last step's value. In `a = 2 * 3 = 7`, the 7 is only a claim, and is dropped."""
    result = None
    for sides in steps:
        name = sides[0] if sides[0].isidentifier() and len(sides) > 1 else ""
        first, *others = sides[1:] if name else sides
        if not name and re.fullmatch(r"[A-Za-z_]\w* +\w[\w ]*", first) and others:
            raise ValueError(f"`{first[:80]}` is not a name. Write `one_word = expression`.")
        result = evaluate(first, names, functions)
        for other in others:
            claim = re.fullmatch(r"[-\d.,?]*", other) and (name or not UNKNOWN.search(first))
            if not claim and evaluate(other, names, functions) != result:
                raise ValueError(f"`{first[:80]}` is not `{other[:80]}`. Write one step at a time.")
        names[name] = result
    if isinstance(result, str):
        raise Unreadable(f"`{result[:80]}` is not a number.")
    return result


def solve(earlier: list[list[str]], left: str, right: str, functions: Functions) -> Value:
    """The gap between the two sides is a straight line in x. Two points show where it is zero."""

    def gap(x: Value) -> Any:
        run(earlier, names := {"x": x}, functions)
        return evaluate(f"({left}) - ({right})", names, functions)

    start = gap(Fraction(1))
    slope = gap(Fraction(2)) - start
    if slope and gap(far := Fraction(1009, 7)) == start + slope * (far - 1):
        solution: Value = 1 - start / slope
        if gap(solution) == 0:
            return solution
    raise ValueError("Only a linear equation in x can be solved. Rearrange it as `x = ...`.")


def calculate(text: str, functions: Functions) -> Any:
    """Run the steps. If x is used before it has a value, the first equation gives it one."""
    steps, named, unknown = steps_of(text), set[str](), False
    for n, (left, *rights) in enumerate(steps):
        defines = left.isidentifier() and left not in named
        used = " ".join(rights if defines else [left, *rights])
        unknown = unknown or ("x" not in named and bool(UNKNOWN.search(used)))
        if unknown and rights and (left == "x" or not defines):
            names = {"x": solve(steps[:n], left, rights[0], functions)}
            return run([*steps[:n], ["x"], *steps[n + 1 :]], names, functions)
        named.add(left)
    return run(steps, {}, functions)
