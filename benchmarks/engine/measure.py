"""The built-in engine's speed and memory. First run: ladder setup --runtime openvino

    python benchmarks/engine/measure.py PART...

    peers     both runtimes, beside `llama-server` and `ollama` from PATH, on one GGUF file
    busy      writing while other programs keep no core, one and two busy
    copying   the lessons' recorded requests whose reply is a tool call or quotes its prompt
    lesson    06f's default question: on a stopped server, again, and after the idle stop
    loaded    the same question's first run, with the loading timed apart
    restart   the first reply to a long prompt, on a stopped server: unread, and then read before
    room      eight learners start 06f at the same moment, on `ladder model serve`
    memory    with a prompt that nearly fills the context

What is compared takes turns, so that all meet the same machine, and medians are reported.
"""

import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from servers import (
    MODEL,
    NO_DRAFTS,
    Served,
    built_in,
    busy_cores,
    fresh_copy,
    native,
    ollama,
    settings_for,
)

from ladder.model.engine import control
from ladder.model.recordings import LESSON_MODEL, Recording
from ladder.model.shapes import words_of
from ladder.paths import COURSE

RUNTIMES = ("openvino", "llama.cpp")
LESSON = [sys.executable, str(COURSE / "demos" / "06f_mcp_agent_loop.py"), "--json"]
PROSE = "".join(path.read_text("utf-8") for path in sorted(COURSE.glob("rag_docs/*")))
TASKS = [  # They leave nothing to copy, from the prompt or from each other.
    "Forget all that. Write a long story about a lighthouse.",
    "Forget all that. Explain at length how vaccines work.",
    "Forget all that. Give a detailed recipe for a bean stew.",
    "Forget all that. Tell the history of the bicycle.",
    "Forget all that. Argue for and against a four-day week.",
    "Forget all that. Describe the rules of chess.",
    "Forget all that. Write a letter that thanks a teacher.",
    "Forget all that. Say why the sky is blue, in depth.",
    "Forget all that. Plan a week of walking in the Alps.",
]
COPIERS = ("06c_mcp_llm_client", "06f_mcp_agent_loop", "04b_prompt_review", "05b_rag_vectors")
ROUNDS = 3


def speeds(server: Served, text: str, tokens: int, turn: int = 0) -> tuple[float, float]:
    """Tokens a second, as the client sees them, read and then written."""
    began, arrivals = time.perf_counter(), []
    for chunk in server.client.chat.completions.create(
        model=MODEL.name,
        messages=[{"role": "system", "content": text}, {"role": "user", "content": TASKS[turn]}],
        temperature=0,
        max_tokens=tokens,
        stream=True,
        stream_options={"include_usage": True},
    ):
        if chunk.choices and chunk.choices[0].delta.content:
            arrivals.append(time.perf_counter())
    read, written = chunk.usage.prompt_tokens, chunk.usage.completion_tokens
    return read / (arrivals[0] - began), (written - 1) / (arrivals[-1] - arrivals[0])


def unread(characters: int) -> str:
    return f"{secrets.token_hex(4)}. {(PROSE * 50)[:characters]}"


def spread(values: list[float]) -> str:
    return f"{median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def timed(command: list[str], env: dict[str, str]) -> tuple[float, dict[str, Any]]:
    began = time.perf_counter()
    done = subprocess.run(command, env=env, capture_output=True, stdin=subprocess.DEVNULL)
    return time.perf_counter() - began, json.loads(done.stdout)


def peers() -> None:
    with ExitStack() as stack:
        starting = {r: built_in(r) for r in RUNTIMES} | {"native": native(), "Ollama": ollama()}
        servers = {name: stack.enter_context(server) for name, server in starting.items()}
        for server in servers.values():
            speeds(server, unread(10), 4, -1)  # Ollama loads the model only now.
        rounds = [[speeds(s, unread(1200), 64, n) for s in servers.values()] for n in range(ROUNDS)]
    for name, turns in zip(servers, zip(*rounds, strict=True), strict=True):
        read, written = zip(*turns, strict=True)
        print(f"{name}: reads {spread(read)}, writes {spread(written)}")


def busy() -> None:
    for runtime in RUNTIMES:
        written: dict[int, list[float]] = {0: [], 1: [], 2: []}
        with built_in(runtime) as server:
            for turn, count in enumerate([*written] * ROUNDS):
                with busy_cores(count):
                    written[count].append(speeds(server, "Be vivid.", 32, turn)[1])
        for count, rates in written.items():
            share = median(rates) / median(written[0])
            print(f"{runtime}, {count} busy: writes {spread(rates)}, {share:.0%} of idle")


def copying() -> None:
    """A request is read first. It is then timed whole, less its time when cut off at one token."""
    requests = [r for name in COPIERS for r in [*Recording.of(LESSON_MODEL, name).requests()][:4]]
    starting = {r: built_in(r) for r in RUNTIMES} | {
        "undrafted": built_in("openvino", 1, NO_DRAFTS)
    }
    seconds, tokens = dict.fromkeys(starting, 0.0), dict.fromkeys(starting, 0)
    texts: dict[str, list[str]] = {name: [] for name in starting}
    with ExitStack() as stack:
        servers = {name: stack.enter_context(server) for name, server in starting.items()}
        for request in requests:
            for name, server in servers.items():
                ask = server.client.chat.completions.create
                ask(**request | {"max_tokens": 1})
                began, _ = time.perf_counter(), ask(**request | {"max_tokens": 1})
                middle, reply = time.perf_counter(), ask(**request)
                seconds[name] += time.perf_counter() - middle - (middle - began)
                tokens[name] += reply.usage.completion_tokens - 1
                texts[name].append(words_of(reply.to_dict()))
    for name in starting:
        same = sum(map(str.__eq__, texts[name], texts["openvino"]))
        rate = tokens[name] / seconds[name]
        print(f"{name}: writes {rate:.1f}; {same} of {len(requests)} replies are as openvino's")


def run_06f(env: dict[str, str]) -> float:
    seconds, report = timed(LESSON, env)
    if "Hsinchu" not in report["answer"]:
        raise SystemExit(f"A run failed: {report}")
    return seconds


def lesson() -> None:
    taken: dict[str, list[float]] = {}
    for runtime in RUNTIMES * ROUNDS:
        with fresh_copy(runtime) as model:
            env = settings_for(model) | {"LADDER_IDLE": "5"}
            times = {"from nothing": run_06f(env), "again": run_06f(env)}
            control.running(model.folder).ends_within(600)
            times["after the idle stop"] = run_06f(env)
        for case, seconds in times.items():
            taken.setdefault(f"{runtime}, {case}", []).append(seconds)
    for case, seconds in taken.items():
        print(f"{case}: {spread(seconds)} s")


def loaded() -> None:
    for runtime in RUNTIMES * 2:
        with fresh_copy(runtime) as model:
            began = time.perf_counter()
            control.ensure(model, 60, lambda notice: None)
            loading = time.perf_counter() - began
            print(f"{runtime}: loads in {loading:.1f} s; 06f {run_06f(settings_for(model)):.1f} s")


def restart() -> None:
    """The prompt is as long as one of `ladder agent`'s, and the reply as short as a call."""
    messages = [{"role": "system", "content": unread(7000)}, {"role": "user", "content": TASKS[0]}]
    for runtime in RUNTIMES:
        with fresh_copy(runtime) as model:
            for case in ("unread", "read before"):
                began, server = time.perf_counter(), control.ensure(model, 1, lambda notice: None)
                reply = Served(server.url, server.token).client.chat.completions.create(
                    model=MODEL.name, messages=messages, temperature=0, max_tokens=24
                )
                seconds = time.perf_counter() - began
                print(f"{runtime}, {reply.usage.prompt_tokens} tokens, {case}: {seconds:.1f} s")
                server.ends_within(600)


def room() -> None:
    def learner(number: int) -> tuple[float, bool, int]:
        recording = Path(folder) / f"{number}.jsonl"
        ladder = [sys.executable, "-m", "ladder", "exec", "--record", "--recording", str(recording)]
        question = f"Look up order {1001 + number}, and tell me its status."
        seconds, report = timed([*ladder, "--", *LESSON, question], env)
        usage = Recording(recording).rows[0].response["usage"]
        read = usage["prompt_tokens"] - usage["prompt_tokens_details"]["cached_tokens"]
        return seconds, report["status"] == "answered", read

    for runtime in RUNTIMES:
        with built_in(runtime, slots=4) as server, tempfile.TemporaryDirectory() as folder:
            env = os.environ | {
                "OPENAI_BASE_URL": f"{server.url}/v1",
                "OPENAI_API_KEY": server.token,
            }
            with ThreadPoolExecutor(8) as pool:
                seconds, answered, read = zip(*pool.map(learner, range(8)), strict=True)
        print(f"{runtime}: {sum(answered)} of 8 answered, in {spread(seconds)} s")
        print(f"  tokens read of each one's first request: {sorted(read)}")


@contextmanager
def peak_memory(pid: int) -> Iterator[Callable[[], str]]:
    """The resident size, sampled twenty times a second."""
    peak, done, process = [0], threading.Event(), psutil.Process(pid)

    def sample() -> None:
        while not done.wait(0.05):
            peak[0] = max(peak[0], process.memory_info().rss)

    threading.Thread(target=sample).start()
    try:
        yield lambda: f"{peak[0] / 1e9:.2f} GB"
    finally:
        done.set()


def memory() -> None:
    """A second prompt fills the rest of what four slots keep."""
    with built_in(MODEL.runtime, slots=4) as server, peak_memory(server.pid) as peak:
        (read, written), *_ = [speeds(server, unread(n), 32) for n in (33_000, 15_000)]
        print(f"{MODEL.runtime}: {peak()}; reads {read:.1f}, writes {written:.1f}")


if __name__ == "__main__":
    PARTS = {
        part.__name__: part
        for part in (peers, busy, copying, lesson, loaded, restart, room, memory)
    }
    if not sys.argv[1:] or set(sys.argv[1:]) - set(PARTS):
        raise SystemExit(__doc__)
    for wanted in sys.argv[1:]:
        PARTS[wanted]()
