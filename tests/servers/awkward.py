"""A hand-rolled MCP server that misbehaves on request: awkward.py MODE [PID_FILE]."""

import json
import os
import sys
import time
from pathlib import Path

MODE = sys.argv[1]
ADDRESS = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "floor": {"type": "integer"}},
    "required": ["city"],
}
SHIP = {
    "type": "object",
    "$defs": {"Address": ADDRESS},
    "properties": {"to": {"$ref": "#/$defs/Address"}, "rush": {"type": "boolean"}},
    "required": ["to"],
}
NOTHING = {"type": "object", "properties": {}}
SAFE = {"annotations": {"readOnlyHint": True}}
TOOLS = [
    {"name": "whoami", "inputSchema": NOTHING} | SAFE,
    {"name": "ship", "inputSchema": SHIP} | SAFE,
    {"name": "wipe", "inputSchema": NOTHING, "annotations": {"destructiveHint": True}},
    {"name": "crash", "inputSchema": NOTHING} | SAFE,
    {"name": "hang", "inputSchema": NOTHING} | SAFE,
]


def stall():
    print("stalling on purpose", file=sys.stderr, flush=True)
    if sys.argv[2:]:
        Path(sys.argv[2]).write_text(str(os.getpid()))
    time.sleep(120)


def respond(method, params):
    if method == "initialize":
        info = {"name": "awkward", "version": "1"}
        return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}
    if method == "tools/list":  # Two tools a page.
        if MODE == "empty-cursor" and params.get("cursor") is None:
            return {"tools": [], "nextCursor": ""}
        at = int(params.get("cursor") or 0)
        more = {"nextCursor": str(at + 2)} if at + 2 < len(TOOLS) else {}
        return {"tools": TOOLS[at : at + 2]} | more
    if method != "tools/call":
        return None
    if params["name"] == "crash":
        sys.exit("the disk is on fire")
    if params["name"] == "hang":
        stall()
    texts = [MODE, json.dumps(params.get("arguments"))]
    return {"content": [{"type": "text", "text": text} for text in texts]}


if MODE == "die":
    sys.exit("no licence file")
if MODE == "mute":
    stall()
if MODE == "noisy":
    print("Starting up!", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        found = respond(request["method"], request.get("params") or {})
        body = {"result": found} if found else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **body}), flush=True)
