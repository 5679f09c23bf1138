"""The package, installed outside the checkout. These tests download its dependencies."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, need

pytestmark = pytest.mark.cold
SKIPPED = shutil.ignore_patterns(".git", ".venv", ".env", "node_modules", "__pycache__", ".*_cache")


def find_python(version):
    versions = Path.home() / ".pyenv" / "versions"
    found = [*versions.glob(f"{version}.*/bin/python"), shutil.which(f"python{version}")]
    usable = (
        p for p in found if p and not subprocess.run([p, "-V"], capture_output=True).returncode
    )
    return next(usable, None)


def run(*words, cwd=None):
    done = subprocess.run(words, cwd=cwd, capture_output=True, encoding="utf-8", timeout=1200)
    return done.returncode, done.stdout + done.stderr


def as_on_colab(url):
    """A notebook's first cell, where Colab seems to be loaded and the user types this URL."""
    cells = json.loads((ROOT / "notebooks/06c_mcp_llm_client.ipynb").read_bytes())["cells"]
    first = next(cell for cell in cells if cell["cell_type"] == "code")
    pretence = f"import sys; sys.modules['google.colab'] = sys; input = lambda _: {url!r}\n"
    return pretence + "".join(first["source"])


def fingerprint(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


@pytest.mark.skipif(
    not os.environ.get("LADDER_TEST_EVERYTHING"), reason="needs the network; .ci/run runs it"
)
@pytest.mark.parametrize("version", ["3.11", "3.13"])
@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy(route, version, tmp_path):
    need(python := find_python(version), f"needs Python {version}")
    source, venv, empty = tmp_path / "source", tmp_path / "venv", tmp_path / "empty"
    shutil.copytree(ROOT, source, ignore=SKIPPED)
    if route == "wheel":
        assert run(sys.executable, "-m", "pip", "wheel", "--no-deps", source, cwd=tmp_path)[0] == 0
        (target,) = tmp_path.glob("*.whl")
    else:
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        for words in (["init"], ["add", "."], [*who, "commit", "-m", "test"]):
            assert run("git", *words, cwd=source)[0] == 0
        target = source.as_uri()
    assert run(python, "-m", "venv", venv)[0] == 0
    if route == "wheel":
        status, printed = run(venv / "bin/python", "-m", "pip", "install", target)
    else:
        status, printed = run(venv / "bin/python", "-c", as_on_colab(target), cwd=tmp_path)
        assert "Replay: smollm3-3b" in printed
    assert status == 0, printed
    shutil.rmtree(source)
    (package,) = venv.glob("lib/*/site-packages/ladder")
    before = fingerprint(package)

    def ladder(*words, cwd=empty):
        return run(venv / "bin/ladder", *words, cwd=cwd)

    empty.mkdir()
    assert "Supplier A has an outage" in ladder("run", "06c")[1] and not any(empty.iterdir())
    assert "420" in ladder("run", "10")[1] and (empty / "ladder_output/slide.pptx").exists()
    assert ladder("run", "06c", "--trace", "run.html")[0] == 0
    assert "customElements" in (empty / "run.html").read_text("utf-8")
    assert (package / "authoring/site/theme/static/search.js").exists()
    assert "By vector     [taipei" in ladder("run", "05b")[1]
    assert ladder("export", "06c", "out")[0] == 0
    assert ladder("doctor")[0] == 0
    status, printed = ladder("site")
    assert status == 2 and 'pip install "agent-ladder[site] @ ' in printed

    assert ladder("init", "mine")[0] == 0
    server = empty / "mine/demos/06c_mcp_llm_server.py"
    server.write_text(server.read_text().replace("an outage", "a party"))
    assert "Wrote 0 files" in ladder("init", "mine")[1]
    assert "a party" in ladder("run", "06c", cwd=empty / "mine")[1]
    assert json.loads(ladder("check", "--json", cwd=empty / "mine")[1])["total"] == 15

    assert ladder("new", "final")[0] == 0
    for folder in (empty / "final", empty / "mine/projects/kitchen"):
        assert (folder / ".env.example").exists() and (folder / ".gitignore").exists()
    assert "blue flowerpot" in run(venv / "bin/python", "agent.py", cwd=empty / "final")[1]
    assert "has no pytest" in ladder("check", "--project", "final")[1]
    assert fingerprint(package) == before


@pytest.mark.skipif(
    not os.environ.get("LADDER_TEST_EVERYTHING"), reason="needs the network; .ci/run runs it"
)
def test_a_new_project_needs_only_its_own_requirements(tmp_path):
    project, ladder = tmp_path / "final", [sys.executable, "-m", "ladder"]
    python = project / ".venv/bin/python"
    assert run(*ladder, "new", project)[0] == 0
    assert run(sys.executable, "-m", "venv", project / ".venv")[0] == 0
    for words in (["pip", "install", "--no-compile", "-r", "requirements.txt"], ["pytest"]):
        status, printed = run(python, "-B", "-m", *words, cwd=project)
        assert status == 0, printed
    before = fingerprint(project)
    assert "7 passed, 0 failed" in run(*ladder, "check", "--project", project, "--yes")[1]
    assert fingerprint(project) == before
    assert "blue flowerpot" in run(python, "agent.py", cwd=project)[1]
