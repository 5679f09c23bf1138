"""`ladder exec` and the gateway beneath it, with learners' programs and a scripted model."""

import sys
from importlib.util import find_spec
from pathlib import Path

import httpx2
import pytest
from apis import adding, events
from openai import APIError, OpenAI
from support import KEY, ROOT, error, ladder, need, posix_only

from ladder.course.gateway import open_gateway
from ladder.model.access import live_model
from ladder.model.settings import load_settings
from ladder.run import Run

NO_MODEL = {"OPENAI_BASE_URL": "", "OPENAI_API_KEY": "", "OPENAI_MODEL": ""}
HELLO = [{"role": "user", "content": "Hello"}]


def run(mode, *command, **options):
    flags = [f"--{mode}", "--recording", "r.jsonl", "--trace", "t.html"]
    return ladder("exec", *flags, "--", sys.executable, *command, **options)


@pytest.mark.parametrize("stream", [[], ["stream"]], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    ("program", "package", "route"),
    [
        ("plain_sdk", "openai", "chat/completions"),
        ("with_langchain", "langchain", "chat/completions"),
        ("with_pydantic_ai", "pydantic_ai", "responses"),
        ("with_openai_agents", "agents", "responses"),
        ("with_anthropic", "anthropic", "messages"),
    ],
)
def test_a_program_is_recorded_replayed_and_caught_changing(model, program, package, route, stream):
    need(find_spec(package), 'needs: pip install -e ".[dev]"')
    path = ROOT / f"tests/programs/{program}.py"
    model.says(adding)
    assert run("record", path, "Add 2 and 3", *stream).stdout == "It is 5.\n"
    assert KEY not in Path("r.jsonl").read_text() and model.paths == [f"/v1/{route}"] * 2

    # Every address leads to the scripted server, so a way round the gateway would be counted.
    elsewhere = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": KEY}
    again = run("replay", path, "Add 2 and 3", *stream, env=elsewhere)
    assert (again.stdout, again.returncode, len(model.requests)) == ("It is 5.\n", 0, 2)
    assert "Add 2 and 3" in (trace := Path("t.html").read_text()) and "It is 5." in trace
    assert "tool call: add" in trace

    changed = run("replay", path, "Add 2 and 4", *stream, env=NO_MODEL, tracebacks=True)
    assert changed.returncode == 1 and "- Add 2 and 3\n+ Add 2 and 4" in changed.stderr


ASK = """
import os, openai
def ask(text):
    messages = [{"role": "user", "content": text}]
    reply = openai.OpenAI().chat.completions.create(model="m", messages=messages)
    return reply.choices[0].message.content
"""


def test_a_program_never_sees_the_key_and_keeps_its_exit_status(model):
    done = run("live", "-c", ASK + "print(ask('a'), os.environ['OPENAI_API_KEY']); exit(7)")
    assert done.returncode == 7 and done.stdout.startswith("ready ") and KEY not in done.stdout
    assert model.headers[0]["Authorization"] == f"Bearer {KEY}" and not Path("r.jsonl").exists()


def test_a_repeated_request_replays_each_of_its_replies(model):
    model.says("one", "two")
    for mode in ("record", "replay"):
        assert run(mode, "-c", ASK + "print(ask('a'), ask('a'))").stdout == "one two\n"


def test_a_miss_fails_the_run_even_if_the_program_swallows_it(model):
    run("record", "-c", ASK + "ask('a')")
    done = run("replay", "-c", ASK + "try: ask('b')\nexcept Exception: pass")
    assert done.returncode == 1 and "differs from the recording" in done.stderr


@posix_only
@pytest.mark.cold
def test_an_interrupted_recording_spoils_nothing_and_keeps_its_replies(model):
    run("record", "-c", ASK + "ask('a')")
    model.says("another reply")
    for number, status in [(2, 130), (9, -9)]:
        done = run(
            "record", "-c", ASK + f"ask('a'); ask('{number}'); os.kill(os.getppid(), {number})"
        )
        assert done.returncode == status
    again = run("replay", "-c", ASK + "print(ask('a'), ask('2'), ask('9'), sep='|')")
    assert again.stdout == "ready|another reply|another reply\n"


def test_recording_never_overwrites_another_kind_of_file(model):
    Path("r.jsonl").write_text("my notes")
    assert "no recording" in run("record", "-c", "pass").stderr
    assert Path("r.jsonl").read_text() == "my notes"


@pytest.mark.parametrize(
    "words",
    [
        ["--recording", "r.jsonl"],
        ["--", sys.executable],
        ["--recording", "r.jsonl", "--", sys.executable],
        ["--live", "--", sys.executable],
        ["--recording", "r.jsonl", "--", "no-such-program"],
    ],
)
def test_wrong_usage(words):
    assert ladder("exec", *words).returncode == 2


@pytest.fixture
def gateway(model):
    with open_gateway(Run(live_model(load_settings()))) as opened:
        opened.url = opened.environment["OPENAI_BASE_URL"]
        opened.client = OpenAI(base_url=opened.url, api_key=opened.token)
        yield opened


def test_the_gateway_wants_its_own_token(gateway, model):
    body = {"model": "m", "messages": HELLO}
    for headers in ({}, {"Authorization": f"Bearer {KEY}"}):
        assert (
            httpx2.post(f"{gateway.url}/chat/completions", json=body, headers=headers).status_code
            == 401
        )
    assert model.requests == [] and gateway.server_address[0] == "127.0.0.1"
    assert [item.id for item in gateway.client.models.list()] == ["scripted"]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("chat/completions", b"{", 400),
        ("chat/completions", b'{"model": "m"}', 400),
    ],
)
def test_a_bad_request_goes_no_further(gateway, model, path, body, status):
    headers = {"Authorization": f"Bearer {gateway.token}"}
    assert httpx2.post(f"{gateway.url}/{path}", content=body, headers=headers).status_code == status
    assert model.requests == []


def test_a_stream_keeps_its_pieces_and_a_broken_one_is_an_error(gateway, model):
    def pieces():
        chunks = gateway.client.chat.completions.create(model="m", messages=HELLO, stream=True)
        return [chunk.choices[0].delta.content for chunk in chunks]

    model.says(events({"content": "a"}, {"content": "b"}))
    assert pieces() == ["a", "b", None]
    model.says("whole")  # From a server that does not stream.
    assert pieces() == ["whole"]
    model.says(events({"content": "a"}, finish=None))
    with pytest.raises(APIError, match="broke off"):
        pieces()


def test_provider_differences_lie_beneath_a_lesson(gateway, model):
    model.says(error(400, "Unsupported parameter: 'temperature'"), "<think>Hm.</think>Yes.")
    reply = gateway.client.chat.completions.create(model="m", messages=HELLO, temperature=0)
    assert reply.choices[0].message.content == "Yes." and "temperature" not in model.requests[1]


def test_a_lessons_other_endpoints_pass_through(gateway, model):
    model.says({"data": [{"index": 0, "embedding": [0.5]}]})
    assert gateway.client.embeddings.create(model="e", input="a").data[0].embedding == [0.5]
    assert model.paths == ["/v1/embeddings"] and "endpoint" not in model.requests[0]
