"""`ladder serve` as real processes on loopback."""

import asyncio
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx2
import pytest
from support import ROOT, call, ladder, need, result, serving, wait_for

from ladder.cli.main import dispatch
from ladder.errors import LadderError, UsageError
from ladder.finished.service.planner import Planner
from ladder.finished.service.web import make_app

HTTP = httpx2.Client(timeout=60, trust_env=False, limits=httpx2.Limits(max_keepalive_connections=0))


def serve(*arguments, port=0, env=None):
    return serving("-m", "ladder", "serve", *arguments, "--rules", "--port", port, env=env)


def post(server, route, headers=None, **body):
    return HTTP.post(f"{server.url}/agent/{route}", json=body, headers=headers)


def todos(server, agent, headers=None):
    reply = post(server, "process", headers, agent_id=agent, task="list my todos").json()
    return [todo["text"] for todo in reply["results"][0]["result"]]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serve("--data", tmp_path_factory.mktemp("data"), env={"LADDER_TOKEN": ""}) as server:
        yield server


def test_the_routes(server):
    assert HTTP.get(f"{server.url}/health").json()["status"] == "ok"
    assert len(HTTP.get(f"{server.url}/openapi.json").json()["paths"]) == 5
    made = post(server, "initialize", agent_name="Desk").json()
    assert made.keys() == {"agent_id", "agent_name", "status", "initialization_time"}
    agent = made["agent_id"]
    task = "calculate 17 * 23, decide what to do and add it to my todo list"
    reply = post(server, "process", agent_id=agent, task=task).json()
    assert reply.keys() >= {"agent_id", "task", "status", "plan", "results", "timestamp"}
    assert (reply["status"], reply["results"][0]["result"]) == ("paused", 391)
    for _ in range(2):
        body = {"agent_id": agent, "plan": reply["plan"], "step_number": 2, "reasoning": "Order"}
        went_on = post(server, "continue", **body).json()
        assert (went_on["status"], went_on["next_step"]) == ("completed", None)
    assert todos(server, agent) == ["Order"]
    assert post(server, "initialize", agent_id=agent).json() == made
    assert post(server, "memory", agent_id=agent).json()["memory"]["long_term"]


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("process", '{"agent_id": "a"}', 422, "task"),
        ("process", '{"agent_id": 5, "task": "x"}', 422, "agent_id"),
        ("process", '{"agent_id": "a", "task": NaN}', 422, "task"),
        ("process", '{"agent_id": "a", "task": "\\ud800"}', 422, "task"),
        ("process", '{"agent_id": "nobody", "task": "x"}', 404, "nobody"),
        ("memory", '{"agent_id": "nobody"}', 404, "nobody"),
        ("memory", "{", 422, "JSON"),
        ("initialize", '{"agentid": "a"}', 422, "agentid"),
        (
            "continue",
            '{"agent_id": "a", "plan": [{"tool": "x"}], "step_number": 0}',
            422,
            "no tool",
        ),
        ("continue", '{"agent_id": "a", "plan": [], "step_number": "1"}', 422, "step_number"),
        pytest.param("process", " " * 70_000, 413, "too large", id="large"),
    ],
)
def test_bad_requests_name_their_cause(server, route, body, status, cause):
    post(server, "initialize", agent_id="a")
    kind = {"Content-Type": "application/json"}
    reply = HTTP.post(f"{server.url}/agent/{route}", content=iter([body.encode()]), headers=kind)
    assert reply.status_code == status and cause in reply.json()["detail"]


@pytest.mark.parametrize("path", ["/agent/initialize", "/mcp"])
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://localhost.evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "evil.example"}, 421),
    ],
)
def test_foreign_headers_are_refused(server, path, headers, status):
    assert HTTP.post(server.url + path, json={}, headers=headers).status_code == status


def test_any_other_address_needs_a_token():
    with pytest.raises(UsageError, match="LADDER_TOKEN"):
        dispatch("serve", "--host", "0.0.0.0", "--data", "d")

    async def status(path, token):  # In process: nothing listens on that address.
        transport = httpx2.ASGITransport(make_app(Planner(), [], "0.0.0.0", "secret"))
        async with httpx2.AsyncClient(transport=transport, base_url="http://planner") as client:
            return (
                await client.get(path, headers={"Authorization": f"Bearer {token}"})
            ).status_code

    cases = [("/docs", "wrong"), ("/mcp", "x"), ("/docs", "secret"), ("/health", "x")]
    assert [asyncio.run(status(*case)) for case in cases] == [401, 401, 200, 200]


def test_with_no_fastapi_it_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    monkeypatch.delitem(sys.modules, "ladder.finished.service.web")
    monkeypatch.delitem(sys.modules, "ladder.cli.serve", raising=False)
    with pytest.raises(UsageError, match=r"pip install .*\[service\]"):
        dispatch("serve")


def test_a_damaged_file_is_one_message(tmp_path):
    (tmp_path / "agent.db").write_text("not a database" * 99)
    with pytest.raises(LadderError, match="damaged.*left untouched"):
        dispatch("serve", "--port", "0", "--data", str(tmp_path))


def test_twenty_agents_at_once(server):
    def work(job):
        agent = f"crowd{job % 20}"
        post(server, "initialize", agent_id=agent)
        post(server, "process", agent_id=agent, task=f"add {agent}-{job} to my todo list")

    with ThreadPoolExecutor(30) as pool:
        list(pool.map(work, range(100)))
    for n in range(20):
        assert sorted(todos(server, f"crowd{n}")) == sorted(
            f"crowd{n}-{j}" for j in range(n, 100, 20)
        )
    assert "crowd1" not in json.dumps(post(server, "memory", agent_id="crowd2").json())


def test_what_was_acknowledged_survives_kill(tmp_path):
    acknowledged = []

    def write(server):
        with suppress(httpx2.HTTPError):
            for n in range(5000):
                task = f"add {n}a to my todo list and add {n}b to my todo list"
                post(server, "process", agent_id="a", task=task).raise_for_status()
                acknowledged.extend([f"{n}a", f"{n}b"])

    with serve("--data", tmp_path) as first, ThreadPoolExecutor(1) as pool:
        post(first, "initialize", agent_id="a")
        pool.submit(write, first)
        wait_for(lambda: len(acknowledged) > 30)
        first.kill()
    with serve("--data", tmp_path) as second:
        found, cut = todos(second, "a"), len(acknowledged) // 2
    assert found in (acknowledged, [*acknowledged, f"{cut}a", f"{cut}b"])


def test_ladder_agent_drives_it_over_mcp(server, model):
    model.says(
        call("initialize", agent_id="host"),
        call("process_task", agent_id="host", task="decide and add it to my todo list"),
        call("process_task", agent_id="nobody", task="list my todos"),
        call(
            "continue_execution",
            agent_id="host",
            step_number=0,
            plan=[json.loads(call("todo_add", text="x"))],
        ),
        call("get_memory", agent_id="host"),
        '{"answer": "done"}',
    )
    flags = ["--server", f"{server.url}/mcp", "--protocol", "json", "--json", "--yes"]
    done = ladder("agent", "Go.", *flags)
    started, _, unknown, continued, remembered = result(done)["calls"]
    assert started["result"]["status"] == "initialized" and "Unknown agent" in unknown["error"]
    assert continued["result"]["status"] == "completed" and todos(server, "host") == ["x"]
    assert remembered["result"]["memory"]["short_term"]


def test_five_processes(tmp_path):
    env, bearer = {"LADDER_TOKEN": "secret"}, {"Authorization": "Bearer secret"}
    with ExitStack() as stack:
        parts = {}
        for name in ("memory", "tools", "planner", "executor", "agent"):
            parts[name] = stack.enter_context(serve(name, "--data", tmp_path, env=env))
            env[f"LADDER_{name.upper()}_URL"] = parts[name].url
        agent = parts["agent"]
        assert post(agent, "initialize", agent_id="a").status_code == 401
        post(agent, "initialize", bearer, agent_id="a")
        assert post(agent, "memory", bearer, agent_id="b").status_code == 404
        task = "calculate 17 * 23 and add the result to my todo list"
        assert (
            post(agent, "process", bearer, agent_id="a", task=task).json()["status"] == "completed"
        )

        def stop(name):
            parts[name].kill()
            parts[name].wait()
            reply = post(agent, "process", bearer, agent_id="a", task="add later to my todo list")
            assert reply.status_code == 503 and f"The {name} part" in reply.json()["detail"]

        stop("tools")
        assert "The tools part" in HTTP.get(f"{agent.url}/health").json()["detail"]
        port = parts["tools"].url.rpartition(":")[2]
        stack.enter_context(serve("tools", "--data", tmp_path, port=port, env=env))
        assert todos(agent, "a", bearer) == ["391", "later"]  # The interrupted plan was resumed.
        stop("planner")
        stop("memory")


def test_the_compose_file_is_valid():
    programs = [["docker", "compose"], ["docker-compose"]]
    usable = [
        words
        for words in programs
        if shutil.which(words[0])
        and not subprocess.run([*words, "version"], capture_output=True).returncode
    ]
    need(usable, "needs Docker Compose")
    printed = subprocess.check_output([*usable[0], "config", "--format", "json"], cwd=ROOT)
    services = json.loads(printed)["services"]
    assert sorted(services) == ["agent", "executor", "memory", "planner", "tools"]
    assert all(item["healthcheck"] and item["command"] == [name] for name, item in services.items())
