"""`.env`, `ladder setup` and `ladder doctor`."""

import hashlib
import json

import pytest
from support import KEY, ROOT, error, ladder, result, script

from ladder.errors import UsageError
from ladder.model.settings import DEFAULT_MODEL, load_settings, read_env_file


@pytest.fixture
def env(tmp_path, monkeypatch):
    monkeypatch.setenv("LADDER_ENV_FILE", str(tmp_path / ".env"))
    monkeypatch.delenv("OPENAI_MODEL")
    return tmp_path / ".env"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_env_files_as_people_save_them(env, encoding):
    env.write_bytes(
        'OPENAI_MODEL = "m1" \r\n# café\r\nexport OPENAI_API_KEY=a$b\r\n'.encode(encoding)
    )
    assert (load_settings().model, load_settings().key) == ("m1", "a$b")


def test_a_bad_line_is_named_but_not_repeated(env):
    env.write_text(f"OPENAI_MODEL=m\n\nOPENAI_API_KEY: {KEY}\n")
    with pytest.raises(UsageError, match="Line 3") as caught:
        load_settings()
    assert KEY not in str(caught.value)


def test_the_example_file_sets_nothing():
    assert read_env_file(ROOT / ".env.example") == {}


@pytest.mark.parametrize(
    "setting",
    [{"OPENAI_BASE_URL": "localhost:1"}, {"OPENAI_API_KEY": "“key”"}, {"LADDER_TIMEOUT": "soon"}],
)
def test_a_wrong_setting_is_named(model, setting):
    done = script("01b", "--json", env=setting)
    assert done.returncode == 2 and next(iter(setting)) in result(done)["answer"]


def test_the_default_model_is_named_in_one_place():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("demos/*.py"), *ROOT.glob("docs/*.md")]
    assert [f.name for f in files if DEFAULT_MODEL in f.read_text("utf-8")] == ["settings.py"]


def test_doctor_says_which_source_won(env, model):
    env.write_text("OPENAI_API_KEY=sk-an-older-key-in-the-file\n")
    done = ladder("doctor")
    assert done.returncode == 0 and "FAIL" not in done.stdout
    assert "OPENAI_API_KEY: set (from the shell, which overrides .env)" in done.stdout
    assert "sk-" not in done.stdout


def test_doctor_names_the_fix(model):
    model.says(error(401, "no"))
    done = ladder("doctor")
    assert done.returncode == 1 and "FAIL  endpoint    The key was refused" in done.stdout
    assert "ok    mcp" in done.stdout


@pytest.fixture
def ollama(model, monkeypatch):
    def respond(request):
        if model.paths[-1] == "/api/version":
            return {"version": "0.24.0"}
        progress = '{"status":"pulling","total":4,"completed":2}\n{"status":"success"}'
        return "Hi" if model.paths[-1].startswith("/v1") else (200, progress)

    model.says(respond)
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    return model


def test_setup_pulls_and_keeps_other_settings(ollama, env):
    env.write_text("# mine\nOTHER=1\nOPENAI_MODEL=old")
    done = ladder("setup")
    assert done.returncode == 2 and "--yes" in done.stderr and "pulling: 50%" in done.stderr
    assert env.read_text() == "# mine\nOTHER=1\nOPENAI_MODEL=old"
    assert ladder("setup", "--yes").returncode == 0
    assert env.read_text().startswith("# mine\nOTHER=1\n# OPENAI_MODEL=old\n")
    assert read_env_file(env)["OPENAI_MODEL"] == "qwen3-4b-instruct"
    assert read_env_file(env)["OPENAI_BASE_URL"] == f"{ollama.url}/v1"


def test_setup_imports_a_folder(ollama, env, tmp_path):
    (folder := tmp_path / "Tiny Model").mkdir()
    assert "needs config.json" in ladder("setup", "--from", folder).stderr
    (folder / "config.json").write_text("{}")
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": "<|im_start|>"}))
    (folder / "model.safetensors").write_bytes(b"weights")
    assert ladder("setup", "--from", folder).returncode == 0
    created = ollama.requests[ollama.paths.index("/api/create")]
    assert (
        created["files"]["model.safetensors"] == "sha256:" + hashlib.sha256(b"weights").hexdigest()
    )
    assert ".Tools" in created["template"] and created["parameters"]["num_ctx"] == 8192
    assert read_env_file(env)["OPENAI_MODEL"] == "tiny-model"


def test_setup_without_ollama_writes_nothing(env, dead_url):
    done = ladder("setup", env={"OLLAMA_HOST": dead_url})
    assert done.returncode == 1 and "ollama serve" in done.stderr and not env.exists()
