"""The math agent's tools, as an MCP server over stdio.

    python demos/10_math_server.py [--images DIR] [--out DIR]

The tools are the functions of helpers/math_tools.py, and two that write a file. A result comes back
twice: as text, which is exact or says that it is not (`1/3`, `~1.414...`), and as a JSON number.
"""

import argparse
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from helpers import exact_numbers as exact
from helpers import math_tools, slides

HERE = Path(__file__).resolve().parent
mcp = MCPServer("math", log_level="WARNING")
folders = argparse.Namespace(images=HERE.parent / "demo_files/images", out=Path("ladder_output"))
READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False)  # A new file each time.


def offer(function: Callable[..., Any], marks: ToolAnnotations) -> None:
    """Make a function a tool, with its result in both forms, and its errors in words."""

    @functools.wraps(function)  # The SDK reads the function's name, docstring and types.
    def served(**arguments: Any) -> CallToolResult:
        with math_tools.failures_as(ToolError):  # The SDK hides the message of any other error.
            value = function(**arguments)
            text, plain = exact.written(value), exact.as_json(value)
        return CallToolResult(
            content=[TextContent(text=text)], structured_content={"result": plain}
        )

    mcp.add_tool(served, annotations=marks, structured_output=False)


def create_thumbnail(filename: str) -> str:
    """Write a small copy of an image, and give its name."""
    data = slides.thumbnail(folders.images, filename)
    return slides.save(data, folders.out, f"{Path(filename).stem}-thumbnail", ".png")


def create_slide(title: str, text: str) -> str:
    """Write a one-slide PowerPoint file, and give its name."""
    return slides.save(slides.slide(title, text), folders.out, "slide", ".pptx")


offer(math_tools.calculate, READS)
for function in math_tools.FUNCTIONS.values():
    offer(function, READS)
offer(create_thumbnail, ADDS)
offer(create_slide, ADDS)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=Path, help="the only folder that images are read from")
    parser.add_argument("--out", type=Path, help="the only folder that is written")
    parser.parse_args(namespace=folders)
    mcp.run()
