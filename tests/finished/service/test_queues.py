"""`ladder serve` on a model that does not reply until it is let go."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
from service_support import plan, step
from support import serving, wait_for

from ladder.finished.service.queues import (
    MOST_FOR_ALL_AGENTS,
    MOST_FOR_ONE_AGENT,
    MOST_FOR_THE_MODEL,
)

TASK = "Add tape"


@pytest.fixture
def post(model, tmp_path):
    with (
        serving("-m", "ladder", "serve", "--port", 0, "--data", tmp_path) as server,
        httpx2.Client(
            base_url=server.url, timeout=120, trust_env=False, limits=httpx2.Limits()
        ) as client,
    ):
        yield lambda route, **body: client.request("POST" if body else "GET", route, json=body)


@contextmanager
def crowd(post, model, agents, refused):
    """A task for each of `agents`. Inside, the model is stuck and `refused` of them have a 429."""
    released = threading.Event()
    model.says(lambda _: released.wait(120) and plan(step(TASK, "todo_add", text="tape")))
    for agent in {*agents, "idle"}:
        post("/agent/initialize", agent_id=agent)
    with ThreadPoolExecutor(len(agents)) as pool:
        try:
            sent = [pool.submit(post, "/agent/process", agent_id=a, task=TASK) for a in agents]
            wait_for(lambda: sum(each.done() for each in sent) >= refused)
            assert post("/health").status_code == 200
            assert post("/agent/memory", agent_id="idle").status_code == 200
            yield
        finally:
            released.set()
    replies = sorted((each.result() for each in sent), key=lambda reply: -reply.status_code)
    assert all(r.status_code == 429 and r.headers["Retry-After"] for r in replies[:refused])
    assert all(r.json()["status"] == "completed" for r in replies[refused:])


def test_one_agents_queue_holds_up_no_other(post, model):
    with crowd(post, model, ["a"] * 45, refused=45 - 1 - MOST_FOR_ONE_AGENT):
        wait_for(lambda: model.requests)
        model.replies = [plan(step("Add glue", "todo_add", text="glue"))]
        other = post("/agent/process", agent_id="idle", task="Add glue")
        assert other.json()["status"] == "completed"
        model.replies = [plan(step(TASK, "todo_add", text="tape"))]


def test_the_queues_of_all_agents_have_an_end(post, model):
    with crowd(post, model, ["a", "b", "c"] * 25, refused=75 - 3 - MOST_FOR_ALL_AGENTS):
        pass


def test_so_has_the_models(post, model):
    with crowd(post, model, [f"a{n}" for n in range(MOST_FOR_THE_MODEL + 5)], refused=5):
        pass
