"""The built-in engine's speed and memory. Run `ladder setup --engine builtin` first.

    python benchmarks/engine.py ollama    beside Ollama (on PATH), which gets the same GGUF file
    python benchmarks/engine.py lesson    a warm live 06c beside a bare SDK script
    python benchmarks/engine.py room      ten learners ask 06c a question at the same moment
    python benchmarks/engine.py memory    peak memory, with the context and the saved prompts full
    python benchmarks/engine.py convert   peak memory of a whole set-up, download included

What is compared takes turns, so that both meet the same machine, and medians are reported.
Memory is the resident size of a process and its children, sampled twenty times a second.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
from openai import OpenAI

from ladder.course.catalog import find_lesson
from ladder.course.running import run_lesson
from ladder.model.access import open_model
from ladder.model.engine import control
from ladder.model.engine.store import find_model
from ladder.model.ollama import Ollama
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.paths import COURSE
from ladder.run import Run

MODEL = find_model(load_settings().model)
LADDER = [sys.executable, "-m", "ladder"]
LESSON = [sys.executable, str(COURSE / "demos" / "06c_mcp_llm_client.py"), "--json"]
PROSE = "".join(path.read_text("utf-8") for path in sorted(COURSE.glob("rag_docs/*")))
BARE = """
import asyncio, json, sys
from mcp import Client, StdioServerParameters
from openai import OpenAI

async def main():
    async with Client(StdioServerParameters(command=sys.executable, args=[sys.argv[1]])) as client:
        await client.list_tools()
        reply = OpenAI().chat.completions.create(**json.loads(sys.argv[2]))
        call = json.loads(reply.choices[0].message.content)["call"]
        print(await client.call_tool(call["tool"], call["arguments"]))

asyncio.run(main())
"""
ROOM = {  # Each question, and what the answer must hold.
    "Where is truck 12?": "Truck 12",
    "Is truck 18 on time?": "Truck 18",
    "What is the status of supplier A?": "Supplier A",
    "any news from supplier b": "Supplier B",
    "Has lorry twelve been held up?": "Truck 12",
    "Can supplier A still deliver?": "Supplier A",
    "truck 18 eta": "Truck 18",
    "Is supplier B running?": "Supplier B",
    "Why is truck 12 late?": "Truck 12",
    "Tell me about truck number 18.": "Truck 18",
}


def started() -> control.Server:
    return control.ensure(MODEL, control.IDLE_SECONDS, print)


def client_settings(server: control.Server) -> dict[str, str]:
    return os.environ | {"OPENAI_BASE_URL": f"{server.url}/v1", "OPENAI_API_KEY": server.token}


def timed(command: list[str], env: dict[str, str] | None = None) -> tuple[float, str]:
    began = time.perf_counter()
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    return time.perf_counter() - began, done.stdout


def speeds(client: OpenAI, text: str, tokens: int) -> tuple[int, float, float]:
    """The prompt's tokens; and tokens a second, as the client sees them, read and then written."""
    began, arrivals = time.perf_counter(), []
    for chunk in client.chat.completions.create(
        model=MODEL.name,
        messages=[{"role": "user", "content": f"{text}\n\nRetell all of that at length."}],
        temperature=0,
        max_tokens=tokens,
        stream=True,
        stream_options={"include_usage": True},
    ):
        if chunk.choices and chunk.choices[0].delta.content:
            arrivals.append(time.perf_counter())
    read, written = chunk.usage.prompt_tokens, chunk.usage.completion_tokens
    return read, read / (arrivals[0] - began), (written - 1) / (arrivals[-1] - arrivals[0])


@contextmanager
def peak_memory(pid: int) -> Iterator[Callable[[], str]]:
    peak, done, process = [0], threading.Event(), psutil.Process(pid)

    def sample() -> None:
        while not done.wait(0.05):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak[0] = max(peak[0], sum(member.memory_info().rss for member in family))

    threading.Thread(target=sample).start()
    try:
        yield lambda: f"{peak[0] / 1e9:.2f} GB"
    finally:
        done.set()


@contextmanager
def own_ollama() -> Iterator[Ollama]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"http://127.0.0.1:{free.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"OLLAMA_HOST": host, "OLLAMA_MODELS": folder, "OLLAMA_NO_CLOUD": "1"}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(["ollama", "serve"], env=env, **quiet) as process:
            try:
                while not Ollama(host).answers() and process.poll() is None:
                    time.sleep(0.2)
                yield Ollama(host)
            finally:
                process.terminate()


@contextmanager
def room_server() -> Iterator[control.Server]:
    control.stop(MODEL.folder)
    with subprocess.Popen([*LADDER, "model", "serve", "--port", "0"], stdout=subprocess.PIPE) as p:
        try:
            next(line for line in p.stdout if line.startswith(b"OPENAI_BASE_URL"))
            yield started()
        finally:
            p.terminate()


def ollama() -> None:
    with own_ollama() as peer:
        peer.import_gguf(MODEL.gguf, MODEL.template, MODEL.name, lambda *_: None)
        server = started()
        clients = {
            "built-in": OpenAI(base_url=f"{server.url}/v1", api_key=server.token),
            f"Ollama {peer.version()}": OpenAI(base_url=f"{peer.host}/v1", api_key="none"),
        }
        # Each round opens differently, so that no cache helps. The first only loads the model.
        rounds = [
            {name: speeds(c, f"{n}. {PROSE}", 128) for name, c in clients.items()} for n in range(6)
        ][1:]
    for name in clients:
        _, read, written = zip(*(turn[name] for turn in rounds), strict=True)
        spread = f"{min(written):.1f} to {max(written):.1f}"
        print(f"{name}: reads {median(read):.1f}, writes {median(written):.1f} ({spread}) a second")


def lesson() -> None:
    script = find_lesson("06c").load()
    with tempfile.TemporaryDirectory() as folder:  # The bare script sends the lesson's own request.
        model = open_model("06c", "", "live")
        model.recording = Recording(Path(folder) / "request.jsonl")
        run_lesson(script["answer"], Run(model), script["QUESTIONS"][0])
    (exchange,) = model.recording.exchanges.values()
    server = str(COURSE / "demos" / "06c_mcp_llm_server.py")
    bare = [sys.executable, "-c", BARE, server, json.dumps(exchange.request)]
    rounds = [(timed(bare, client_settings(started())), timed(LESSON)) for _ in range(11)]
    if not all("outage" in printed for turn in rounds for _, printed in turn):
        raise SystemExit("A run failed.")
    theirs, ours = (median(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
    print(f"bare {theirs:.2f} s, 06c {ours:.2f} s, ratio {ours / theirs:.2f}")


def room() -> None:
    with room_server() as server, peak_memory(server.pid) as peak, ThreadPoolExecutor(10) as pool:
        env = client_settings(server)
        for label in ("just started", "asked again"):
            runs = list(pool.map(lambda question: timed([*LESSON, question], env), ROOM))
            seconds = sorted(taken for taken, _ in runs)
            answers = (json.loads(printed)["answer"] for _, printed in runs)
            right = sum(map(str.__contains__, answers, ROOM.values()))
            print(
                f"{label}: {right} of 10 right; first {seconds[0]:.0f} s, "
                f"median {median(seconds):.0f} s, last {seconds[-1]:.0f} s; {peak()}"
            )


def memory() -> None:
    def fill(label: str, server: control.Server) -> None:
        """A prompt as long as can be saved, and then others, which make the engine save it."""
        client = OpenAI(base_url=f"{server.url}/v1", api_key=server.token, timeout=3600)
        with peak_memory(server.pid) as peak:
            tokens, read, written = speeds(client, (PROSE * 50)[:29_000], 32)
            for number in range(2):
                speeds(client, f"{number}. {PROSE}", 32)
        print(f"{label}: {peak()}; {tokens} tokens read at {read:.1f}, then {written:.1f} written")

    control.stop(MODEL.folder)
    fill("one slot", started())
    with room_server() as server:
        fill("four slots", server)


def convert() -> None:
    with tempfile.TemporaryDirectory() as folder:
        places = {"LADDER_MODELS": folder, "LADDER_ENV_FILE": f"{folder}/.env"}
        command = [*LADDER, "setup", "--engine", "builtin", "--yes"]
        began, converting = time.perf_counter(), 0.0
        process = subprocess.Popen(command, env=os.environ | places, stderr=subprocess.PIPE)
        with process, peak_memory(process.pid) as peak:
            for line in process.stderr:
                if line.startswith(b"converting"):
                    converting = converting or time.perf_counter()
                    report = f"{time.perf_counter() - converting:.0f} s, {peak()}"
        if process.returncode or not converting:
            raise SystemExit("Set-up failed, or found a GGUF file and had nothing to convert.")
    print(f"converting: {report}; in all: {time.perf_counter() - began:.0f} s, {peak()}")


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (ollama, lesson, room, memory, convert)}
    if not sys.argv[1:] or set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(__doc__)
    for wanted in sys.argv[1:]:
        PARTS[wanted]()
