"""One chat of 200 turns, with 45 tools and 6,500-character results. The replies are scripted.

    python benchmarks/agent/long_chat.py

`ladder agent --chat` runs as a process of its own, with a real MCP server. Each turn is one call
and an answer. The time of a turn is the gap between two turns' first requests, and the memory is
the agent's resident size then. Each is the median of the second twenty turns, and of the last.
"""

import json
import os
import shlex
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise
from statistics import median
from typing import Any

import psutil
from mcp.server import MCPServer

TURNS, TOOLS, RESULT = 200, 45, 6500
ABOUT = "Report on this part of the depot, with every figure that the clerks have entered. " * 4


def serve_tools() -> None:
    def report(week: int) -> str:
        return "".join(f"Week {week}, bay {n}: {n * week} crates.\n" for n in range(400))[:RESULT]

    server = MCPServer("depot", log_level="ERROR")
    for number in range(TOOLS):
        server.add_tool(report, f"report_{number}", description=ABOUT)
    server.run()


def scripted(turn: int, answering: bool) -> dict[str, Any]:
    name, arguments = f"report_{turn % TOOLS}", {"week": turn}
    call = {"name": name, "arguments": json.dumps(arguments)}
    calls = [{"id": f"c{turn}", "type": "function", "function": call}]
    return {"content": "Fine."} if answering else {"tool_calls": calls}


def measure() -> str:
    seen: list[tuple[float, int, int]] = []  # For each request: when, the memory, and its size.

    class Model(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            size = len(self.rfile.read(int(self.headers["Content-Length"])))
            message = {"role": "assistant"} | scripted(len(seen) // 2, len(seen) % 2 == 1)
            seen.append((time.perf_counter(), psutil.Process(agent.pid).memory_info().rss, size))
            self.send_response(200)
            self.end_headers()
            choice = {"index": 0, "finish_reason": "stop", "message": message}
            self.wfile.write(json.dumps({"choices": [choice]}).encode())

        def log_message(self, *_: object) -> None:
            pass

    model = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{model.server_port}/v1"
    server = shlex.join([sys.executable, __file__, "--serve"])
    flags = ["--chat", "--json", "--yes", "--protocol", "native", "--server", server]
    agent = subprocess.Popen(
        [sys.executable, "-m", "ladder", "agent", *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"LADDER_ENGINE": "", "OPENAI_BASE_URL": url, "OPENAI_MODEL": "scripted"},
    )
    questions = (f"Give report {turn % TOOLS} for week {turn}." for turn in range(TURNS))
    turns = map(json.loads, agent.communicate("\n".join(questions))[0].splitlines())
    done = sum(t["status"] == "answered" and len(t["calls"][0]["result"]) == RESULT for t in turns)
    times = [1000 * (after[0] - before[0]) for before, after in pairwise(seen[::2])]
    sizes = [memory / 1e6 for _, memory, _ in seen[::2]]
    return (
        f"{done} of {TURNS} turns answered; "
        f"{median(times[20:40]):.0f} ms a turn, then {median(times[-20:]):.0f}; "
        f"{median(sizes[20:40]):.0f} MB, then {median(sizes[-20:]):.0f}; "
        f"the largest request {max(size for *_, size in seen):,} bytes"
    )


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        serve_tools()
    else:
        print(measure())
