"""Many tools, large results and long chats, on scripted models and servers."""

import io
import json
import sys
from collections import Counter

import pytest
from agent_support import above_guidance, calls, run_agent, served, tool
from support import call, error, ladder

from ladder.errors import ToolFailure
from ladder.finished.context import long_results, relevance
from ladder.finished.context.long_results import LongResults
from ladder.finished.context.window import estimate
from ladder.helpers import signatures

ABOUT = "Report on this part of the depot, with every figure that the clerks have entered. " * 5
MANY = [tool(f"report_{n}", f"{n} " + "crate " * 1080, description=ABOUT) for n in range(44)]
MANY += [tool("weigh_truck", "12 tonnes", description="Give a lorry's mass.")]
LONG = "".join(f"Rule {n}: keep aisle {n} swept and dry.\n" for n in range(400))
LONG = LONG.replace("keep aisle 333 swept", "the boiler code is 4417, keep it secret")


def offered(request):
    return [entry["function"]["name"] for entry in request["tools"]]


def typed(monkeypatch, *lines):
    monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(lines)))


def test_the_tools_that_matter_are_offered_and_the_rest_can_be_found(model):
    server = served(*MANY)
    model.says("No need.")
    run_agent(server, "Weigh the truck.")
    assert "weigh_truck" in offered(model.requests[0]) and len(offered(model.requests[0])) < 15
    model.says(calls("find_tools", query="lorry mass"), calls("weigh_truck"), "Heavy.")
    assert run_agent(server, "How heavy?")["calls"][-1]["result"] == "12 tonnes"
    assert offered(model.requests[1]) == [*offered(model.requests[0]), "weigh_truck"]


def test_a_text_protocol_announces_a_found_tool_and_leaves_its_prompt_alone(model):
    model.says(call("find_tools", query="weigh_truck"), '{"answer": "x"}')
    run_agent(served(*MANY), "How heavy?", protocol="json")
    before, after = (request["messages"] for request in model.requests)
    assert after[:2] == before and "lorry" not in json.dumps(before)
    assert "lorry" in after[-1]["content"]


def test_a_large_result_is_kept_out_and_can_be_searched(model):
    model.says(calls("read"), calls("read_result", result="r1", search="boiler"), "4417.")
    report = run_agent(served(tool("read", LONG)))
    preview, found = (request["messages"][-1]["content"] for request in model.requests[1:])
    assert report["calls"][0]["result"] == LONG and "sees a part" in report["notices"]
    assert len(preview) < 4000 and "4417" not in preview and "4417" in found


def test_the_part_that_bears_on_the_question_is_shown_at_once(model):
    model.says(calls("read"), "4417.")
    run_agent(served(tool("read", LONG)), "What is the boiler code?")
    assert "4417" in model.last_told()


@pytest.mark.parametrize(
    "text", [LONG, "x" * 9000, "倉庫" * 3000, " " * 20_000, json.dumps([LONG])]
)
def test_pages_are_small_and_lose_nothing(text):
    held = LongResults()
    kept = held.results[held.keep(text, 500)]
    pages = [kept.page(number + 1) for number in range(len(kept.pages))]
    assert "".join(pages) == text and max(map(estimate, pages)) <= 510
    with pytest.raises(ToolFailure, match=f"only {len(pages)} pages"):
        held.read("r1", page=len(pages) + 1)


def test_a_result_is_gone_through_once_however_often_it_is_read(model, monkeypatch):
    work = Counter()

    def count(owner, name):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda text: work.update({name: len(text)}) or real(text))

    count(long_results, "estimate")
    count(relevance, "terms")
    text = LONG * 30
    reads = [{"page": 2}, {"page": 9}, {"search": "boiler"}, {"search": "aisle"}]
    steps = (calls("read_result", result="r1", **how) for how in reads)
    model.says(calls("read"), *steps, "Done.")
    report = run_agent(served(tool("read", text)))
    assert len(report["calls"]) == 5 and "4417" in report["calls"][3]["result"]
    assert len(text) <= work["estimate"] < 1.1 * len(text) > work["terms"] >= len(text)


@pytest.mark.parametrize("text", ["line\n" * 50_000, "x" * 250_000], ids=["lines", "one line"])
@pytest.mark.parametrize("failed", [False, True])
def test_a_large_result_is_printed_in_short(model, text, failed):
    model.says(calls("read"), "Done.")
    given = {"content": [{"type": "text", "text": text}], "isError": failed}
    shown = ladder("agent", "Go.", "--server", served(tool("read", given))).stdout
    assert "more characters)" in shown and len(shown) < 8000 and shown.count("\n") < 100


def test_a_turn_of_many_results_sets_the_oldest_aside(model):
    model.says(*(calls("read", bay=n) for n in range(11)), "Done.")
    report = run_agent(served(tool("read", LONG[:3500])))
    assert report["answer"] == "Done." and "set aside" in report["notices"]
    assert "kept as r1" in model.requests[-1]["messages"][3]["content"]


@pytest.mark.parametrize("protocol", ["native", "guided", "react"])
def test_a_long_chat_goes_on_with_a_stable_prefix_and_remembers(model, monkeypatch, protocol):
    above_guidance(monkeypatch)
    replies = [calls("report_3"), "Fine."]
    if protocol == "react":
        replies = ["Action: report_3\nAction Input: {}", "Final Answer: Fine."]
    model.says(*replies * 17)
    detail = "Put in every crate, bay, truck, clerk and gate. " * 7  # So that summaries fill up.
    questions = (f"Give report {n % 3} for week {n}. {detail}" for n in range(15))
    typed(monkeypatch, *questions, "Which locker is mine?")
    report = run_agent(served(*MANY), "My locker is 7781.", chat=True, protocol=protocol)
    endings = [event.text for event in report["run"].events if event.kind == "ended"]
    assert endings == ["Fine."] * 17 and "summarised" in report["notices"]
    sent = [request["messages"] for request in model.requests]
    shown = signatures.describe if protocol == "guided" else dict
    tools = ([shown(t["function"]) for t in r.get("tools", [])] for r in model.requests)
    assert max(len(json.dumps(both)) for both in zip(sent, tools, strict=True)) < 28_100
    changes = sum(new[: len(old)] != old for old, new in zip(sent, sent[1:], strict=False))
    assert changes == report["notices"].count("summarised") < 17
    assert "7781" not in json.dumps(sent[-3]) and "7781" in json.dumps(sent[-1])


def test_a_server_with_a_smaller_context_is_believed(model):
    def small(request):
        too_long = len(json.dumps(request)) > 4000
        return error(400, "Too long", code="context_length_exceeded") if too_long else "Fits."

    model.says(small)
    report = run_agent(served(*MANY))
    assert report["answer"] == "Fits." and "--context-tokens" in report["notices"]


def test_the_servers_own_count_of_tokens_is_heeded(model):
    model.says(calls("read") | {"usage": {"prompt_tokens": 400}}, "Done.")
    assert "sees a part" in run_agent(served(tool("read", LONG[:3500])))["notices"]


def test_a_question_that_cannot_fit_ends_only_its_own_turn(model, monkeypatch):
    model.says("Hello.")
    typed(monkeypatch, "Remember the rope.", "word " * 9000, "Hi.")
    report = run_agent(served(tool("a")), "", chat=True)
    labels = [event.label for event in report["run"].events if event.kind == "ended"]
    assert labels == ["Answer", "Gave up", "Answer"] and "rope" in json.dumps(model.requests[-1])
