"""Lesson 10's third route: a few lines of Python, which the server's calculator can read."""

import ast
import re
from textwrap import dedent

from mcp.types import Tool

from .line_protocol import worked_out


def functions_of(tools: dict[str, Tool]) -> str:
    """The tools that a calculation can call, as a programmer would list them."""
    return "\n".join(
        f"{name}({', '.join(tool.input_schema['properties'])}): {tool.description}"
        for name, tool in tools.items()
        if name != "calculate" and tool.annotations and tool.annotations.read_only_hint
    )


def read_script(reply: str) -> str:
    """A reply's last script, as steps for `calculate` that end at its result, or a ValueError."""
    blocks = re.findall(r"(?s)```(\w*)\n(.*?)```", reply)
    scripts = [code for language, code in blocks if language.startswith("py")]
    code = scripts[-1] if scripts else blocks[0][1] if blocks else reply.strip("`\n")
    try:
        lines = ast.parse(dedent(code)).body
        steps = [step for step in map(as_step, lines) if step]
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError("The reply holds no Python script.") from error
    if any(step.startswith("answer =") for step in steps):
        steps.append("answer")  # Whatever the script does next.
    return worked_out("\n".join(steps))


def as_step(line: ast.stmt) -> str:
    match line:
        case ast.Expr(ast.Call(ast.Name("print"), [*_, ast.Name() | ast.BinOp() as shown])):
            return ast.unparse(shown)
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Call(ast.Name()) | ast.Constant()):
            return ""  # These change no value.
        case ast.FunctionDef():  # Models like to define `is_prime` again. The tool's own is used.
            return ""
        case ast.Assign([ast.Name()], value) if "==" not in ast.unparse(value):
            return ast.unparse(line)
        case ast.AugAssign(ast.Name(name) as target, sign, value):
            return f"{name} = {ast.unparse(ast.BinOp(target, sign, value))}"
    raise ValueError(f"The calculator cannot read `{ast.unparse(line).splitlines()[0][:80]}`.")
