"""The method in `demos/helpers/guidance.py`, with scripted replies that fit their schemas."""

import json

import jsonschema
import pytest
from ladder.helpers.guidance import MANY, MOST_CHOICES, decide
from ladder.helpers.retelling import compact, phrases, pieces, retell
from ladder.helpers.signatures import describe, fields, simplified

TEXT, NUMBER = {"type": "string"}, {"type": "number"}


def tool(name, /, **parameters):
    return {"name": name, "description": "Scripted.", "parameters": fields(**parameters)}


TOOLS = [tool("find", name=TEXT), tool("locker", number=NUMBER), tool("clear", code=TEXT)]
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
        self.answers |= {"is_about": "small talk"} | answers

    def __call__(self, messages, schema):
        text = messages[-1]["content"]
        if "anyOf" not in schema:
            *reasons, last = schema["properties"]
            usual = {"effect": "a change" if text.startswith("clear") else "none"}
            usual["changes_something"] = True
            usual["call"] = "failed" if text.startswith("Error") else "done"
            return json.dumps(
                dict.fromkeys(reasons, "scripted") | {last: (usual | self.answers)[last]}
            )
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
    return [(call["name"], call["arguments"]) for call in step.calls]


def test_a_value_from_a_result_is_passed_on_with_the_reasoning():
    step = decide(conversation("Pim's locker?", FOUND), TOOLS, Model(("locker", {"number": 14})))
    assert called(step) == [("locker", {"number": 14})] and "closest: locker: 14" in step.reasoning


@pytest.mark.parametrize(
    "made_up", [("locker", {"number": 123}), ("find", {"name": "Pim-99"}), ("find", {"name": "Al"})]
)
def test_a_made_up_value_bars_its_tool(made_up):
    step = decide(conversation("Where is Pim?"), TOOLS, model := Model(made_up))
    assert not step.calls and "neither the request nor a result" in step.reasoning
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
    assert decide(conversation(request_), [tool("use", it=schema)], model).calls


@pytest.mark.parametrize(
    ("wants", "go_ahead", "runs"),
    [("information", True, False), ("action", False, False), ("action", True, True)],
)
def test_a_write_needs_both_judgements(wants, go_ahead, runs):
    model = Model(("clear", {"code": "LK-7"}), wants=wants, go_ahead=go_ahead)
    assert bool(decide(conversation("Pim's locker", FOUND), TOOLS, model).calls) == runs


def test_no_write_follows_a_note_that_nothing_is_missing():
    model = Model(("clear", {"code": "LK-7"}), missing="nothing", wants="action")
    assert not decide(conversation("What is in Pim's locker?", FOUND), TOOLS, model).calls


def test_a_servers_mark_outranks_the_models_view_of_a_tool():
    asked = conversation("Pim's locker?")
    assert not decide(asked, TOOLS, Model(FOUND[:2]), reads_only={"find": False}).calls


def test_a_repeated_call_ends_in_an_answer_unless_work_is_under_way():
    model = Model(FOUND[:2], missing="nothing")
    step = decide(conversation("Pim's locker?", FOUND), TOOLS, model)
    assert not step.calls and "LK-7" in step.to_answer[-1]["content"] and len(model.scenes) == 1
    waiting = conversation("Pim's locker?", (*FOUND[:2], "Searching"))
    assert decide(waiting, TOOLS, Model(FOUND[:2], call="under way")).calls


def test_a_read_is_made_again_after_a_write_but_a_write_never():
    done = conversation("Clear Pim's", FOUND, cleared := ("clear", {"code": "LK-7"}, "OK"))
    assert decide(done, TOOLS, Model(FOUND[:2], wants="action")).calls
    assert not decide(done, TOOLS, Model(cleared[:2], wants="action")).calls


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
    many = [*TOOLS, *(tool(f"other{n}") for n in range(MANY))]
    model = Model(FOUND[:2], tools=["find", "locker", "find", "other1", "other2"])
    assert decide(conversation("Where is Pim?"), many, model).calls
    assert (
        model.menus == [["reply", "find", "locker", "other1", "other2"]]
        and "other3" not in model.scenes[0]
    )


@pytest.mark.parametrize(("is_about", "calls"), [("a particular thing", 1), ("small talk", 0)])
def test_a_reply_before_any_lookup_is_only_for_talk(is_about, calls):
    model = Model(("reply", None), FOUND[:2], is_about=is_about)
    assert len(decide(conversation("Where is Pim?"), TOOLS, model).calls) == calls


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

    assert not decide(asked, TOOLS, ask).calls and "clear" not in model.offered


def test_after_three_failures_no_more_is_tried():
    failures = [("find", {"name": name}, "Error: nobody") for name in ("Pim V", "Pim", "V")]
    model = Model(lead=("Pim", "locker"))
    assert not decide(conversation("Pim V?", *failures), TOOLS, model).calls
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
    assert phrases("¿Y LK-7?") == ["Y", "Y LK-7", "LK-7"]


def test_a_schema_is_simplified_without_bending_a_value():
    node = {"type": "object", "properties": {"next": {"$ref": "#/$defs/node"}}}
    schema = {"$defs": {"node": node}, "required": ["n", "gone"]}
    schema["properties"] = {"n": NUMBER | {"maximum": 9}, "to": {"$ref": "#/$defs/node"}}
    jsonschema.validate({"n": 50, "to": {"next": {}}}, simplified(schema))
    assert simplified(schema)["required"] == ["n"]
    assert describe({"name": "f", "parameters": schema}).startswith("f(n: number, to?: {next?: {")
