"""The service's queues, on a model that does not reply until it is let go."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from ladder.helpers.agent_database import Database
from service_support import assemble
from starlette.testclient import TestClient
from support import wait_for

from ladder.errors import GaveUp
from ladder.finished.service.planner import Planner
from ladder.finished.service.queues import (
    MOST_FOR_ALL_AGENTS,
    MOST_FOR_ONE_AGENT,
    MOST_FOR_THE_MODEL,
)
from ladder.finished.service.web import make_app

TASK = "add tape to my todo list"


@pytest.fixture
def released():
    return threading.Event()


@pytest.fixture
def post(released, tmp_path):
    def stuck(task):
        assert task != TASK or released.wait(120)
        raise GaveUp("The rules plan it.")

    with closing(Database(tmp_path)) as database:
        app = make_app(assemble(database, Planner(stuck)), [database], "127.0.0.1", "")
        with TestClient(app, "http://127.0.0.1") as client:
            yield lambda route, **body: client.request("POST" if body else "GET", route, json=body)


@contextmanager
def crowd(post, released, agents, refused):
    """A task for each of `agents`. Inside, the model is stuck and `refused` of them have a 429."""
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


def test_one_agents_queue_holds_up_no_other(post, released):
    with crowd(post, released, ["a"] * 45, refused=45 - 1 - MOST_FOR_ONE_AGENT):
        other = post("/agent/process", agent_id="idle", task="add glue to my todo list")
        assert other.json()["status"] == "completed"


def test_the_queues_of_all_agents_have_an_end(post, released):
    with crowd(post, released, ["a", "b", "c"] * 25, refused=75 - 3 - MOST_FOR_ALL_AGENTS):
        pass


def test_the_models_queue_has_an_end(post, released):
    with crowd(post, released, [f"a{n}" for n in range(MOST_FOR_THE_MODEL + 5)], refused=5):
        pass
