"""The engine's three APIs, as the real clients see them, over scripted replies."""

import json
import socket
import threading
from importlib.util import find_spec

import httpx2
import pytest
from openai import OpenAI
from support import ROOT, need, python

from ladder.model.api.chat import Reply
from ladder.model.engine.web import WebServer

HELLO = {"model": "any", "messages": [{"role": "user", "content": "Hi"}]}
ADD = {"name": "add", "parameters": {"type": "object"}}


class Adder:
    """With tools it calls `add`, and then says what came back."""

    def __init__(self):
        self.requests, self.finish = [], "stop"
        self.stalls, self.begun, self.freed = False, threading.Event(), threading.Event()

    def answer(self, request):
        self.requests.append(request)
        reply = Reply(read=7)
        reply.pieces = self.pieces(reply, request)
        return reply

    def pieces(self, reply, request):
        last = request.messages[-1]
        calls = [("add", '{"a": 2, "b": 3}')] if request.tools and last.role != "tool" else []
        try:
            while self.stalls:
                self.begun.set()
                self.freed.wait(0.01)
                yield ""
            for piece in [] if calls else ["It is ", "", last.content]:
                reply.text += piece
                yield piece
        finally:
            self.freed.set()
        reply.end(self.finish, calls, cached=0, written=3)


@pytest.fixture
def served():
    with WebServer("127.0.0.1", 0, "token", "tiny", adder := Adder()) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        adder.address = server.server_address
        adder.url = f"http://127.0.0.1:{adder.address[1]}"
        adder.client = OpenAI(base_url=f"{adder.url}/v1", api_key="token", max_retries=0)
        yield adder
        server.shutdown()


def post(served, path, body, token="token"):
    content = body if isinstance(body, str) else json.dumps(body)
    headers = {"Authorization": f"Bearer {token}"}
    return httpx2.post(f"{served.url}/v1/{path}", content=content, headers=headers, trust_env=False)


@pytest.mark.parametrize("streamed", [False, True])
def test_a_loop_on_chat_completions(served, streamed):
    def ask():
        request = {
            "model": "x",
            "messages": messages,
            "tools": [{"type": "function", "function": ADD}],
        }
        if not streamed:
            return served.client.chat.completions.create(**request)
        usage = {"stream_options": {"include_usage": True}}
        with served.client.chat.completions.stream(**request | usage) as stream:
            return stream.get_final_completion()

    messages = [{"role": "developer", "content": [{"type": "text", "text": "Add."}]}]
    (choice,) = ask().choices
    (call,) = choice.message.tool_calls
    assert choice.finish_reason == "tool_calls" and call.function.arguments == '{"a": 2, "b": 3}'
    messages += [
        choice.message.to_dict(),
        {"role": "tool", "tool_call_id": call.id, "content": "5"},
    ]
    reply = ask()
    assert reply.choices[0].message.content == "It is 5" and reply.usage.total_tokens == 10
    system, called, _ = served.requests[-1].messages
    assert system.role == "system" and called.tool_calls[0].function.arguments == {"a": 2, "b": 3}


@pytest.mark.parametrize("streamed", [False, True])
def test_a_loop_on_responses(served, streamed):
    def ask():
        request = {"model": "x", "input": items, "tools": [{"type": "function"} | ADD]}
        if not streamed:
            return served.client.responses.create(**request, instructions="Add.")
        with served.client.responses.stream(**request, instructions="Add.") as stream:
            return stream.get_final_response()

    items = [{"role": "user", "content": "2 + 3"}]
    (call,) = ask().output
    items += [
        call.to_dict(),
        {"type": "function_call_output", "call_id": call.call_id, "output": "5"},
    ]
    assert ask().output_text == "It is 5"
    roles = [message.role for message in served.requests[-1].messages]
    assert roles == ["system", "user", "assistant", "tool"]


@pytest.mark.parametrize("how", [[], ["stream"]])
def test_a_loop_on_messages(served, how):
    need(find_spec("anthropic"), "needs: pip install anthropic")
    env = {"ANTHROPIC_BASE_URL": served.url, "ANTHROPIC_API_KEY": "token"}
    done = python(ROOT / "tests/programs/with_anthropic.py", "2 + 3", *how, env=env)
    assert done.stdout == "It is 5\n", done.stderr
    assert served.requests[-1].messages[1].tool_calls[0].function.name == "add"


def test_each_api_names_a_reply_that_was_cut_off(served):
    served.finish = "length"
    assert post(served, "chat/completions", HELLO).json()["choices"][0]["finish_reason"] == "length"
    assert post(served, "responses", {"input": "Hi"}).json()["status"] == "incomplete"
    assert post(served, "messages", HELLO).json()["stop_reason"] == "max_tokens"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "chat/completions",
            {"response_format": {"type": "json_schema", "json_schema": {"schema": ADD}}},
        ),
        ("responses", {"input": "Hi", "text": {"format": {"type": "json_schema", "schema": ADD}}}),
        ("messages", {"output_config": {"format": {"type": "json_schema", "schema": ADD}}}),
    ],
)
def test_each_api_hands_on_its_schema(served, path, body):
    assert post(served, path, HELLO | body).is_success and served.requests[0].schema_ == ADD


@pytest.mark.parametrize(
    ("path", "body", "words"),
    [
        ("chat/completions", "{", "cannot be read"),
        ("chat/completions", "[]", "cannot be read"),
        ("chat/completions", {"messages": []}, "messages"),
        ("chat/completions", HELLO | {"temperature": -1}, "temperature"),
        ("chat/completions", HELLO | {"logit_bias": {"5": 1e39}}, "logit_bias"),
        ("chat/completions", HELLO | {"stream": True, "stream_options": True}, "stream_options"),
        ("chat/completions", HELLO | {"n": 2}, "--runtime llama.cpp"),
        ("chat/completions", HELLO | {"tool_choice": "required"}, "not in `tools`"),
        ("chat/completions", {"messages": [{"role": "user", "content": [{}]}]}, "only text"),
        ("responses", {}, "lacks the field 'input'"),
        ("responses", {"input": "Hi", "previous_response_id": "1"}, "keeps no history"),
        ("embeddings", {}, "not served"),
    ],
)
def test_a_bad_request_is_named(served, path, body, words):
    response = post(served, path, body)
    assert response.is_client_error and words in response.json()["error"]["message"]
    assert served.requests == []


def test_what_llama_cpp_lets_pass_passes(served):
    bare = {"type": "function", "function": {"name": "f", "description": None, "parameters": None}}
    lax = {"tools": [bare], "max_tokens": -1, "top_k": -1, "stop": None}
    assert post(served, "chat/completions", HELLO | lax).is_success
    assert post(served, "responses", {"input": "Hi", "tools": [{"type": "web_search"}]}).is_success
    assert post(served, "messages/count_tokens", HELLO).json() == {"input_tokens": 7}


def test_the_token_is_wanted(served):
    assert post(served, "chat/completions", HELLO, "guess").status_code == 401
    assert [model.id for model in served.client.models.list()] == ["tiny"] and not served.requests


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_hangs_up_frees_the_model(served, stream):
    served.stalls, body = True, json.dumps(HELLO | {"stream": stream})
    head = f"POST /v1/chat/completions HTTP/1.1\r\nx-api-key: token\r\nContent-Length: {len(body)}"
    with socket.create_connection(served.address) as client:
        client.sendall(f"{head}\r\n\r\n{body}".encode())
        assert served.begun.wait(60)
    assert served.freed.wait(60)
