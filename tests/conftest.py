import compileall
import gc
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest
import tiny
import warm
from hypothesis import settings
from support import KEY, ROOT, ScriptedModel, need

from ladder.model import guiding
from ladder.model.engine import control
from ladder.model.engine.convert import convert
from ladder.model.recordings import LESSON_MODEL

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=200)
settings.load_profile("quick")

CERTIFICATES = os.environ.get("SSL_CERT_FILE")
# What `--quick` runs: each lesson's recorded runs, the course's shape, and some of each folder.
QUICK = (
    "tests/lessons/test_lessons.py::test_a_recorded_run",
    "tests/lessons/test_lessons.py::test_the_main_job",
    "tests/authoring/test_course.py::test_a_lesson_is_whole",
    "tests/authoring/test_course.py::test_imports_point",
    "tests/course/test_secrets.py",
    "tests/display/test_player.py",
    "tests/finished/agent/",
    "tests/finished/search/test_matching.py",
    "tests/finished/servers/test_agent_config.py",
    "tests/finished/service/test_service.py",
    "tests/grading/test_class.py",
    "tests/grading/test_exercises.py::test_solutions_pass",
    "tests/model/test_settings.py",
)


def isolate(monkeypatch, folder, dead_url):
    """No key, no `.env`, no download, no Ollama and no local model."""
    for name in os.environ:
        if name.startswith(("OPENAI_", "OLLAMA_", "LADDER_")) and "_TEST_" not in name:
            monkeypatch.delenv(name)
    for name in ("cache", "data", "models"):
        (folder / name).mkdir()
        monkeypatch.setenv(f"LADDER_{name.upper()}", str(folder / name))
    monkeypatch.setenv("LADDER_ENV_FILE", os.devnull)
    monkeypatch.setenv("OPENAI_MODEL", LESSON_MODEL)  # Not a learner's own recordings.
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("PYTHONUTF8", "1")
    monkeypatch.setenv("OLLAMA_HOST", dead_url)


@pytest.fixture(scope="session", autouse=True)
def session_folder(tmp_path_factory):
    """A fixture that several tests share is isolated as they are."""
    folder = tmp_path_factory.mktemp("session")
    with pytest.MonkeyPatch.context() as monkeypatch, held_port() as url:
        isolate(monkeypatch, folder, url)
        yield folder


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path, session_folder, dead_url):
    """Each test has its own cache, data and models, and an empty working folder."""
    folder = Path(tempfile.mkdtemp(dir=session_folder))
    isolate(monkeypatch, folder, dead_url)
    monkeypatch.chdir(tmp_path)
    guiding.ANSWERED.clear()
    yield
    for state in (folder / "models").rglob("server.json"):
        control.stop(state.parent)


@pytest.fixture(scope="session", autouse=True)
def warm_starts(request, session_folder):
    for folder in ("src", "demos/helpers"):  # Even where Python is told to keep no bytecode.
        compileall.compile_dir(ROOT / folder, quiet=2)
    if request.config.getoption("--cold") or sys.platform != "linux":
        yield
        return
    with warm.nursery() as address, warm.redirected(address), pytest.MonkeyPatch.context() as patch:
        patch.delenv("SSL_CERT_FILE", raising=False)  # Each `OpenAI()` would read it all.
        yield


@pytest.fixture(autouse=True)
def cold_starts(request, monkeypatch):
    if request.node.get_closest_marker("cold"):
        monkeypatch.setattr(subprocess.Popen, "__init__", warm.COLD_START)
        if CERTIFICATES and any(map(request.node.get_closest_marker, ["network", "real_model"])):
            monkeypatch.setenv("SSL_CERT_FILE", CERTIFICATES)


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


@pytest.fixture(scope="module")
def chromium():
    """Playwright holds this thread's event loop, so no test of the same file can run another."""
    names = (os.environ.get("CHROMIUM", ""), "chromium", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    need(program and find_spec("playwright"), "needs Chromium, and: pip install playwright")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=flags)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """A tab of headless Chromium with no network. A failed request or script fails the test."""
    context = chromium.new_context(offline=True)
    page = context.new_page()
    page.set_default_timeout(120_000)
    problems = []
    page.on("requestfailed", lambda request: problems.append(request.url))
    page.on("pageerror", lambda error: problems.append(error))
    yield page
    context.close()
    assert problems == []


@contextmanager
def held_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def dead_url():
    """A loopback port that this test holds, and on which nothing listens."""
    with held_port() as url:
        yield url


@pytest.fixture(scope="module")
def math_tools(tmp_path_factory):
    """Lesson 10's server, over a real pipe."""
    from ladder.finished.servers.addresses import python_server
    from ladder.finished.servers.toolbox import open_tools

    out = tmp_path_factory.mktemp("out")
    with open_tools([python_server(ROOT / "demos/10_math_server.py", "--out", str(out))]) as tools:
        yield tools


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """A worker often waits for a server to start or stop, so a small machine gets two more."""
    cores = os.cpu_count() or 1
    return cores + 2 if cores <= 4 and "PYTEST_XDIST_AUTO_NUM_WORKERS" not in os.environ else None


def pytest_addoption(parser):
    parser.addoption("--skipped", action="store_true", help="only what the last run skipped")
    parser.addoption("--quick", action="store_true", help="only a subset that takes little time")
    parser.addoption("--cold", action="store_true", help="start every Python program afresh")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported here stays to the end, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(config, items):
    if config.getoption("--quick"):
        if gone := [name for name in QUICK if not (ROOT / name.partition("::")[0]).exists()]:
            raise pytest.UsageError(f"Update QUICK in conftest.py: there is no {gone[0]}.")
        warm_ones = (item for item in items if not item.get_closest_marker("cold"))
        items[:] = [item for item in warm_ones if item.nodeid.startswith(QUICK)]
    if config.getoption("--skipped"):
        skipped = config.cache.get("ladder/skipped", [])
        items[:] = [item for item in items if item.nodeid in skipped]


def pytest_terminal_summary(terminalreporter, config):
    if not hasattr(config, "workerinput") and hasattr(config, "cache"):
        skipped = terminalreporter.stats.get("skipped", [])
        config.cache.set("ladder/skipped", [report.nodeid for report in skipped])
