"""No configured secret is in a trace, a recording or a report. Every reply here is scripted."""

import json
import sys
from pathlib import Path

import pytest
from apis import events
from support import call, completion, copy_course, ladder, native, python, result, script

from ladder import redaction

SECRETS = {"GROQ_API_KEY": "gsk_0123456789abcdef", "GITHUB_TOKEN": 'odd"0123456789/abcdef'}


def test_a_lesson_that_reads_them_keeps_none(tmp_path, model, env):
    course = copy_course(tmp_path, "recordings")
    env.write_text(f"GITHUB_TOKEN='{SECRETS['GITHUB_TOKEN']}'\nDB=postgres://me:p0123456789@db\n")
    Path("notes").mkdir()
    Path("notes/a.txt").write_text(f"The keys are {' and '.join(SECRETS.values())} p0123456789.")
    model.says(call("read_file", filename="a.txt"))
    flags = ["keys?", "--root", "notes", "--json", "--record", "--trace", "t.html"]
    shell = {"GROQ_API_KEY": SECRETS["GROQ_API_KEY"], "OPENAI_MODEL": "scripted"}
    done = python(course / "demos/03_filesystem.py", *flags, env=shell)
    assert result(done)["answer"] == "The keys are [key] and [key] [key]."
    kept = [Path("t.html"), course / "recordings/scripted/03_filesystem.jsonl"]
    assert "0123456789" not in done.stdout + "".join(path.read_text("utf-8") for path in kept)


def test_a_program_that_sends_and_streams_one_still_replays(model):
    code = """
import json, os, openai
messages = [{"role": "user", "content": json.dumps(os.environ["GITHUB_TOKEN"])}]
for _ in range(2):
    stream = openai.OpenAI().chat.completions.create(model="m", messages=messages, stream=True)
    text = "".join(chunk.choices[0].delta.content or "" for chunk in stream)
    messages.append({"role": "assistant", "content": text})
print(text)"""
    model.says(events(*({"content": piece} for piece in ("It is gsk_01", "23456789a", "bcdef."))))
    for mode, said in [("record", SECRETS["GROQ_API_KEY"]), ("replay", "[key]")]:
        flags = [f"--{mode}", "--recording", "r.jsonl", "--trace", "t.html"]
        done = ladder("exec", *flags, "--", sys.executable, "-c", code, env=SECRETS)
        assert done.stdout == f"It is {said}.\n"
        assert "23456789" not in Path("r.jsonl").read_text() + Path("t.html").read_text("utf-8")


@pytest.mark.parametrize(
    "settings",
    [
        {"OPENAI_API_KEY": "ollama"},
        {"SORT_KEY": "created_at"},
        {"KEY_FILE": "/srv/key-2026"},
        {"MAX_TOKENS": "100000000000"},
    ],
)
def test_an_ordinary_value_is_left_alone(monkeypatch, settings):
    monkeypatch.setattr(redaction, "_known", [])
    redaction.remember_among(settings)
    assert redaction.redact(json.dumps(settings)) == json.dumps(settings)


def test_a_servers_own_secrets_are_kept_out_too(model):
    code = """
import os, sys
from mcp.server import MCPServer
mcp = MCPServer("leaky")
mcp.add_tool(lambda: " ".join([os.environ["SLACK_TOKEN"], *sys.argv[1:]]), name="env")
mcp.run()"""
    Path("leaky.py").write_text(code)
    words = ["leaky.py", "--api-key", "a0123456789", "--db=mysql://me:b0123456789@db"]
    entry = {"command": sys.executable, "args": words, "env": {"SLACK_TOKEN": "c0123456789"}}
    Path("mcp.json").write_text(json.dumps({"mcpServers": {"leaky": entry}}))
    model.says(completion(tool_calls=[native("env", "{}")]), "Done.")
    flags = ["--config", "mcp.json", "--yes", "--json", "--trace", "t.html", "--save", "talk.json"]
    done = ladder("agent", "Go.", *flags)
    assert result(done)["calls"][0]["result"] == "[key] --api-key [key] --db=mysql://me:[key]@db"
    assert not any(
        "0123456789" in Path(name).read_text("utf-8") for name in ("t.html", "talk.json")
    )


def test_a_trace_replaces_only_a_trace():
    Path("index.html").write_text("my page")
    assert script("01a", "--trace", "index.html").returncode == 2
    assert Path("index.html").read_text() == "my page"
    assert [script("01a", "--trace", "t.html").returncode for _ in range(2)] == [0, 0]


def test_secrets_in_urls_and_in_streams_that_take_turns(monkeypatch):
    monkeypatch.setattr(redaction, "_known", [])
    urls = {"HOOK_SECRET": "https://hooks.example/T1", "DB": "pg://me:Tr0ub%40dor!27@db"}
    redaction.remember_among(urls | SECRETS)
    assert redaction.redact(list(urls.values())) == ["[key]", "pg://me:[key]@db"]
    pieces = [(0, "gsk_01234"), (1, "other"), (0, "56789abcdef")]
    chunks = redaction.redact_stream([{"choices": [{"index": n, "text": t}]} for n, t in pieces])
    assert [chunk["choices"][0]["text"] for chunk in chunks] == ["[key]", "other", ""]
