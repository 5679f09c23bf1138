"""`ladder exec` is transparent, and its recordings lose nothing. Every reply here is scripted."""

import json
import socket
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import httpx2
import pytest
from apis import STREAM, events, whole
from hypothesis import given
from hypothesis import strategies as st
from openai import APIStatusError, OpenAI
from support import KEY, ROOT, completion, error, ladder, native

from ladder.course import fence
from ladder.course.gateway import open_gateway
from ladder.errors import LadderError
from ladder.model import edits, recording_file
from ladder.model.access import live_model, replay_model
from ladder.model.recordings import Recording
from ladder.model.settings import load_settings
from ladder.run import Run

FILE = Path("r.jsonl")
ASK = """
import openai
def ask(text, **more):
    messages = [{"role": "user", "content": text}]
    return openai.OpenAI().chat.completions.create(model="m", messages=messages, **more)
def say(text):
    try:
        print(ask(text).choices[0].message.content)
    except openai.APIStatusError as error:
        print(error.status_code, error.code)
"""


def run(mode, code, **options):
    flags = [f"--{mode}", "--recording", FILE, "--trace", "t.html"]
    return ladder("exec", *flags, "--", sys.executable, "-c", ASK + code, **options)


@contextmanager
def opened(mode):
    model = replay_model(Recording(FILE)) if mode == "replay" else live_model(load_settings())
    if mode == "record":
        model.start_recording(Recording(FILE.resolve()))
    with open_gateway(Run(replace(model, repeats=Counter())), transparent=True) as gateway:
        url, key = gateway.environment["OPENAI_BASE_URL"], gateway.token
        gateway.client = OpenAI(base_url=url, api_key=key, max_retries=0)
        gateway.http = httpx2.Client(base_url=url, headers={"api-key": key}, trust_env=False)
        yield gateway
    model.recording.finish()


def chat(gateway, *texts, **more):
    messages = [{"role": "user", "content": text} for text in texts]
    return gateway.client.chat.completions.create(**{"model": "m", "messages": messages} | more)


def test_a_request_and_its_reply_pass_as_they_are(model):
    reply = completion("<think>Hm.</think>Yes.", tool_calls=[native("add", {"a": 1}, id="")])
    model.says((200, reply, {"X-Request-Id": "r1"}))
    options = {"model": "gpt-6-luna", "stop": ["x"], "reasoning_effort": "high", "temperature": 1}
    for mode in ("record", "replay"):
        with opened(mode) as gateway:
            got = chat(gateway, "a", **options, extra_headers={"X-Beta": "on"})
        assert got.to_dict(warnings=False) == reply
        assert got._request_id == ("r1" if mode == "record" else None)
    assert model.requests == [options | {"messages": [{"role": "user", "content": "a"}]}]
    assert model.headers[0]["X-Beta"] == "on" and gateway.token not in str(model.headers[0])


@pytest.mark.parametrize("status", [400, 401, 429, 503])
def test_an_error_keeps_its_status_and_its_code(model, status):
    model.says((*error(status, f"temperature, {KEY}", code="own_code"), {"Retry-After": "7"}))
    for mode in ("record", "replay"):
        with opened(mode) as gateway, pytest.raises(APIStatusError) as caught:
            chat(gateway, "a", temperature=0)
        assert (caught.value.status_code, caught.value.code) == (status, "own_code")
        assert caught.value.response.headers["Retry-After"] == "7" and KEY not in str(caught.value)
    assert len(model.requests) == 1


def test_routes_and_bodies_that_it_does_not_know_are_recorded_too(model):
    odd = "event: tick\ndata: 1\n\n"
    model.says(whole({"id": "m", "owned_by": "them"}), whole([1]), (200, odd, STREAM), (204, ""))
    for mode in ("record", "replay"):
        with opened(mode) as gateway:
            assert gateway.client.models.retrieve("m").owned_by == "them"
            assert gateway.http.post("files", files={"file": b"\xff"}).json() == [1]
            assert gateway.http.post("new?x=1", content=iter([b"a", b"b"])).text == odd
            assert gateway.http.delete("files/f1").status_code == 204
    assert model.paths == ["/v1/models/m", "/v1/files", "/v1/new?x=1", "/v1/files/f1"]
    assert model.requests[2] == b"ab"
    with opened("replay") as gateway:
        assert gateway.client.models.retrieve("unrecorded").id == "unrecorded"


def test_anthropics_key_goes_to_its_own_address_alone(model, monkeypatch):
    names = {"ANTHROPIC_BASE_URL": f"{model.url}/own", "ANTHROPIC_API_KEY": "sk-ant-0123456789"}
    code = (
        "import os, httpx2; key = os.environ['ANTHROPIC_API_KEY']; print(key); httpx2.post("
        "os.environ['ANTHROPIC_BASE_URL'] + '/v1/messages?beta=true', json={'model': 'm'}, "
        "headers={'x-api-key': key, 'anthropic-version': '1'})"
    )
    for others in ({}, {"OPENAI_BASE_URL": "", "OPENAI_API_KEY": ""}):
        done = run("record", code, env=names | others)
        assert done.returncode == 0 and "sk-ant" not in done.stdout
    assert model.paths == ["/own/v1/messages?beta=true"] * 2
    assert [(h["x-api-key"], h["Authorization"]) for h in model.headers] == [
        ("sk-ant-0123456789", None)
    ] * 2


def test_an_error_that_the_program_outlives_is_replayed(model):
    too_long = error(400, "too long", code="context_length_exceeded")
    model.says(too_long, error(429, "slow down"), "short")
    for mode in ("record", "replay"):
        done = run(mode, "say('long'); say('short'); say('short')")
        assert (done.stdout, done.returncode) == ("400 context_length_exceeded\nshort\nshort\n", 0)
    assert len(model.requests) == 4 and "Server answered 400" in Path("t.html").read_text()


@pytest.mark.parametrize(
    "failure", [error(401, "no"), error(200, "busy"), (200, 'data: {"error": "cut"}\n\n', STREAM)]
)
def test_a_failure_does_not_cost_the_good_reply(model, failure):
    run("record", "say('a')")
    model.says(failure)
    assert "replace no earlier ones" in run("record", "try: ask('a')\nexcept Exception: 0").stderr
    assert run("replay", "say('a')").stdout == "ready\n"


def test_a_dropped_connection_is_the_programs_to_retry(model):
    model.says(lambda request: 1 / 0, "second try")
    for mode in ("record", "replay"):
        done = run(mode, "say('a')")
        assert (done.stdout, done.returncode) == ("second try\n", 0)


def test_a_replay_names_the_same_model_after_recording_again(model):
    for names in (["first", "second"], ["third", "first"]):
        with opened("record") as gateway:
            for name in names:
                chat(gateway, "a", model=name, extra_headers={"Upgrade": "h2c"})  # As Java sends.
    with opened("replay") as gateway:
        assert gateway.environment["OPENAI_MODEL"] == "first"
        assert "ANTHROPIC_API_KEY" not in gateway.environment


def test_a_stream_that_is_left_early_replays(model):
    model.says(events(*({"content": f"{n} "} for n in range(20_000))))
    code = "print(next(ask('a', stream=True)).choices[0].delta.content); import os; os._exit(0)"
    for mode in ("record", "replay"):
        done = run(mode, code, env={"PYTHONUNBUFFERED": "1"})
        assert (done.stdout, done.returncode) == ("0 \n", 0)
    (row,) = Recording(FILE).rows
    assert len(row.response["chunks"]) == 20_001


def test_recording_again_leaves_no_stale_repeat(model):
    for reply, times in [("old", 3), ("new", 1)]:
        model.says(reply)
        with opened("record") as gateway:
            for _ in range(times):
                chat(gateway, "a")
    with opened("replay") as gateway:
        assert {chat(gateway, "a").choices[0].message.content for _ in range(3)} == {"new"}


def test_a_format_1_reply_is_mended_as_when_it_was_recorded():
    header, line = (ROOT / "tests/formats/recording-format-1.jsonl").read_text().splitlines()
    row = json.loads(line) | {"response": completion("<think>Hm.</think>Yes.")}
    FILE.write_text(f"{header}\n{json.dumps(row)}")
    with opened("replay") as gateway:
        assert chat(gateway, **row["request"]).choices[0].message.content == "Yes."


def test_no_model_is_asked_where_nothing_can_be_stored(model):
    Path("file").touch()
    done = ladder("exec", "--record", "--recording", "file/r.jsonl", "--", sys.executable, "-V")
    assert done.returncode == 1 and "Cannot write" in done.stderr and done.stdout == ""


def test_a_disk_that_fills_stops_the_asking_and_loses_no_reply(model, monkeypatch):
    def full(path, row):
        with path.open("a") as file:
            file.write(row.line()[:50])
        raise OSError(28, "No space left on device")

    with opened("record") as gateway:
        chat(gateway, "a")
        with monkeypatch.context() as patch:
            patch.setattr(recording_file, "append", full)
            assert chat(gateway, "b").choices[0].message.content == "ready"
            assert len(Recording(FILE).rows) == 1  # Half a line harms nothing.
            with pytest.raises(APIStatusError, match="No space left"):
                chat(gateway, "c")
    assert len(model.requests) == len(Recording(FILE).rows) == 2


def test_another_hosts_lock_is_named(model, monkeypatch):
    monkeypatch.setattr(recording_file, "LOCK_SECONDS", 0.1)
    Path("r.jsonl.lock").write_text("1\nanother-host\n")
    with pytest.raises(LadderError, match="r.jsonl.lock .* delete it"), opened("record"):
        pass


@pytest.mark.parametrize("shape", ["growing", "sliding", "one message"])
def test_a_recording_grows_with_the_distinct_text(model, shape):
    turns = [f"Turn {n}: {f'word{n} ' * 150}" for n in range(50)]

    def converse(gateway):
        for n in range(1, len(turns) + 1):
            said = turns[max(n - 30, 0) if shape == "sliding" else 0 : n]
            chat(gateway, *(["\n".join(said)] if shape == "one message" else said))

    with opened("record") as gateway:
        converse(gateway)
    assert FILE.stat().st_size < 3 * len("".join(turns))
    assert list(Recording(FILE).requests()) == model.requests
    with opened("replay") as gateway:
        converse(gateway)
        with pytest.raises(APIStatusError, match="- Turn 0: .*\n\\+ Changed"):
            chat(gateway, "Changed")


@given(st.lists(st.lists(st.sampled_from(["a" * 30, "b\n" * 20, "},", {"c": "d" * 30}, "é\\n"]))))
def test_an_edit_gives_back_its_request(requests):
    editor, texts = (
        edits.Editor(),
        [edits.as_json(["x" * edits.LONG, {"": ""}, *r]) for r in requests],
    )
    for number, text in enumerate(texts):
        edit = editor.edit(str(number), text)
        assert number == 0 or edits.applied(edit, texts[int(edit["base"])]) == text


def test_a_replay_refuses_a_provider_that_the_program_names_itself(model):
    """The provider is a socket of this test's own, at a name that means this machine."""
    run("record", "say('a')")
    with socket.create_server(("127.0.0.1", 0)) as provider:
        url = f"https://127.1:{provider.getsockname()[1]}/v1"
        code = f"openai.OpenAI(base_url='{url}', max_retries=0, timeout=2).models.list()"
        done = run("replay", code, env={"OPENAI_BASE_URL": url}, tracebacks=True)
        provider.setblocking(False)
        with pytest.raises(BlockingIOError):
            provider.accept()
    assert done.returncode == 1 and "which a replay forbids" in done.stderr
    assert all(fence.is_provider(f"{host}:443", []) for host in ("API.openai.com.", "api.x.ai"))
    assert not fence.is_provider("weather.example:443", [])
    assert (
        fence.exempt("*,.azure.com, .corp,api.x.ai,own.example", ["own.example"])
        == ".corp,localhost"
    )


@pytest.mark.parametrize("by_proxy", [False, True])
def test_a_tool_still_reaches_any_other_host(model, monkeypatch, by_proxy):
    def echo():
        with far.accept()[0] as connection:
            if by_proxy:
                heard.append(connection.recv(1000))
                connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            connection.sendall(connection.recv(100).upper())

    run("record", "say('a')")
    with socket.create_server(("127.0.0.1", 0)) as far:
        heard, port = [], far.getsockname()[1]
        threading.Thread(target=echo, daemon=True).start()
        code = f"""
import base64, http.client, os, urllib.parse
proxy = urllib.parse.urlsplit(os.environ["HTTPS_PROXY"])
login = base64.b64encode(f"{{proxy.username}}:{{proxy.password}}".encode()).decode()
link = http.client.HTTPConnection(proxy.hostname, proxy.port)
link.set_tunnel("127.1", {port}, {{"Proxy-Authorization": "Basic " + login}})
link.send(b"hello"); print(link.sock.recv(5)); say("a")"""
        own = f"http://127.0.0.1:{port}" if by_proxy else ""
        done = run("replay", code, env={"https_proxy": own, "HTTPS_PROXY": own, "ALL_PROXY": ""})
    assert done.stdout == "b'HELLO'\nready\n" and len(heard) == by_proxy
