"""Read the `mcpServers` file that most MCP hosts use."""

import os
import re
from pathlib import Path

from mcp import StdioServerParameters
from pydantic import BaseModel, Field, ValidationError

from ladder.errors import BadReply, UsageError
from ladder.finished.calls.json_text import parse_value
from ladder.finished.servers.connection import HttpServer, Server, own_python
from ladder.text import read_text


class Entry(BaseModel, coerce_numbers_to_str=True):
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: str = ""
    headers: dict[str, str] = {}
    type: str = ""
    disabled: bool = False


class Config(BaseModel):
    servers: dict[str, Entry] = Field(alias="mcpServers")


def read_config(path: Path) -> dict[str, Server]:
    try:
        config = Config.model_validate(parse_value(read_text(path)))
    except BadReply as error:
        cause = str(error).partition(" Send")[0]
        raise UsageError(f"{path} is not valid JSON. {cause}") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(
            f"{path}: {'.'.join(map(str, first['loc'])) or 'top level'}: {first['msg']}. "
            'Expected {"mcpServers": {"NAME": {"command": "...", "args": [...]}}}.'
        ) from error
    enabled = {name: entry for name, entry in config.servers.items() if not entry.disabled}
    return {name: _server(f"{path}: server {name}", entry) for name, entry in enabled.items()}


def _server(where: str, entry: Entry) -> Server:
    def expand(text: str) -> str:
        try:
            return re.sub(r"\$\{(?:env:)?(\w+)\}", lambda match: os.environ[match[1]], text)
        except KeyError as name:
            raise UsageError(f"{where} uses the variable {name}, which is not set.") from None

    if bool(entry.command) == bool(entry.url):
        raise UsageError(f'{where} needs either "command" or "url".')
    if entry.type == "sse":
        raise UsageError(f"{where} uses the old SSE transport. Use its streamable HTTP URL.")
    if entry.url:
        return HttpServer(expand(entry.url), {k: expand(v) for k, v in entry.headers.items()})
    return StdioServerParameters(
        command=own_python(expand(entry.command)),
        args=[expand(word) for word in entry.args],
        env={name: expand(value) for name, value in entry.env.items()},
        cwd=entry.cwd and expand(entry.cwd),
    )
