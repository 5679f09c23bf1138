"""What the nursery does once, so that no program has to."""

import importlib
import importlib.util
import sys

# None of these may read a setting of the tests' as it is imported.
OTHERS = """
    anyio._backends._asyncio anyio._core._subprocesses chardet dotenv fastapi filelock httpcore2
    ipykernel.debugger ipykernel.kernelapp jsonschema mcp mcp.server.mcpserver numpy openai
    openai.resources.chat.chat pptx psutil pygments.lexers.python pytest rich.console rich.logging
    sqlite3 uvicorn uvicorn.lifespan.on uvicorn.protocols.http.h11_impl
"""
COMMANDS = ["main", "agent", "check", "exec", "run", "search", "serve", "tools"]


def preload():
    for name in OTHERS.split():
        if importlib.util.find_spec(name.partition(".")[0]):
            importlib.import_module(name)
    for name in COMMANDS:
        importlib.import_module(f"ladder.cli.{name}")
    ask_once()


def ask_once():
    """`openai` builds its types when they are first used. This request goes nowhere."""
    import httpx2
    from openai import OpenAI

    call = {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
    message = {"role": "assistant", "content": "", "tool_calls": [call]}
    reply = {"choices": [{"message": message}], "usage": {"total_tokens": 0}}
    transport = httpx2.MockTransport(lambda _: httpx2.Response(200, json=reply))
    http = httpx2.Client(transport=transport)
    with OpenAI(api_key="none", base_url="http://127.0.0.1", http_client=http) as client:
        client.chat.completions.create(model="", messages=[message]).model_dump()


def forget_ladder():
    """So that the program imports it afresh, or finds that it cannot."""
    for name in list(sys.modules):
        if name.partition(".")[0] == "ladder":
            del sys.modules[name]
