"""Rule-planned tasks a second through `ladder serve`, before and after its history grows tenfold.

    python benchmarks/service.py

One client, one connection, one request at a time, on loopback.
"""

import re
import subprocess
import sys
import tempfile
import time

import httpx2

TASKS = [
    "Add 'Buy groceries' to my todo list",
    "check the weather in New York",
    "calculate 17 * 23 and add the result to my todo list",
]


def rate(client: httpx2.Client, count: int) -> float:
    started = time.perf_counter()
    for number in range(count):
        reply = client.post("/agent/process", json={"agent_id": "a", "task": TASKS[number % 3]})
        if reply.json()["status"] != "completed":
            raise SystemExit(reply.text)
    return count / (time.perf_counter() - started)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as data:
        command = [
            sys.executable,
            "-m",
            "ladder",
            "serve",
            "--rules",
            "--port",
            "0",
            "--data",
            data,
        ]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http\S+", line)))
            with httpx2.Client(base_url=url, trust_env=False) as client:
                client.post("/agent/initialize", json={"agent_id": "a"})
                rate(client, 1000)
                print(f"with  1,000 tasks stored: {rate(client, 1000):.0f} tasks/s")
                rate(client, 8000)
                print(f"with 10,000 tasks stored: {rate(client, 1000):.0f} tasks/s")
        finally:
            server.terminate()
            server.wait()
