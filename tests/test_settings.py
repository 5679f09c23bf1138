"""`.env` and `ladder doctor`."""

import pytest
from support import KEY, ROOT, error, ladder, result, script

from ladder.errors import UsageError
from ladder.model.settings import DEFAULT_MODEL, load_settings, read_env_file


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
