"""Turn a `--server` value into what `mcp.Client` takes."""

import os
import shlex
import sys
from pathlib import Path

from mcp import StdioServerParameters


def server_address(text: str | Path) -> str | StdioServerParameters:
    """A `Path` is a Python script, and a URL stays. The rest is a command, which no shell sees."""
    if isinstance(text, Path):
        return StdioServerParameters(command=sys.executable, args=[str(text)])
    if text.startswith(("http://", "https://")):
        return text
    try:
        command, *arguments = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError:
        sys.exit(f"--server needs a URL, or a command whose quotes are closed, not {text!r}.")
    if command.endswith(".py"):
        command, arguments = "python", [command, *arguments]
    if command in ("python", "python3"):
        command = sys.executable  # This Python is known to have `mcp`.
    return StdioServerParameters(command=command, args=arguments)
