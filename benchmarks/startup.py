"""Replayed 06c beside a bare script that imports `openai` and makes one stdio MCP call.

    python benchmarks/startup.py [ROUNDS]

The two take turns, so that both meet the same machine. Memory is the largest process's peak.
"""

import os
import statistics
import subprocess
import sys
import time

from ladder.paths import COURSE

BARE = """
import asyncio, sys
import openai
from mcp import Client, StdioServerParameters

async def main():
    async with Client(StdioServerParameters(command=sys.executable, args=[sys.argv[1]])) as client:
        print(await client.call_tool("read_supplier_status", {"supplier_id": "supplier_a"}))

asyncio.run(main())
"""
COMMANDS = {
    "bare": ["-c", BARE, str(COURSE / "demos" / "06c_mcp_llm_server.py")],
    "06c": [str(COURSE / "demos" / "06c_mcp_llm_client.py"), "--replay"],
}


def measure(arguments: list[str]) -> tuple[float, float]:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status or b"outage" not in process.stdout.read():
        raise SystemExit("A run failed.")
    return seconds, usage.ru_maxrss / (1024 if sys.platform == "linux" else 1024**2)


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if sys.argv[1:] else 11
    runs = [{name: measure(command) for name, command in COMMANDS.items()} for _ in range(rounds)]
    medians = {name: statistics.median(run[name][0] for run in runs) for name in COMMANDS}
    for name, seconds in medians.items():
        print(f"{name:<5}{seconds:.2f} s  {max(run[name][1] for run in runs):.0f} MB")
    print(f"ratio {medians['06c'] / medians['bare']:.2f}")
