"""Set-up keeps the faster runtime, and `ladder doctor` says what a speed means."""

import shutil
from types import SimpleNamespace

import pytest
from support import ladder, need_extra

from ladder.cli import setup_runtime
from ladder.course.duration import expected_seconds, in_words
from ladder.errors import LadderError
from ladder.model.engine import control, store
from ladder.model.speed import Speed, measure


@pytest.fixture
def trial(tiny_gguf, monkeypatch):
    """A choice between scripted speeds. Gives the runtime that is left in use."""
    (model := store.LocalModel(store.home() / "tiny", "", "chatml")).save()
    shutil.copy(tiny_gguf, model.gguf)

    def build(model):
        model.derived.mkdir(parents=True)
        model.tokenizer.touch()

    def choose(openvino, wanted=None, gpu=False):
        def timed(*_):
            if model.runtime == "llama.cpp":
                return Speed(30, 15)
            if isinstance(openvino, BaseException):
                raise openvino
            return openvino

        monkeypatch.setattr(setup_runtime, "measure", timed)
        monkeypatch.setattr(setup_runtime.llama, "has_gpu", lambda: gpu)
        setup_runtime.choose_runtime(model, None, wanted)
        assert model.tokenizer.exists() == (model.runtime == "openvino")
        return model.runtime

    for name, value in {"QUICK_ANYWAY": 0, "_build": build, "packages": list}.items():
        monkeypatch.setattr(setup_runtime, name, value)
    for module in (setup_runtime, store):
        monkeypatch.setattr(module, "installed", bool)
    return choose


@pytest.mark.parametrize(("speed", "kept"), [((31, 5), "llama.cpp"), ((100, 12), "openvino")])
def test_the_faster_is_kept_and_not_timed_again(trial, speed, kept):
    assert trial(Speed(*speed)) == trial(AssertionError("timed again")) == kept


def test_what_was_asked_for_stays(trial):
    assert trial(Speed(1, 1), "openvino") == "openvino"
    assert trial(Speed(100, 12), "llama.cpp") == trial(Speed(100, 12)) == "llama.cpp"


def test_a_gpu_or_a_room_is_left_alone(trial, monkeypatch, capsys):
    assert trial(Speed(100, 12), gpu=True) == "llama.cpp"
    (store.home() / "tiny/token").write_text("the room's")
    monkeypatch.setattr(control, "running", lambda folder: control.Server(0, 0, "the room's"))
    assert trial(Speed(100, 12)) == "llama.cpp" and "model serve" in capsys.readouterr().out


def test_a_failure_leaves_a_model_that_works(trial, capsys):
    assert trial(LadderError("It broke.")) == "llama.cpp"
    assert "OpenVINO is not used. It broke." in capsys.readouterr().out
    for failure, wanted in ((LadderError(), "openvino"), (KeyboardInterrupt(), None)):
        with pytest.raises(type(failure)):
            trial(failure, wanted)
        assert store.find_model("tiny").runtime == "llama.cpp"


def test_a_full_disk_is_named(trial, monkeypatch, capsys):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
    assert trial(Speed(100, 12)) == "llama.cpp" and "free disk" in capsys.readouterr().out


@pytest.mark.cold
def test_a_new_model_takes_its_copy_along_and_the_next_drops_it(tiny_gguf, env):
    need_extra("engine"), need_extra("openvino")
    for flags, runtime in (
        (["--runtime", "openvino"], "openvino"),
        (["--engine=builtin"], "llama.cpp"),
    ):
        done = ladder("setup", "--from", tiny_gguf, *flags)
        assert f"tiny runs in {runtime}" in done.stdout, done.stderr
        assert store.find_model("tiny").runtime == runtime
        assert len(list(store.home().rglob("model.bin"))) == (runtime == "openvino")
    assert "tiny runs in openvino" in ladder("setup", "--runtime", "openvino").stdout


def test_a_speed_counts_only_what_was_read_afresh(monkeypatch):
    def complete(request, notice, relay):
        for delta in ({"role": "assistant"}, {"content": "a"}, {"content": "b"}):
            relay({"choices": [{"delta": delta}]})
        usage = {"prompt_tokens": 120, "completion_tokens": 21}
        return {"chunks": [{"usage": usage | {"prompt_tokens_details": {"cached_tokens": 20}}}]}

    clock = SimpleNamespace(perf_counter=iter([0, 4, 6]).__next__)
    monkeypatch.setattr("ladder.model.speed.time", clock)
    provider = SimpleNamespace(prepare=lambda *_: None, complete=complete)
    assert measure(provider, "any", print) == Speed(25, 10)


def test_a_lesson_pays_once_for_what_its_requests_share():
    """06f's 6 inner requests hold 8,126 tokens in all, and its replies 198."""
    assert 3000 < expected_seconds("06f_mcp_agent_loop", Speed(1, 1e9)) < 4000
    assert round(expected_seconds("06f_mcp_agent_loop", Speed(1e9, 1))) == 2 + 198
    assert [*map(in_words, (3.2, 43, 250))] == ["3 seconds", "45 seconds", "4 minutes"]
