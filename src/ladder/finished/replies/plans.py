"""Read a plan such as `sqrt(100 + 44) * 2` into tool calls. It is parsed, and never evaluated."""

import ast
import hashlib
import math
import re
import unicodedata
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ladder.errors import BadReply
from ladder.finished.calls.arguments import check_known_arguments, find_tool
from ladder.finished.calls.schemas import parameters
from ladder.finished.calls.tool import Call, Tool
from ladder.finished.replies.labels import label_pattern, sections, texts
from ladder.finished.replies.reading import Decline, without_reasoning
from ladder.text import shorten

LONGEST_PLAN = 2000
LABELS = label_pattern("think", "plan", "expression", "assume", "fallback")
OPERATORS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.Pow: "power",
    ast.Mod: "remainder",
}
SPELLINGS = {"^": "**", "×": "*", "÷": "/", "√": "sqrt", "−": "-"}
# Notation with one meaning that Python does not know. Strings are matched so as to be skipped.
NOTATION = re.compile(
    r"""(?P<string>"[^"]*+"|'[^']*+')
    |(?<![\w.])(?P<number>\d++)(?P<marks>!!?|\ ++factorial\b(?!\())
    |√\ *+(?P<radicand>[\d.]++)
    |(?P<exponent>[⁰¹²³⁴-⁹]++)
    |(?P<percent>(?<=\d)%(?=\ *+[-+]))
    |(?P<times>(?<=[\d)])\ ++x\ ++(?=[\d(])|(?<=\))x?(?=\()|\\\*)
    |(?P<sign>[\^×÷√−$€£])
    |=[-\d.,$\ ]++$  # A result that the model claims. It is dropped.
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Result:
    """Stands for what an earlier step will return."""

    step: int

    def __repr__(self) -> str:
        return f"#{self.step}"


@dataclass
class Plan:
    text: str
    steps: list[Call] = field(default_factory=list)  # Arguments may hold Results.
    assumes: str = ""  # The model's reason for any number that it left out or brought in.

    def __str__(self) -> str:
        calls = (f"{s.tool}({', '.join(map(repr, s.arguments.values()))})" for s in self.steps)
        return "; ".join(f"#{number} = {call}" for number, call in enumerate(calls, start=1))

    def shape(self) -> str:
        """Equal for plans that differ only in the order of a sum or a product."""
        shapes: list[str] = []
        for step in self.steps:
            parts = [repr(fill(value, shapes)) for value in step.arguments.values()]
            ordered = sorted(parts) if step.tool in ("add", "multiply") else parts
            shapes.append(hashlib.sha256(repr([step.tool, ordered]).encode()).hexdigest())
        return " ".join(sorted(set(shapes)))

    def inputs(self) -> str:
        """The values written in the plan that its final result depends on."""
        needed, values = {len(self.steps)}, []
        for number, step in reversed(list(enumerate(self.steps, start=1))):
            for leaf in _leaves(step.arguments) if number in needed else []:
                if isinstance(leaf, Result):
                    needed.add(leaf.step)
                else:
                    values.append(leaf)
        return " ".join(map(str, values))


def plan_name(tool: Tool) -> str:
    """A tool's name in a plan, where `get-sum` would read as a subtraction."""
    return re.sub(r"\W", "_", tool.name)


def fill(value: Any, results: Sequence[Any]) -> Any:
    """Put in the results that `value` refers to."""
    if isinstance(value, Result):
        return results[value.step - 1]
    if isinstance(value, list):
        return [fill(item, results) for item in value]
    if isinstance(value, dict):
        return {key: fill(item, results) for key, item in value.items()}
    return value


def read_plan(text: str, tools: Sequence[Tool]) -> Plan | Decline:
    text = without_reasoning(text)
    found = sections(text, LABELS)
    if reasons := texts(found, "fallback"):
        return Decline(reasons[0])
    bodies = texts(found, "plan") + texts(found, "expression") or [LABELS.split(text)[0]]
    if len(bodies) > 1 or len(bodies[0]) > LONGEST_PLAN:
        raise BadReply(f"Write one plan, of at most {LONGEST_PLAN} characters.")
    if '"""' in bodies[0] or "'''" in bodies[0]:
        raise BadReply("Write each string on one line, in plain quotes, with \\n for a line break.")
    lines = [line.strip(" \t\r`") for line in bodies[0].split("\n") if not line.startswith("```")]
    source = "\n".join(NOTATION.sub(_as_python, line).strip() for line in lines).strip()
    plan = Plan(source, assumes=" ".join(texts(found, "assume")))
    try:
        with warnings.catch_warnings(action="ignore"):
            _Compiler(plan, tools).statements(ast.parse(source).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise BadReply(f"`{shorten(source)}` is not an expression. Write only the plan.") from error
    return plan


def _as_python(match: re.Match[str]) -> str:
    if match["number"]:
        return f"{'double_factorial' if match['marks'] == '!!' else 'factorial'}({match['number']})"
    if match["exponent"]:
        return "**" + unicodedata.normalize("NFKC", match["exponent"])
    if match["percent"]:
        raise BadReply("`%` means remainder. Write a percentage as a division by 100.")
    if match["times"] is not None:
        return "*"
    if match["radicand"]:
        return f"sqrt({match['radicand']})"
    return match["string"] or SPELLINGS.get(match["sign"], "")


class _Compiler:
    """Walks the syntax tree, and appends a step for each operator and call."""

    def __init__(self, plan: Plan, tools: Sequence[Tool]) -> None:
        self.plan = plan
        self.tools = tools
        self.names: dict[str, Any] = {"true": True, "false": False, "null": None}

    def statements(self, body: list[ast.stmt]) -> None:
        last = None
        for statement in body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=node):
                    last = self.names[name] = self.value(node)
                case ast.Expr(value=node):
                    last = self.value(node)
                case _:
                    raise BadReply("A plan holds only expressions and `name = expression` lines.")
        if last != Result(len(self.plan.steps)):
            raise BadReply("The plan must end in a calculation or a call, not in an answer.")

    def value(self, node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(value=str() | bool() | None as constant):
                return constant
            case ast.Constant(value=int() | float() as number) if abs(number) != math.inf:
                return number
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                inner = self.value(operand)
                return -inner if type(inner) in (int, float) else self.step("subtract", [0, inner])
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in OPERATORS:
                return self.step(
                    OPERATORS[type(operator)], [self.operand(left), self.operand(right)]
                )
            case ast.Call(func=ast.Name(id=name), args=given, keywords=keywords):
                values = [self.value(item) for item in given]
                return self.step(name, values, [(k.arg, self.value(k.value)) for k in keywords])
            case ast.List(elts=items):
                return [self.value(item) for item in items]
            case ast.Dict(keys=keys, values=items):
                return {str(self.value(k)): self.value(v) for k, v in zip(keys, items, strict=True)}
            case ast.Name(id=name) if name in self.names:
                return self.names[name]
            case ast.Tuple():
                raise BadReply("Write one expression, and write numbers without commas.")
        raise BadReply(f"A plan cannot hold `{shorten(ast.unparse(node) if node else '**')}`.")

    def operand(self, node: ast.expr) -> Any:
        """In `[8 - 2] / 3`, the square brackets only group."""
        match node:
            case ast.List(elts=[inner]):
                return self.value(inner)
        return self.value(node)

    def step(self, name: str, values: list[Any], named: Sequence[tuple[Any, Any]] = ()) -> Result:
        real_name = next((tool.name for tool in self.tools if plan_name(tool) == name), name)
        tool = find_tool(real_name, self.tools)
        names = list(parameters(tool))
        arguments = dict([*zip(names, values, strict=False), *named])
        if len(arguments) != len(values) + len(named) or None in arguments:
            raise BadReply(f"Surplus or repeated arguments: {name} takes {', '.join(names)}.")
        pending = [key for key, value in arguments.items() if _waits(value)]
        arguments |= check_known_arguments(arguments, tool.schema, pending)
        self.plan.steps.append(Call(tool.name, arguments))
        return Result(len(self.plan.steps))


def _leaves(value: Any) -> list[Any]:
    if not isinstance(value, list | dict):
        return [value]
    items = value.values() if isinstance(value, dict) else value
    return [leaf for item in items for leaf in _leaves(item)]


def _waits(value: Any) -> bool:
    return any(isinstance(leaf, Result) for leaf in _leaves(value))
