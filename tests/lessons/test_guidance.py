"""The method in `demos/helpers/guidance.py`, with scripted replies that fit their schemas."""

import json

import jsonschema
import pytest
from ladder.helpers.guidance import MOST_CHOICES, decide
from ladder.helpers.guidance_checks import MANY
from ladder.helpers.retelling import compact, phrases, pieces, retell
from ladder.helpers.signatures import describe, fields, simplified

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def tool(name, /, **parameters):
    return {"name": name, "description": "Scripted.", "parameters": fields(**parameters)}


TOOLS = [tool("find", name=TEXT), tool("locker", number=NUMBER), tool("clear", code=TEXT)]
MANY_TOOLS = [*TOOLS, *(tool(f"other{n}", code=TEXT) for n in range(MANY))]
WRITERS = ("clear", "swap")
FOUND = ("find", {"name": "Pim"}, '{"locker": 14, "tag": "LK-7"}')


def conversation(request, *steps):
    messages = [{"role": "user", "content": request}]
    for at, (name, arguments, result) in enumerate(steps):
        call = {"id": str(at), "function": {"name": name, "arguments": json.dumps(arguments)}}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": str(at), "content": result})
    return messages


class Model:
    """It proposes these calls in turn, and then replies. `answers` are for the narrow questions."""

    def __init__(self, *calls, missing="more", lead=("none", "none"), **answers):
        self.lead = lead
        self.calls, self.missing, self.scenes, self.menus = list(calls), missing, [], []
        self.answers = {"wants": "information", "go_ahead": True, "numbers": []}
        self.answers |= {"is_about": "small talk", "fits": False, "changes": ["one"]} | answers

    def __call__(self, messages, schema):
        text = messages[-1]["content"]
        if "anyOf" not in schema:
            *reasons, last = schema["properties"]
            usual = {"is_for": "changing" if text.startswith(WRITERS) else "reading"}
            usual["call"] = "failed" if text.startswith("Error") else "done"
            answer = (usual | self.answers)[last]
            answer = answer(text) if callable(answer) else answer
            return json.dumps(dict.fromkeys(reasons, "scripted") | {last: answer})
        forms = {
            form["properties"]["tool"]["const"]: form["properties"] for form in schema["anyOf"]
        }
        if "none" in forms:
            self.offered = {name: form["lead"].get("enum") for name, form in forms.items()}
            self.blind = text
            return json.dumps(dict(zip(["lead", "tool"], self.lead, strict=True)))
        self.scenes.append(text)
        self.menus.append(list(forms))
        name, arguments = self.calls.pop(0) if self.calls else ("reply", None)
        own = {"tool": name, "arguments": arguments, "missing": self.missing}
        return json.dumps({k: own.get(k, v.get("enum", ["?"])[0]) for k, v in forms[name].items()})


def called(step):
    return [(step.call["name"], step.call["arguments"])] if step.call else []


def test_a_value_from_a_result_is_passed_on_with_the_reasoning():
    step = decide(conversation("Pim's locker?", FOUND), TOOLS, Model(("locker", {"number": 14})))
    assert called(step) == [("locker", {"number": 14})] and "closest: locker: 14" in step.reasoning


@pytest.mark.parametrize(
    "made_up", [("locker", {"number": 123}), ("find", {"name": "Pim-99"}), ("find", {"name": "Al"})]
)
def test_a_made_up_value_bars_its_tool(made_up):
    step = decide(conversation("Where is Pim?"), TOOLS, model := Model(made_up))
    assert not step.call and "neither the request nor a result" in step.reasoning
    assert made_up[0] in model.menus[0] and made_up[0] not in model.menus[1]


@pytest.mark.parametrize(
    ("request_", "schema", "value"),
    [
        ("Take 8% off", NUMBER, 0.08),
        ("Add 5,000", NUMBER, 5000),
        ("Locker vierzehn", NUMBER, 14),
        ("Is the lamp lit?", {"type": "boolean"}, True),
        ("Show /a1/b, notes.txt", TEXT, "/a1/b/notes.txt"),
    ],
)
def test_a_value_in_another_form_is_not_made_up(request_, schema, value):
    model = Model(("use", {"it": value}), numbers=[14] * ("vierzehn" in request_))
    assert decide(conversation(request_), [tool("use", it=schema)], model).call


@pytest.mark.parametrize(
    ("wants", "go_ahead", "runs"),
    [("information", True, False), ("action", False, False), ("action", True, True)],
)
def test_a_write_needs_both_judgements(wants, go_ahead, runs):
    model = Model(("clear", {"code": "LK-7"}), wants=wants, go_ahead=go_ahead)
    assert bool(decide(conversation("Pim's locker", FOUND), TOOLS, model).call) == runs


def test_when_nothing_is_missing_only_a_change_that_is_still_due_is_made():
    def model():
        return Model(("clear", {"code": "LK-7"}), missing=None, wants="action")

    assert decide(conversation("Clear Pim's locker", FOUND), TOOLS, model()).call
    done = ("clear", {"code": "Pim"}, "OK")
    assert not decide(conversation("Clear Pim's locker", FOUND, done), TOOLS, model()).call


def test_a_refused_or_repeated_write_is_not_replaced_by_another():
    tools, writes = [*TOOLS, tool("swap", code=TEXT)], [(n, {"code": "LK-7"}) for n in WRITERS]
    model = Model(*writes, wants="action", go_ahead=lambda text: "Action: swap" in text)
    assert not decide(conversation("Clear LK-7"), tools, model).call and len(model.menus) == 2
    model = Model(*writes, wants="action")
    assert not decide(conversation("Clear LK-7", (*writes[0], "OK")), tools, model).call


@pytest.mark.parametrize(("missing", "writes"), [("clearing it", True), ("a list", False)])
def test_a_second_choice_writes_only_if_what_is_missing_is_a_change(missing, writes):
    def wants(text):
        return "information" if text == "Request: a list" else "action"

    model = Model(FOUND[:2], ("clear", {"code": "LK-7"}), missing=missing, wants=wants)
    assert bool(decide(conversation("Pim's locker", FOUND), TOOLS, model).call) == writes


@pytest.mark.parametrize("wants", ["action", "information"])
def test_the_answer_is_told_of_a_change_that_was_not_made(wants):
    step = decide(conversation("Pim's locker", FOUND), TOOLS, Model(wants=wants))
    assert ("Nothing was changed" in step.to_answer[-1]["content"]) == (wants == "action")


@pytest.mark.parametrize("fits", [True, False])
def test_a_lone_tool_that_fits_is_used_though_the_model_would_reply(fits):
    model = Model(("reply", None), FOUND[:2], fits=fits)
    step = decide(conversation("Pim's locker?"), TOOLS[:1], model)
    assert called(step) == [FOUND[:2]] * fits and model.menus[1:] == [["find"]] * fits


@pytest.mark.parametrize(
    ("use", "runs"), [("reading", True), ("calculating", True), ("sending", False)]
)
def test_an_unmarked_tool_that_reads_or_calculates_serves_a_question(use, runs):
    assert bool(decide(conversation("Pim?"), TOOLS, Model(FOUND[:2], is_for=use)).call) == runs


@pytest.mark.parametrize(
    ("request_", "value", "runs"),
    [
        ("北京今天天气怎么样？", "北京", True),
        ("Where is truck 12?", "truck_12", True),
        ("Who are our newest customers?", "SELECT name FROM customers LIMIT 5", True),
        ("Who has LK-70?", "LK-7", False),
        ("Where is shipment S-99?", "C-99", False),
    ],
)
def test_a_text_is_known_by_its_words_and_a_code_only_whole(request_, value, runs):
    step = decide(conversation(request_), TOOLS, Model(("find", {"name": value})))
    assert bool(step.call) == runs


@pytest.mark.parametrize(
    ("second", "missing", "changes", "runs"),
    [
        ("swap", "more", 1, False),
        ("swap", "more", 2, True),
        ("clear", None, 1, False),
        ("clear", None, 2, True),
        ("clear", "more", 1, True),
    ],
)
def test_a_further_write_is_set_against_the_checklist(second, missing, changes, runs):
    done = conversation("LK-7 and LK-8", ("clear", {"code": "LK-7"}, "OK"))
    answers = {"wants": "action", "changes": ["one"] * changes}
    model = Model((second, {"code": "LK-8"}), missing=missing, **answers)
    assert bool(decide(done, [*TOOLS, tool("swap", code=TEXT)], model).call) == runs


@pytest.mark.parametrize("steps", [[FOUND], [("clear", {"code": "7"}, "Error: no\nTry again")]])
def test_the_answer_is_told_of_a_write_that_was_refused_or_failed(steps):
    model = Model(("clear", {"code": "LK-7"}), missing=None, wants="action", go_ahead=False)
    step = decide(conversation("Clear LK-7", *steps), TOOLS, model)
    assert "Nothing was changed" in step.to_answer[-1]["content"]


def test_a_lead_keeps_its_type_and_is_never_cut_short():
    result = json.dumps({"town": "Zürich", "shelf": 200, "link": "x" * 90})
    model = Model(FOUND[:2], lead=("town: Zürich", "town"))
    tools = [*TOOLS[:2], tool("town", name=TEXT)]
    step = decide(conversation("Pim?", (*FOUND[:2], result)), tools, model)
    assert called(step) == [("town", {"name": "Zürich"})]
    assert model.offered["town"] == ["town: Zürich"] and model.offered["locker"] == ["shelf: 200"]


def test_a_conversation_in_any_legal_form_is_retold():
    messages = conversation([{"type": "text", "text": "दिल्ली का मौसम"}], FOUND)
    messages[1]["tool_calls"][0]["function"]["arguments"] = "{broken"
    story = retell([{"role": "developer", "content": "Be brief."}, *messages])
    assert story.instructions == "Be brief." and story.steps[0].call == "find()"
    assert "दिल्ली" in phrases(story.request)
    assert decide(conversation("Time?"), [{"name": "now"}], Model(("now", {}))).call


@pytest.mark.parametrize(("use", "runs"), [("reading", True), ("calculating", False)])
def test_a_lone_tool_that_does_not_fit_may_look_up_but_not_calculate(use, runs):
    model = Model(FOUND[:2], is_for=use, fits=False)
    assert bool(decide(conversation("Pim?"), TOOLS[:1], model).call) == runs


def test_a_servers_mark_outranks_the_models_view_of_a_tool():
    asked = conversation("Pim's locker?")
    assert not decide(asked, TOOLS, Model(FOUND[:2]), reads_only={"find": False}).call


def test_a_repeated_call_ends_in_an_answer_unless_work_is_under_way():
    model = Model(FOUND[:2], missing=None)
    step = decide(conversation("Pim's locker?", FOUND), TOOLS, model)
    assert not step.call and "LK-7" in step.to_answer[-1]["content"] and len(model.scenes) == 1
    waiting = conversation("Pim's locker?", (*FOUND[:2], "Searching"))
    assert decide(waiting, TOOLS, Model(FOUND[:2], call="under way")).call


def test_a_read_is_made_again_after_a_write_but_a_write_never():
    done = conversation("Clear Pim's", FOUND, cleared := ("clear", {"code": "LK-7"}, "OK"))
    assert decide(done, TOOLS, Model(FOUND[:2], wants="action")).call
    assert not decide(done, TOOLS, Model(cleared[:2], wants="action")).call


def test_a_failure_is_shown_once_and_again_for_the_answer():
    failed = ("locker", {"number": 7}, "Error: no such locker")
    model = Model(failed[:2])
    step = decide(conversation("Pim's locker?", FOUND, failed), TOOLS, model)
    assert ["no such locker" in scene for scene in model.scenes] == [True, False]
    assert "no such locker" in step.to_answer[-1]["content"]
    decide(conversation("Pim's locker?", failed, FOUND), TOOLS, model := Model())
    assert "no such locker" not in model.scenes[0]


def test_a_call_that_is_demanded_is_made_even_if_doubted():
    model = Model(doubtful := ("locker", {"number": 123}))
    step = decide(conversation("Hello"), TOOLS[1:2], model, must_call=True)
    assert called(step) == [doubtful] and model.menus == [["locker"]]


def test_of_many_tools_the_model_sees_those_that_it_picked():
    model = Model(FOUND[:2], tools=["find", "locker", "find", "other1", "other2"])
    assert decide(conversation("Where is Pim?"), MANY_TOOLS, model).call
    assert (
        model.menus == [["reply", "find", "locker", "other1", "other2"]]
        and "other3" not in model.scenes[0]
    )


def test_of_many_tools_others_are_picked_for_what_is_still_missing():
    def picks(text):
        return ["locker" if "left: its size" in text else "find"] * 5

    model = Model(FOUND[:2], wanted := ("locker", {"number": 14}), missing="its size", tools=picks)
    assert called(decide(conversation("Pim's locker?", FOUND), MANY_TOOLS, model)) == [wanted]


def test_among_many_tools_a_change_begins_with_a_look():
    change, look = ("clear", {"code": "LK-7"}), ("other3", {"code": "LK-7"})
    answers = {"tools": ["clear"] * 5, "shown_by": "other3", "wants": "action"}
    assert called(decide(conversation("Clear LK-7"), MANY_TOOLS, Model(change, **answers))) == [
        look
    ]
    seen = conversation("Clear LK-7", (*look, "A coat"))
    assert called(decide(seen, MANY_TOOLS, Model(change, **answers))) == [change]


def test_a_look_is_never_a_write():
    change = ("clear", {"code": "LK-7"})
    model = Model(change, tools=["clear"] * 5, shown_by="other3", wants="action")
    step = decide(conversation("Clear LK-7"), MANY_TOOLS, model, reads_only={"other3": False})
    assert called(step) == [change]


@pytest.mark.parametrize(("is_about", "calls"), [("a particular thing", 1), ("small talk", 0)])
def test_a_reply_before_any_lookup_is_only_for_talk(is_about, calls):
    model = Model(("reply", None), FOUND[:2], is_about=is_about)
    assert len(called(decide(conversation("Where is Pim?"), TOOLS, model))) == calls


def test_a_stuck_model_matches_a_value_with_a_tool_without_seeing_the_request():
    model = Model(lead=("locker: 14", "locker"))
    step = decide(conversation("How overdue is Pim?", FOUND), TOOLS, model)
    assert called(step) == [("locker", {"number": 14})] and "overdue" not in model.blind
    assert model.offered["locker"] == ["locker: 14"] and "find" not in model.offered


def test_a_lead_never_writes():
    model = Model(wants="action")
    asked = conversation("Pim?", FOUND)
    replies = iter([("tag: LK-7", "clear"), ("none", "none")])

    def ask(messages, schema):
        if "I have" in messages[-1]["content"]:
            model.lead = next(replies)
        return model(messages, schema)

    assert not decide(asked, TOOLS, ask).call and "clear" not in model.offered


def test_after_three_failures_no_more_is_tried():
    failures = [("find", {"name": name}, "Error: nobody") for name in ("Pim V", "Pim", "V")]
    model = Model(lead=("Pim", "locker"))
    assert not decide(conversation("Pim V?", *failures), TOOLS, model).call
    assert len(model.scenes) == 1


@pytest.mark.parametrize("reply", ['{"given": "Pi', "[]", '{"tool": "erase", "arguments": {}}'])
def test_a_reply_off_its_schema_is_never_a_call(reply):
    with pytest.raises(ValueError):
        decide(conversation("Where is Pim?"), TOOLS, lambda *_: reply)


def test_a_long_result_is_quoted_freely():
    long = "\n".join(f"line {n}" for n in range(MOST_CHOICES + 1))
    step = decide(conversation("Pim?", (*FOUND[:2], long)), TOOLS, Model())
    assert "closest: ?" in step.reasoning


def test_earlier_turns_and_instructions_are_kept():
    first = [{"role": "system", "content": "Be brief."}, *conversation("Pim?", FOUND)]
    story = retell([*first, {"role": "assistant", "content": "14"}, *conversation("Its tag?")])
    assert (story.instructions, story.request, story.steps) == ("Be brief.", "Its tag?", [])
    assert "LK-7" in story.earlier and "You replied: 14" in story.earlier


def test_what_can_be_quoted():
    record = {"rows": [{"größe": 5.8, "ok": None, "name": "Pim V"}], "ids": [1, 2]}
    wanted = ["größe: 5.8", "ok: null", "name: Pim V", "ids: [1, 2"]
    text = json.dumps(record, indent=2, ensure_ascii=False)
    assert json.loads(compact(text)) == record and pieces(compact(text)) == wanted
    assert pieces('Say "a"\n\n\tb\\c') == ["Say a", "b c"]
    assert phrases("is Pim Vasko's in LK-7?") == ["Pim", "Pim Vasko", "Vasko", "LK-7"]
    assert phrases("It leaks. Why?") == ["It", "It leaks", "leaks", "Why"]


def test_a_schema_is_simplified_without_bending_a_value():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}
    schema = {"$defs": {"node": node}, "required": ["n", "gone"]}
    schema["properties"] = {"n": NUMBER | {"maximum": 9}, "to": {"$ref": "#/$defs/node"}}
    jsonschema.validate({"n": 50, "to": {"next": {}}}, simplified(schema))
    assert simplified(schema)["required"] == ["n"]
    assert describe({"name": "f", "parameters": schema}).startswith("f(n: number, to?: {next?: {")
