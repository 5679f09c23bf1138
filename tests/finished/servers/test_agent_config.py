"""Server lists as Claude, Cursor and VS Code have them."""

import json
from pathlib import Path

import pytest
from agent_support import SCRIPTED, calls, run_agent, served, tool

from ladder.errors import UsageError
from ladder.finished.servers.config import read_config

VS_CODE = """{
  // The depot's servers.
  "inputs": [{"id": "api-key", "password": true}, {"id": "zone", "default": "east"}],
  "servers": {
    "depot": {
      "type": "stdio", /* a "comment" */
      "command": "python",
      "args": [SCRIPT, "${workspaceFolder}/../tools.json", "${DEPOT_LEVEL:-info}", "a//b"],
      "env": {"DEPOT_KEY": "${input:api-key}", "DEPOT_ZONE": "${input:zone}", "DEPOT_ON": true},
      "envFile": "${workspaceFolder}/.env",
    },
    "lost": {"command": "python", "cwd": "nowhere"},
    "unset": {"url": "${env:DEPOT_URL}"},
    "absent": {"command": "no-such-program"},
    "off": {"command": 3, "disabled": true},
  },
}"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_vs_code_file_with_entries_that_cannot_work(model, tmp_path, monkeypatch, encoding):
    served(tool("ping"))
    (path := tmp_path / "my work/.vscode/mcp.json").parent.mkdir(parents=True)
    text = VS_CODE.replace("SCRIPT", json.dumps(str(SCRIPTED)))
    path.write_text(text, encoding, newline="\r\n")
    (tmp_path / "my work/.env").write_text("DEPOT_FILE='read'\nDEPOT_ON=no", encoding)
    monkeypatch.setenv("LADDER_INPUT_API_KEY", "typed")
    model.says(calls("ping"), "Done.")
    report = run_agent(None, config=path)
    seen = report["calls"][0]["result"]
    assert seen["argv"] == ["info", "a//b"] and Path(seen["cwd"]).name == "my work"
    assert [seen["env"][f"DEPOT_{n}"] for n in ("KEY", "ZONE", "ON", "FILE")] == [
        *("typed", "east", "true", "read")
    ]
    for words in ("lost has a", "nowhere", "DEPOT_URL", "server absent"):
        assert words in report["notices"]
    assert "off" not in report["notices"].split()


@pytest.mark.parametrize(
    "wrap",
    [
        lambda servers: {"mcpServers": servers, "globalShortcut": ""},
        lambda servers: {"editor.tabSize": 2, "mcp": {"servers": servers}},
        lambda servers: {"projects": {Path.cwd().as_posix(): {"mcpServers": servers}, "/b": {}}},
        lambda servers: servers,
    ],
)
def test_each_programs_layout(tmp_path, wrap):
    entries = {
        "line": {"command": "no-such-npx -y files", "env": None},
        "home": {"command": "x", "args": ["~/notes", 8080, "${userHome}${/}b"]},
        "old": {"type": "sse", "url": "http://127.0.0.1:1/sse"},
    }
    (path := tmp_path / "c.json").write_text(json.dumps(wrap(entries)))
    found = read_config(path)
    assert found["line"].args == ["-y", "files"] and found["old"].sse
    assert list(map(Path, found["home"].args)) == [
        *(Path.home() / "notes", Path("8080"), Path.home() / "b")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"mcpServers": ', "not valid JSON"),
        (r'{"mcpServers": {"a": {"command": "C:\Users\x"}}}', "Windows path"),
        ('{ /* a\nb */\n"mcpServers" {}}', "line 3:"),
        ('// a\n// b\n{"x": [1,\n\n],\n"y" 2,\n"z": 3}', "line 6:"),
        ('// a\r\n{"x": 1\r\n"y": 2}\r\n', "line 3:"),
        ("{}\n// a\n}\n", "line 3:"),
        ("", "line 1:"),
        ('{"servers": {"a": {"command": "${input:my tool}"}}}', "LADDER_INPUT_MY_TOOL"),
        ('{"servers": {"a": {"command": "${env:NoSuch(x86)}"}}}', "not set"),
        ('{"tools": {}}', "mcpServers"),
        ("[]", "mcpServers"),
        ('{"mcpServers": {"a": {}}}', "server a needs"),
        ('{"mcpServers": {"a": {"command": "x", "args": "y"}}}', "a.args"),
        ('{"mcpServers": {"a": {"url": "${NO_SUCH_VARIABLE}"}}}', "NO_SUCH_VARIABLE"),
        ('{"servers": {"a": {"command": "${input:tool}"}}}', "LADDER_INPUT_TOOL"),
        ('{"servers": {"a": {"command": "${command:pick.one}"}}}', "only its editor"),
        ('{"servers": {"a": {"command": "x", "envFile": "none"}}}', "envFile"),
    ],
)
def test_a_bad_config_file(tmp_path, text, cause):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(UsageError, match=cause):
        read_config(tmp_path / "c.json", print)


def test_a_repeated_key_half_an_emoji_and_a_variable_in_a_default(tmp_path, monkeypatch):
    monkeypatch.setenv("DEPOT", "north")
    (path := tmp_path / "c.json").write_text(
        r"""{"history": "\ud83d", "mcpServers": {"a": {"command": "old", "command": "x",
        "args": ["${NO_SUCH_VARIABLE:-${DEPOT}}/b", "${f%.*}", "[1,]", /* last */ ]}}}"""
    )
    found = read_config(path)["a"]
    assert (found.command, found.args) == ("x", ["north/b", "${f%.*}", "[1,]"])
