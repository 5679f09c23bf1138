"""Turn a `--server` value into what `mcp.Client` takes."""

import os
import shlex
import sys

from mcp import StdioServerParameters


def server_address(text: str) -> str | StdioServerParameters:
    """A URL stays as it is. Anything else is a command, which no shell ever sees."""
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
