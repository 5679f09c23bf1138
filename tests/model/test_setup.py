"""`ladder setup`, with a Hugging Face and an Ollama of the tests' own."""

import hashlib
import os
import signal
import subprocess
import sys
import threading

import pytest
import tiny
from support import ladder, need_extra, posix_only, python, wait_for

from ladder import extras
from ladder.cli import setup
from ladder.errors import LadderError
from ladder.model.engine import install, store
from ladder.model.settings import read_env_file

WEIGHTS = "model.safetensors"


@pytest.fixture
def hub(monkeypatch, tmp_path, env):
    server = tiny.Hub()
    server.repos["lab/Tiny"] = tiny.files()
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
    for name in ("HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def ollama(model, monkeypatch, env):
    def respond(request):
        if model.paths[-1] == "/api/version":
            return {"version": model.version}
        progress = '{"status":"pulling","total":4,"completed":2}\n{"status":"success"}'
        return "Hi" if model.paths[-1].startswith("/v1") else (200, progress)

    model.version = "0.34.1"
    model.says(respond)
    model.created = lambda: model.requests[model.paths.index("/api/create")]
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    return model


def starts(hub):
    return [start for name, start in hub.fetched if name == WEIGHTS]


def test_nothing_large_is_fetched_without_agreement(hub, env):
    hub.repos["HuggingFaceTB/SmolLM3-3B"], hub.sizes[WEIGHTS] = tiny.files(), 20_000_000
    done = ladder("setup")
    assert done.returncode == 2 and "--yes" in done.stderr and not env.exists()
    assert "Download  20 MB from HuggingFaceTB/SmolLM3-3B (safetensors" in done.stdout
    assert "Disk      31 MB now and 11 MB afterwards" in done.stdout and "Memory " in done.stdout
    assert hub.fetched == [("config.json", 0)]


def test_the_publishers_gguf_is_preferred_where_it_can_be_fetched(hub):
    hub.repos["HuggingFaceTB/SmolLM3-3B"] = tiny.files()
    hub.repos["ggml-org/SmolLM3-3B-GGUF"] = {"a-f16.gguf": b"GGUF", "b-Q4_K_M.gguf": b"GGUF"}
    hub.sizes["b-Q4_K_M.gguf"] = 7_000_000
    assert "7 MB from ggml-org/SmolLM3-3B-GGUF (b-Q4_K_M.gguf)" in ladder("setup").stdout
    hub.gated.add("ggml-org/SmolLM3-3B-GGUF")
    assert "from HuggingFaceTB/SmolLM3-3B (safetensors" in ladder("setup").stdout


def test_too_little_disk_is_refused_at_once(hub):
    hub.sizes[WEIGHTS] = 10**16
    done = ladder("setup", "--from", "lab/Tiny", "--yes")
    assert done.returncode == 1 and "LADDER_MODELS" in done.stderr and starts(hub) == []


def test_too_little_memory_is_refused(tmp_path, monkeypatch):
    (limit := tmp_path / "memory.max").write_text("2000000000\n")
    monkeypatch.setattr(install, "CONTAINER_LIMIT", limit)
    needs = install.Draft(tmp_path).needs(install.Source(tmp_path, 1_900_000_000, False))
    with pytest.raises(LadderError, match="needs 3.7 GB of memory, and this machine has 2.0 GB"):
        needs.check_memory()


def test_an_unknown_architecture_is_refused_before_its_weights(hub):
    hub.repos["lab/Other"] = tiny.files(model_type="mamba")
    done = ladder("setup", "--from", "lab/Other", "--yes")
    assert done.returncode == 2 and "architecture mamba" in done.stderr and starts(hub) == []


def test_an_unknown_tokenizer_is_refused_before_the_weights(hub, ollama):
    hub.repos["lab/Tiny"]["tokenizer.json"] = b"{}"
    assert "tokenizer" in ladder("setup", "--from", "lab/Tiny").stderr and starts(hub) == []


def test_a_wrong_name_and_no_network_are_told_apart(hub, dead_url):
    assert "Check the name" in ladder("setup", "--from", "lab/Typo").stderr
    impatient = "import runpy, time; time.sleep = lambda _: None; runpy.run_module('ladder')"
    done = python("-c", impatient, "setup", env={"HF_ENDPOINT": dead_url})  # Its client retries.
    assert "Check the network" in done.stderr


@posix_only
@pytest.mark.cold
def test_ctrl_c_loses_nothing_and_installs_nothing(hub, ollama, env):
    whole, released = hub.send, threading.Event()
    hub.send = lambda out, data: (out.write(data[:50_000]), released.wait(60))
    process = subprocess.Popen(
        [sys.executable, "-m", "ladder", "setup", "--from", "lab/Tiny"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_for(lambda: any(p.stat().st_size > 20_000 for p in store.home().rglob("*.part")))
    assert "Another `ladder setup`" in ladder("setup", "--from", "lab/Tiny").stderr
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130 and not env.exists() and "/api/create" not in ollama.paths
    released.set()
    assert store.installed_names() == []
    hub.send = whole
    assert ladder("setup", "--from", "lab/Tiny").returncode == 0
    assert starts(hub)[0] == 0 and 20_000 < starts(hub)[1] <= 50_000
    assert not [*store.home().rglob("*.safetensors*"), *store.home().rglob("*.gguf")]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_lost_connection_is_taken_up_again(hub, ollama, ranges):
    hub.ranges = ranges
    hub.send = lambda out, data: out.write(data if starts(hub)[1:] else data[:30_000])
    assert ladder("setup", "--from", "lab/Tiny").returncode == 0
    assert starts(hub) == [0, 30_000 if ranges else 0]


def test_a_download_that_stays_broken_ends(hub, ollama):
    hub.send = lambda out, data: None
    assert "it resumes" in ladder("setup", "--from", "lab/Tiny").stderr and len(starts(hub)) == 3
    hub.send = lambda out, data: out.write(data[::-1])
    assert "arrived damaged" in ladder("setup", "--from", "lab/Tiny").stderr
    assert not [*store.home().rglob("*.safetensors*")]


@pytest.mark.cold
def test_from_a_name_to_a_live_lesson(hub, env):
    need_extra("engine")
    env.write_text("OPENAI_BASE_URL=http://old.invalid/v1\nOPENAI_API_KEY=its\nOTHER=kept\n")
    done = ladder("setup", "--from", "lab/Tiny", "--yes")
    assert done.returncode == 0 and "converting: 100%" in done.stderr
    wanted = {"OTHER": "kept", "LADDER_ENGINE": "builtin", "OPENAI_MODEL": "tiny"}
    assert read_env_file(env) == wanted and "# OPENAI_BASE_URL=http://old" in env.read_text()
    assert [path.name for path in store.home().rglob("*.[gs][ga][uf]*")] == ["model.gguf"]
    assert ladder("run", "01b").stdout.startswith("Live: tiny on the built-in engine.")
    hub.fetched.clear()
    assert "installed already" in ladder("setup", "--from", "lab/Tiny").stdout and not hub.fetched


@pytest.mark.cold
def test_a_downloaded_gguf_outlasts_a_failure(hub, ollama, tiny_gguf):
    hub.repos["lab/Tiny-GGUF"] = {"t-Q8_0.gguf": tiny_gguf.read_bytes(), "t-IQ1.gguf": b"GGUF"}
    working = ollama.replies[0]
    ollama.says(lambda asked: (500, "full") if "blobs" in ollama.paths[-1] else working(asked))
    assert ladder("setup", "--from", "lab/Tiny").returncode == 1
    ollama.says(working)
    assert ladder("setup", "--from", "lab/Tiny").returncode == 0
    assert hub.fetched == [("t-Q8_0.gguf", 0)]


@pytest.mark.cold
def test_a_published_gguf_is_installed_as_it_is(hub, tiny_gguf):
    need_extra("engine")
    hub.repos["lab/Tiny-GGUF"] = {"t-Q8_0.gguf": tiny_gguf.read_bytes()}
    assert ladder("setup", "--from", "lab/Tiny-GGUF", "--yes").returncode == 0
    assert store.find_model("tiny").gguf.read_bytes() == tiny_gguf.read_bytes()


def test_what_is_left_of_a_set_up_is_named_and_kept_from_other_models():
    with pytest.raises(KeyboardInterrupt), install.drafting("a/Model", "mine") as draft:
        (draft.folder / WEIGHTS).write_bytes(bytes(3_000_000))
        raise KeyboardInterrupt
    with install.drafting("b/Model", "mine") as other:
        assert not (other.folder / WEIGHTS).exists()
    assert "Unfinished set-ups hold 3 MB" in ladder("model", "status").stdout


@pytest.mark.cold
def test_a_model_that_does_not_load_replaces_nothing(tiny_gguf, env, tmp_path):
    need_extra("engine")
    assert ladder("setup", "--from", tiny_gguf, "--name", "mine").returncode == 0
    (bad := tmp_path / "bad.gguf").write_bytes(tiny_gguf.read_bytes().replace(b"llama", b"zebra"))
    done = ladder("setup", "--from", bad, "--name", "mine")
    assert done.returncode == 1 and "could not load mine" in done.stderr and "zebra" in done.stderr
    assert store.find_model("mine").gguf.read_bytes() == tiny_gguf.read_bytes()


@pytest.mark.parametrize(
    "flags", [["--name", "../out"], ["--engine", "builtin", "--model", "m"], ["--from", "a b"]]
)
def test_wrong_usage(env, flags):
    assert ladder("setup", *flags).returncode == 2 and not env.exists()


def test_the_engine_is_installed_from_a_wheel_or_not_at_all(monkeypatch):
    commands = []
    monkeypatch.setattr(
        extras.subprocess, "call", lambda command, **_: commands.append(command) or 1
    )
    with pytest.raises(LadderError, match="install Ollama"):
        extras.install("engine")
    _, _, wanted = " ".join(commands[0]).partition(" --only-binary :all: ")
    assert "xllamacpp" in wanted


def test_a_running_ollama_pulls_and_other_settings_stay(ollama, env):
    env.write_text("# mine\nOTHER=1\nOPENAI_MODEL=old")
    done = ladder("setup")
    assert done.returncode == 2 and "--yes" in done.stderr and "pulling: 50%" in done.stderr
    assert env.read_text() == "# mine\nOTHER=1\nOPENAI_MODEL=old"
    assert ladder("setup", "--yes").returncode == 0
    assert env.read_text().startswith("# mine\nOTHER=1\n# OPENAI_MODEL=old\n")
    assert read_env_file(env)["OPENAI_MODEL"] == "qwen3-4b-instruct"
    assert read_env_file(env)["OPENAI_BASE_URL"] == f"{ollama.url}/v1"


def test_a_key_is_not_left_beside_a_new_address(ollama, env):
    env.write_text("OPENAI_API_KEY=for-openai\n")
    assert ladder("setup", "--yes").returncode == 0
    assert "OPENAI_API_KEY" not in read_env_file(env) and "for-openai" in env.read_text()


def test_a_users_own_model_in_ollama_is_not_replaced(ollama, env):
    (usual,) = ollama.replies
    for tokens, status in [(4096, 2), (8192, 0)]:
        shown = {"parameters": f"stop  x\nnum_ctx      {tokens}"}
        ollama.replies = [lambda r, s=shown: s if ollama.paths[-1] == "/api/show" else usual(r)]
        assert ladder("setup").returncode == status
        assert ("/api/create" in ollama.paths) == (status == 0)


def test_ollama_is_handed_a_gguf(ollama, env, tmp_path, tiny_gguf):
    (tmp_path / "empty").mkdir()
    assert "needs config.json" in ladder("setup", "--from", "empty").stderr
    assert ladder("setup", "--from", tiny.write(tmp_path / "Tiny Model")).returncode == 0
    created, digest = ollama.created(), hashlib.sha256(tiny_gguf.read_bytes()).hexdigest()
    assert created["files"] == {"model.gguf": f"sha256:{digest}"} and "quantize" not in created
    assert ".Tools" in created["template"] and created["parameters"]["num_ctx"] == 8192
    assert read_env_file(env)["OPENAI_MODEL"] == "tiny-model"


def test_only_an_older_ollama_converts_other_architectures(ollama, tmp_path):
    folder = tiny.write(tmp_path / "m", tiny.files(model_type="gemma3"))
    assert "architecture gemma3" in ladder("setup", "--from", folder).stderr
    assert not any("blobs" in path for path in ollama.paths)
    ollama.version = "0.24.0"
    assert ladder("setup", "--from", folder).returncode == 0
    assert WEIGHTS in ollama.created()["files"] and ollama.created()["quantize"] == "q8_0"


@pytest.mark.parametrize("flags", [["--engine", "ollama"], ["--model", "llama3.1:8b"]])
def test_insisting_on_an_absent_ollama_writes_nothing(env, flags):
    done = ladder("setup", *flags)
    assert done.returncode == 1 and "ollama serve" in done.stderr and not env.exists()
    assert os.environ["OLLAMA_HOST"] in done.stderr


def test_what_converts_a_model_is_installed_only_when_it_is_needed(ollama, monkeypatch):
    def refuse(extra):
        raise LadderError(f"asked for {extra}")

    monkeypatch.setattr(setup, "installed", lambda extra: False)
    monkeypatch.setattr(setup, "install", refuse)
    assert setup.main(["--yes"]) == 0  # Ollama does its own pulling.
    for flags in (["--engine", "builtin"], ["--from", "lab/Tiny"]):
        with pytest.raises(LadderError, match="asked for weights"):
            setup.main(flags)
