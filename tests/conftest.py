import os
import socket

import pytest
import tiny
from hypothesis import settings
from support import KEY, ROOT, ScriptedModel

from ladder.engine import control
from ladder.engine.convert import convert
from ladder.model.recordings import LESSON_MODEL

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, tmp_path_factory, dead_url):
    """No key, no `.env`, no download, no Ollama, no local model, and an empty working folder."""
    for name in os.environ:
        if name.startswith(("OPENAI_", "OLLAMA_", "LADDER_")) and "_TEST_" not in name:
            monkeypatch.delenv(name)
    monkeypatch.setenv("LADDER_ENV_FILE", os.devnull)
    monkeypatch.setenv("LADDER_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("LADDER_DATA", str(tmp_path_factory.mktemp("data")))
    monkeypatch.setenv("OPENAI_MODEL", LESSON_MODEL)  # Not a learner's own recordings.
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.setenv("OLLAMA_HOST", dead_url)
    monkeypatch.setenv("LADDER_MODELS", str(models := tmp_path_factory.mktemp("models")))
    monkeypatch.chdir(tmp_path)
    yield
    for state in models.rglob("server.json"):
        control.stop(state.parent)


@pytest.fixture
def env(tmp_path, monkeypatch):
    """The `.env` that counts."""
    monkeypatch.setenv("LADDER_ENV_FILE", str(tmp_path / ".env"))
    monkeypatch.delenv("OPENAI_MODEL")
    return tmp_path / ".env"


@pytest.fixture(scope="session")
def tiny_gguf(tmp_path_factory):
    folder = tiny.write(tmp_path_factory.mktemp("tiny") / "model")
    convert(folder, folder / "tiny.gguf", lambda *_: None)
    return folder / "tiny.gguf"


@pytest.fixture
def model(monkeypatch):
    """Go live, against a scripted model of this test's own."""
    server = ScriptedModel()
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_MODEL", "scripted")
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture
def dead_url():
    """A loopback port that this test holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture(scope="module")
def math_tools(tmp_path_factory):
    """Lesson 10's server, over a real pipe."""
    from ladder.finished.servers.connection import python_server
    from ladder.finished.servers.toolbox import open_tools

    out = tmp_path_factory.mktemp("out")
    with open_tools([python_server(ROOT / "demos/10_math_server.py", "--out", str(out))]) as tools:
        yield tools


def pytest_addoption(parser):
    parser.addoption("--skipped", action="store_true", help="only what the last run skipped")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--skipped"):
        skipped = config.cache.get("ladder/skipped", [])
        items[:] = [item for item in items if item.nodeid in skipped]


def pytest_terminal_summary(terminalreporter, config):
    if not hasattr(config, "workerinput") and hasattr(config, "cache"):
        skipped = terminalreporter.stats.get("skipped", [])
        config.cache.set("ladder/skipped", [report.nodeid for report in skipped])
