"""Where providers differ. Every server here is scripted, after its provider's docs or reports."""

import json
import time
from email.utils import formatdate

import pytest
from apis import STREAM
from strict import PROVIDERS
from support import ask, call, completion, error, ladder, native, refusals, result, script

from ladder.errors import ContextFull, LadderError
from ladder.model import access, provider, recordings
from ladder.model.ollama import default_host
from ladder.model.settings import Settings, load_settings
from ladder.model.streams import as_chunk, joined
from ladder.run import Run

SUM = json.dumps({"tool": "calculator", "operation": "add", "a": 5, "b": 3})
ADD = completion(tool_calls=[native("add", '{"a": 5, "b": 3}')])
WANTS_NONE = error(
    400,
    "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. "
    "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
    param="reasoning_effort",
)
HAS_NO_NONE = error(
    400,
    "Unsupported value: 'reasoning_effort' does not support 'none' with this model.",
    param="reasoning_effort",
)


def notices(report):
    return " ".join(event.text for event in report["run"].events if event.kind == "notice")


@pytest.fixture
def waits(monkeypatch):
    monkeypatch.setattr(provider.time, "sleep", (asked := []).append)
    return asked


@pytest.mark.parametrize(
    "refusal", [WANTS_NONE, error(400, "reasoning_effort must be 'none' with function tools")]
)
def test_reasoning_is_turned_off_when_the_server_asks(model, refusal):
    def respond(request):
        if request.get("reasoning_effort") != "none":
            return refusal
        return "It is 8." if request["messages"][-1]["role"] == "tool" else ADD

    model.says(respond)
    report = ask("02b")
    assert report["answer"] == "It is 8." and 'reasoning_effort="none"' in notices(report)
    assert len(model.requests) == 3  # Learnt once.


def test_a_model_that_cannot_take_tools_is_named_and_still_does_the_rest(model, monkeypatch):
    def respond(request):
        if request.get("reasoning_effort") == "none":
            return HAS_NO_NONE
        return WANTS_NONE if "tools" in request else SUM

    monkeypatch.setenv("OPENAI_MODEL", "gpt-6-astra")
    model.says(respond)
    with pytest.raises(LadderError, match="gpt-6-astra cannot do this.*--protocol json"):
        ask("02b")
    model.says(respond)
    assert ask("01b")["answer"] == 8 and len(model.requests) == 1


@pytest.mark.parametrize(
    ("headers", "details", "seconds"),
    [
        ({}, [{"@type": "QuotaFailure"}, {"@type": "RetryInfo", "retryDelay": "37s"}], 37),
        ({}, [{"retryDelay": "2.5s"}], 2.5),
        ({"retry-after-ms": "1250", "Retry-After": "2"}, None, 1.25),
        ({"Retry-After": "7.5"}, None, 7.5),
        ({"Retry-After": formatdate(0, usegmt=True)}, None, 0),
        ({"Retry-After": "nan"}, "odd", 0.5),
        ({"Retry-After": "-4"}, ["odd"], 0.5),
    ],
)
def test_a_rate_limit_is_waited_out_as_told(model, waits, headers, details, seconds):
    model.says((429, [{"error": {"message": "Quota", "details": details}}], headers), SUM)
    report = ask("01b")
    assert (report["answer"], waits) == (8, [seconds]) and f"in {seconds} s" in notices(report)


@pytest.mark.parametrize(
    ("words", "seconds"),
    [("Please try again in 20s.", 20), ("Retry after 3 seconds", 3), ("Try again in 250ms", 0.25)],
)
def test_a_wait_that_only_the_message_states(model, waits, words, seconds):
    model.says((*error(429, words), {}), SUM)
    assert (ask("01b")["answer"], waits) == (8, [seconds])


@pytest.mark.parametrize("when", ["86400", formatdate(time.time() + 90_000, usegmt=True)], ids=len)
def test_a_long_wait_is_reported_instead(model, waits, when):
    model.says((*error(429, "Daily quota of this API key"), {"Retry-After": when}))
    with pytest.raises(LadderError, match=r"rate limit was reached. Wait \d\d,\d\d\d s"):
        ask("01b")
    assert (waits, len(model.requests)) == ([], 1)


@pytest.mark.parametrize(
    "message",
    [
        "Schemas contains too many parameters with union types (25, limit: 16).",
        "The compiled grammar is too large. Simplify your tool schemas.",
        "output_config.format.schema: For 'integer' type, property 'minimum' is not supported",
    ],
)
def test_a_refused_schema_is_dropped_visibly(model, message):
    replies = [call("add", a=5, b=3), call("final_answer", answer="8")]
    model.says(lambda asked: error(400, message) if "response_format" in asked else replies.pop(0))
    done = ladder("agent", "5 plus 3?", "--protocol", "json", "--json")
    assert result(done)["answer"] == 8 and "rejected `response_format`" in done.stderr


def test_refused_strict_tools_are_sent_as_ordinary_ones(model):
    tool = {"type": "function", "function": {"name": "add", "strict": True, "parameters": {}}}
    model.says(error(400, "The compiled grammar is too large."), ADD)
    run = Run(access.open_model("x", "q"))
    run.chat([], tools=[tool])
    assert model.requests[1]["tools"][0]["function"] == {"name": "add", "parameters": {}}
    assert "`strict`" in notices({"run": run})


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        ({"finish_reason": "error", "error": {"code": 502, "message": "Cut off"}}, "Cut off"),
        ({"finish_reason": "error"}, "finish_reason: error"),
        ({"finish_reason": "insufficient_system_resource"}, "insufficient"),
        ({"finish_reason": None, "error": "upstream went away"}, "went away"),
    ],
)
def test_a_reply_that_broke_off_is_an_error(model, ending, words):
    reply = completion("Truck 12 is")
    reply["choices"][0] |= ending
    model.says(reply)
    with pytest.raises(LadderError, match=f"partway.*{words}"):
        ask("05a")


@pytest.mark.parametrize(
    "failure",
    [
        error(500, "error parsing tool call: raw='{\"temperature\": 1]', err=invalid character"),
        (500, {"error": "XML syntax error on line 4: unexpected EOF"}),
        error(400, "Failed to call a function.", code="tool_use_failed"),
        error(400, "Failed to generate JSON.", code="json_validate_failed"),
    ],
)
def test_a_call_that_the_server_cannot_parse_is_a_bad_reply(model, failure):
    model.says(failure, ADD, "It is 8.")
    report = ask("02b")
    assert report["answer"] == "It is 8." and "unreadable" in refusals(report)
    assert "unreadable" in model.requests[1]["messages"][-1]["content"]
    assert "temperature" in model.requests[1]
    model.says(failure)
    assert result(script("06c", "--json"))["status"] == "gave_up"


def test_such_a_reply_is_recorded_and_replayed(model, monkeypatch, tmp_path):
    monkeypatch.setattr(recordings, "RECORDINGS", tmp_path)
    model.says(error(500, "error parsing tool call"))
    for mode in ("record", "replay"):
        reply = Run(access.open_model("x", "q", mode)).chat([])
        assert reply.choices[0].finish_reason == "unreadable_call" and len(model.requests) == 1


@pytest.mark.parametrize("path", ["/deployments/d", "/deployments/d/"])
def test_a_query_in_the_base_url_stays_at_the_end(model, monkeypatch, path):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}{path}?api-version=2026-01-01")
    model.says(SUM)
    assert ask("01b")["answer"] == 8
    assert model.paths == ["/deployments/d/chat/completions?api-version=2026-01-01"]


def test_a_model_on_this_machine_gets_more_time():
    def timeout(url):
        return provider.Provider(Settings({"OPENAI_BASE_URL": url}, {})).timeout

    assert (timeout("https://example.invalid/v1"), timeout("http://localhost:1/v1")) == (120, 1800)


def test_variables_in_the_env_file_are_expanded(monkeypatch, tmp_path):
    (env := tmp_path / ".env").write_text(
        "HOST=file\nPORT=81\nOPENAI_BASE_URL=http://${HOST}:${PORT}/${NOT_SET:-v1}\n"
        "OPENAI_API_KEY=${NOT_SET}\n"
    )
    monkeypatch.setenv("LADDER_ENV_FILE", str(env))
    monkeypatch.setenv("HOST", "shell")
    monkeypatch.delenv("PORT", raising=False)
    assert (load_settings().base_url, load_settings().key) == ("http://shell:81/v1", "")


@pytest.mark.parametrize(
    ("setting", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        (":1234", "http://127.0.0.1:1234"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        ("::", "http://[::1]:11434"),
        ("[::]:1234", "http://[::1]:1234"),
        ("fd00::5", "http://[fd00::5]:11434"),
        (' "box:1234" ', "http://box:1234"),
        ("'box'", "http://box:11434"),
        ("box/", "http://box:11434"),
        ("box:1234/", "http://box:1234"),
        ("box:99999", "http://box:11434"),
        ("http://box", "http://box:80"),
        ("https://box/ollama/", "https://box:443/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, setting, url):
    monkeypatch.setenv("OLLAMA_HOST", setting)
    assert default_host() == url


def test_the_table_holds_what_each_provider_documents():
    schema = {"type": "object", "properties": {"maxItems": {"type": "array", "maxItems": 3}}}
    form = {"type": "json_schema", "json_schema": {"strict": True, "schema": schema}}
    asked = {"temperature": 0, "stop": ["x"], "max_tokens": 9, "response_format": form}

    def sent(model, **changes):
        return PROVIDERS["fitted"](model=model, **asked | changes)

    assert sent("smollm3-3b") == asked | {"model": "smollm3-3b"}
    assert sent("openai/gpt-6-luna").keys() == {"model", "response_format", "reasoning_effort"}
    assert sent("gpt-6.3-astra").keys() == {"model", "response_format"}
    assert sent("claude-sonnet-5-6").keys() == {"model", "response_format", "stop"}
    fields = sent("claude-opus-5")["response_format"]["json_schema"]["schema"]["properties"]
    assert fields == {"maxItems": {"type": "array"}}
    assert "response_format" not in sent("claude-opus-5", response_format={"type": "json_object"})
    patterns = [{"pattern": r"^\p{L}+$"}, {"pattern": "^a"}]
    assert sent("gpt-6-luna", tools=patterns)["tools"] == [{}, {"pattern": "^a"}]


@pytest.mark.parametrize("name", ["gpt-4o", "claude-opus-5", "gemini-3-pro"])
def test_a_scripts_own_limit_on_a_reply_is_sent(model, name):
    run = Run(access.live_model(load_settings(), name))
    model.says(error(400, "Unsupported parameter: 'max_tokens'.", param="max_tokens"), "Hello.")
    run.chat([{"role": "user", "content": "Hi"}], max_tokens=9)
    assert model.requests[0]["max_tokens"] == model.requests[1]["max_completion_tokens"] == 9


@pytest.mark.parametrize("ids", [("a", "b"), ("", ""), ("a", "a")])
@pytest.mark.parametrize("index", [{"index": 0}, {}])
def test_streamed_calls_that_share_an_index_stay_apart(ids, index):
    parts = [native("add", '{"a": 1}', ids[0]), native("add", '{"a":', ids[1])]
    parts.append({"function": {"arguments": " 2}"}})
    chunks = [{"choices": [{"delta": {"tool_calls": [part | index]}}]} for part in parts]
    calls = joined(chunks)["choices"][0]["message"]["tool_calls"]
    assert [c["function"] for c in calls] == [
        {"name": "add", "arguments": f'{{"a": {n}}}'} for n in (1, 2)
    ]


@pytest.mark.parametrize("stream", [False, True])
def test_a_prompt_that_ollama_would_cut_is_refused(model, stream):
    """This server answers as Ollama 0.24 does, with a word for a token and a window of 2,000."""

    def ollama(request):
        if model.paths[-1] == "/api/ps":
            return {"models": [{"name": "m:latest", "context_length": 2000}]}
        read = sum(len(message["content"].split()) for message in request["messages"])
        if model.paths[-1] == "/api/chat":
            cuts = read > 2000 and request["truncate"] is False
            return (400, {"error": "the input length exceeds the context length"}) if cuts else {}
        own = {"system_fingerprint": "fp_ollama", "usage": {"total_tokens": min(read, 1900) + 5}}
        body = json.dumps(as_chunk(completion("Fine.") | own))
        return (200, f"data: {body}\n\n", STREAM) if stream else completion("Fine.") | own

    def say(live, words):
        messages = [{"role": "user", "content": "word " * (words // 2)}] * 2
        return live.exchange({"model": "m", "messages": messages, "stream": stream}, print)

    model.says(ollama)
    first, second = (access.live_model(load_settings()) for _ in range(2))
    assert say(second, 10).response and "/api/chat" not in model.paths
    for live in (first, second):  # One has yet to learn that this is Ollama.
        with pytest.raises(ContextFull, match="context of 2000 tokens"):
            say(live, 3000)
        assert say(live, 1500).response
