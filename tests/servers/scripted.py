"""A hand-rolled MCP server that serves the tools in a JSON file: scripted.py FILE.

A tool's `results` are given in turn, and then the last again. With none, it reports its arguments
and surroundings.
"""

import json
import os
import sys
from pathlib import Path

TOOLS = {tool["name"]: tool for tool in json.loads(Path(sys.argv[1]).read_text("utf-8"))}


def respond(method, params):
    if method == "initialize":
        info = {"name": "scripted", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":
        return {"tools": [{k: v for k, v in t.items() if k != "results"} for t in TOOLS.values()]}
    if method != "tools/call":
        return None
    if results := TOOLS[params["name"]].get("results"):
        result = results.pop(0) if len(results) > 1 else results[0]
        return {"content": [{"type": "text", "text": result}]} if type(result) is str else result
    seen = {"got": params.get("arguments"), "argv": sys.argv[2:], "cwd": os.getcwd()}
    env = {k: v for k, v in os.environ.items() if k.upper().startswith(("DEPOT", "HTTP", "NO_"))}
    return {"content": [], "structuredContent": seen | {"env": env}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        found = respond(request["method"], request.get("params") or {})
        body = {"result": found} if found else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
