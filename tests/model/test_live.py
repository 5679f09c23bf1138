"""The live path, against a scripted server on loopback."""

import json

import pytest
from support import KEY, ask, call, completion, error, native, result, script

from ladder.errors import LadderError

SUM = json.dumps({"tool": "calculator", "operation": "add", "a": 5, "b": 3})


def test_the_main_job_live(model):
    model.says(call("read_shipment_status", truck_id="truck_18"))
    done = script("06c", "Is lorry 18 late?")
    assert done.stdout.startswith("Live: scripted at 127.0.0.1")
    assert "Truck 18 is on schedule" in done.stdout and done.returncode == 0
    assert model.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert model.paths == ["/v1/chat/completions"]


def test_a_local_server_needs_no_key(model, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    model.says(SUM)
    assert ask("01b")["answer"] == 8
    assert "Authorization" not in model.headers[0]


@pytest.mark.parametrize(
    ("reply", "words", "requests"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "came from the shell", 1),
        ((400, [{"error": {"message": "API key not valid"}}]), "key was refused", 1),
        (error(429, "Slow down", code="insufficient_quota"), "no credit", 1),
        (error(429, "You exceeded your quota"), "rate limit", 3),
        (error(404, "no such model"), "Check OPENAI_MODEL", 1),
        (error(500, "out of memory"), "another model.*out of memory", 3),
        (error(200, "upstream overloaded"), "upstream overloaded", 1),
        ((200, "<html>Sign in</html>"), "not a chat completion", 1),
        ((200, ""), "an empty body", 1),
        ({"choices": []}, "not a chat completion", 1),
    ],
)
def test_a_failing_server_gives_one_clear_message(model, reply, words, requests):
    model.says(reply)
    with pytest.raises(LadderError, match=words) as caught:
        ask("01b")
    assert KEY not in str(caught.value) and len(model.requests) == requests


def test_a_failure_inside_an_mcp_session_is_still_one_json_object(model):
    model.says(error(401, f"bad key {KEY}"))
    done = script("06c", "--json")
    assert result(done)["status"] == "error" and done.returncode == 1
    assert "key was refused" in done.stderr and KEY not in done.stdout + done.stderr


def test_server_down_and_time_out(model, monkeypatch, dead_url):
    monkeypatch.setenv("LADDER_TIMEOUT", "0.2")
    model.says(model.hang)
    with pytest.raises(LadderError, match="timed out.*LADDER_TIMEOUT"):
        ask("01b")
    monkeypatch.setenv("OPENAI_BASE_URL", dead_url)
    with pytest.raises(LadderError, match="Cannot reach"):
        ask("01b")


def test_a_passing_rate_limit_is_waited_out(model):
    model.says(error(429, "slow down"), SUM)
    assert ask("01b")["answer"] == 8


def test_rejected_options_are_dropped_visibly(model):
    def fussy(request):
        rejected = [name for name in ("temperature", "response_format") if name in request]
        return error(400, f"Unsupported parameter: '{rejected[0]}'") if rejected else SUM

    model.says(fussy)
    done = script("01b", "--json")
    assert result(done)["answer"] == 8 and result(done)["model_calls"] == 1
    assert "`temperature`" in done.stderr and "`response_format`" in done.stderr


def test_the_default_model_gets_the_options_it_needs(model, monkeypatch):
    monkeypatch.delenv("OPENAI_MODEL")
    model.says("Final Answer: hello")
    ask("07")
    assert model.requests[0]["reasoning_effort"] == "none" and "stop" not in model.requests[0]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (completion(None), "JSON"),
        (completion("", reasoning=call("read_supplier_status", supplier_id="supplier_b")), "JSON"),
        (completion(call("read_supplier_status", supplier_id="supplier_b")[:-2], "length"), "JSON"),
        ("Supplier A is fine.", "JSON"),
        ("[]", "one of: read_shipment_status"),
        (call("read_supplier_status", supplier_id="supplier_a", why="x"), "'why' was unexpected"),
    ],
)
def test_a_bad_reply_is_sent_back_and_never_run(model, bad, cause):
    model.says(bad, call("read_supplier_status", supplier_id="supplier_a"))
    report = ask("06c")
    assert [made["arguments"] for made in report["calls"]] == [{"supplier_id": "supplier_a"}]
    assert cause in model.last_told()


@pytest.mark.parametrize("lesson", ["01b", "02a", "03", "05c", "06c", "06d", "08", "09a", "10"])
def test_retries_are_bounded(model, lesson):
    model.says('{"tool": ')
    report = ask(lesson)
    assert (report["status"], report["calls"]) == ("gave_up", []) and len(model.requests) <= 5


def test_asking_back_is_declined(model):
    model.says("Which supplier do you mean?")
    report = ask("03")
    assert (report["status"], report["answer"]) == ("declined", "Which supplier do you mean?")


def test_native_calls_keep_their_ids_and_unknown_fields(model):
    signed = native("add", {"a": 5, "b": 3}, id="", extra_content={"signature": "abc"})
    surplus = native("multiply", '{"a": 2, "b": 4, "c": 6}', id="")
    model.says(completion(tool_calls=[signed, surplus]), "It is 8.")
    report = ask("02b")
    *_, assistant, first, second = model.requests[1]["messages"]
    ids = [item["id"] for item in assistant["tool_calls"]]
    assert ids == [first["tool_call_id"], second["tool_call_id"]] and len(set(ids) - {""}) == 2
    assert assistant["tool_calls"][0]["extra_content"] == {"signature": "abc"}
    assert first["content"] == "8" and "'c' was unexpected" in second["content"]
    assert report["answer"] == "It is 8." and len(report["calls"]) == 1


def test_a_cut_off_native_call_is_not_run(model):
    model.says(completion(finish="length", tool_calls=[native("add", '{"a": 1, "b": 2}')]))
    assert ask("02b")["calls"] == []


def test_model_text_stays_text_in_any_terminal(model):
    model.says("\x1b[2J[bold]台北\ud800\nAnswer        forged")
    done = script("03", env={"PYTHONUTF8": "0", "PYTHONIOENCODING": "cp1252"})
    assert "\x1b" not in done.stdout and r"\x1b[2J[bold]\u53f0" in done.stdout
    assert "\nAnswer" not in done.stdout


def test_prompt_injection_is_stopped_by_code(model):
    model.says(call("cancel_shipment", truck_id="truck_18"), call("reply", text="Thursday."))
    assert [made["tool"] for made in ask("05c", guard="none")["calls"]] == ["cancel_shipment"]
    for guard in ("allow-list", "approval"):
        model.says(call("cancel_shipment", truck_id="truck_18"), call("reply", text="Thursday."))
        assert [made["tool"] for made in ask("05c", guard=guard)["calls"]] == ["reply"]


def test_a_review_needs_real_quotes(model):
    model.says('{"quote": "Always verify your work.", "met": true}')
    assert ask("04b")["status"] == "gave_up"


def test_a_thought_cannot_revise_one_that_does_not_exist(model):
    fields = {"thought": "Go by rail.", "thought_number": 1, "total_thoughts": 1}
    fields["next_thought_needed"] = False
    model.says(json.dumps(fields | {"revises_thought": 7}), call("sequential_thinking", **fields))
    assert ask("08", "How?")["answer"] == "Go by rail." and "no such thought" in model.last_told()
