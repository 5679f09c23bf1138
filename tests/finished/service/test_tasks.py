"""A task is done whole or declined whole: by the rules, and by a scripted model."""

import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest
from ladder.helpers.agent_database import Database, read_only_uri
from ladder.helpers.agent_memory import Memory
from service_support import assemble, model_planner, scripted, step, steps, stored, todos
from starlette.testclient import TestClient
from support import ROOT

from ladder.finished.service.agent import PlanStep
from ladder.finished.service.plan_prompt import what_is_known
from ladder.finished.service.refusal import Refusal
from ladder.finished.service.tools import Tools
from ladder.finished.service.web import make_app
from ladder.helpers import agent_database as storage


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


@pytest.fixture
def agent(database, model):
    return assemble(database, model_planner())


DONE = [
    ("what's the weather in Paris? Add umbrella to my todo list", ["umbrella"], {}),
    ("check the weather in Paris\nadd umbrella to my todo list", ["umbrella"], {}),
    ("add milk to my todo list\r\nadd eggs to my todo list", ["milk", "eggs"], {}),
    ("calculate 17 * 23 and add the total to my todo list", ["391"], {}),
    ("calculate 17 * 23 and remember this as budget", [], {"budget": 391}),
    ("calculate 2+2, add it to my todo list and remember it as x", ["4"], {"x": 4}),
    ("remember that my job is working as a nurse", [], {"job": "working as a nurse"}),
    ("remember my town as Hull", [], {"town": "Hull"}),
    ("remember 12 Elm Street as home", [], {"home": "12 Elm Street"}),
    ("remember that my shop is 'Nuts and Bolts'", [], {"shop": "Nuts and Bolts"}),
    ("calculate 1/2 divided by 1/4", [], {"last_result": 2}),
    ("calculate 25!/29*29", [], {"last_result": 15511210043330985984000000}),
    ("calculate (10**20/3) % 10", [], {"last_result": pytest.approx(10 / 3)}),
    ("Calculate 2 Plus 3", [], {"last_result": 5}),
    ("what is my todo list", [], {}),
    ("search for truck 12 and please add call the port to my todo list", ["call the port"], {}),
    ("calculate 15% of 200", [], {"last_result": 30}),
]
DECLINED = [
    ("add milk to my todo list and eggs to my todo list", "eggs to my todo list"),
    ("remember 5 as x and 6 as y", "6 as y"),
    ("calculate 2+2; 3+3", "3+3"),
    ("add hat to my todo list if it rains", "if it rains"),
    ("check the weather in Paris and London", "London"),
    ("check the weather in Paris tomorrow", "tomorrow"),
    ("check the weather in my city", "my city"),
    ("check the weather in Oslo and add the forecast to my todo list", "the forecast"),
    ("search for truck 12 and email it", "email it"),
    ("add 'a' and 'b' to my todo list", "add 'a'"),
    ("remember the code as 1234", "the code"),
    ("remember today's temperature in Madrid as t", "today's temperature"),
    ("remember that my budget is 17 * 23", "17 * 23"),
    ("look up the weather in Paris", "weather in Paris"),
    ("add milk to the shopping list and eggs to my todo list", "shopping list"),
    ("add a todo to ring the port and find the keys", "ring the port"),
    (".", "not understood"),
]


@pytest.mark.parametrize(("task", "listed", "values"), DONE)
def test_the_rules_do_all_of_a_task(database, task, listed, values):
    assert assemble(database).process_task("a", task)["status"] == "completed"
    texts, kept = stored(database)
    assert texts == listed and {key: kept[key] for key in values} == values
    assert kept.keys() <= {*values, "last_result"}


@pytest.mark.parametrize(("task", "part"), DECLINED)
def test_the_rules_decline_all_of_a_task_and_name_the_part(database, task, part):
    reply = assemble(database).process_task("a", task)
    assert reply["status"] == "declined" and part in reply["message"]
    assert stored(database) == ([], {})


def test_the_model_sees_memory_and_todos(agent, database, model):
    Memory(database).add("a", values={"manager": "P"})
    Tools(database, ROOT).call("a", "todo_add", {"text": "oil the hinge"}, "k")
    model.says(scripted([step("Who is my manager?", "recall", key="manager")]))
    assert agent.process_task("a", "Who is my manager?")["results"][0]["result"] == "P"
    told = model.requests[0]["messages"][-1]["content"]
    assert '"manager" = "P"' in told and "1. oil the hinge" in told


def test_a_large_memory_is_cut_to_what_bears_on_the_task():
    listed = [{"id": n, "text": f"job {n} " * 99, "done": False} for n in range(2, 2000)]
    known = what_is_known(
        "the zebra is fed", {}, [{"id": 1, "text": "feed zebra", "done": False}, *listed]
    )
    assert "1. feed zebra" in known and "1999. job" in known and "1969 more" in known
    assert len(known) < 8000


@pytest.mark.parametrize(
    ("word", "answer", "expected"),
    [
        ("if", "yes", ["umbrella", "boots"]),
        ("if", "no", ["hat"]),
        ("unless", "yes", ["hat"]),
        ("unless", "no", ["umbrella", "boots"]),
    ],
)
def test_a_step_depends_on_an_earlier_result(agent, database, model, word, answer, expected):
    when = f"{word} it rains in London"
    written = [
        step(when, "weather", location="London"),
        step("add umbrella", "todo_add", when, text="umbrella"),
        step("and boots", "todo_add", when, text="boots"),
        step("else add hat", "todo_add", "otherwise", text="hat"),
    ]
    model.says(scripted(written, answer=answer))
    reply = agent.process_task("a", f"{when} add umbrella and boots, else add hat")
    assert reply["status"] == "completed" and stored(database)[0] == expected
    assert sum("London: cloudy" in str(request) for request in model.requests) == 1
    assert [bool(done.get("skipped")) for done in reply["results"][1:]] == [
        text not in expected for text in ("umbrella", "boots", "hat")
    ]


@pytest.mark.parametrize("verdict", ["unknown", "I cannot say."])
def test_a_condition_that_cannot_be_judged_fails_the_task(agent, database, model, verdict):
    task = "add coal if the shed is empty"
    coal = step(task, "todo_add", "if the shed is empty", text="coal")
    model.says(scripted([coal], answer=verdict))
    assert agent.process_task("a", task)["status"] == "failed"
    assert stored(database) == ([], {})


def test_a_value_is_read_out_of_a_result(agent, database, model):
    written = [
        step("Find the forklifts' bay", "search", query="forklifts"),
        step("keep it as bay", "remember", key="bay", value="{step1}"),
    ]
    model.says(scripted(written, answer="bay 4"))
    agent.process_task("a", "Find the forklifts' bay and keep it as bay")
    assert stored(database)[1]["bay"] == "bay 4" and "overnight in bay 4" in model.last_told()


TAPE = step("Add tape", "todo_add", text="tape")


@pytest.mark.parametrize(("tool", "done"), [("todo_finish", True), ("todo_reopen", False)])
def test_a_step_can_name_the_todo_that_an_earlier_one_added(agent, model, tool, done):
    model.says(scripted([TAPE, step("mark it", tool, id="{step1}")], names={"TAPE": "tape"}))
    last = agent.process_task("a", "Add tape, mark it")["results"][-1]
    assert last["result"] == {"id": 1, "text": "tape", "done": done}


FAX = "and fax the order"
FORECAST = "Keep Oslo's forecast as f"
ANSWERS = {
    FAX: ["device"],
    "然后发传真": ["device"],
    "and glue": ["add"],
    "Add tape and twine": ["add", "add"],
    "What is my limit?": ["answer"],
    FORECAST: ["answer", "store"],
}


@pytest.mark.parametrize(
    ("task", "written", "cause"),
    [
        (f"Add tape {FAX}", [TAPE, step(FAX, "cannot")], FAX),
        (f"Add tape {FAX}", [TAPE], FAX),
        (f"Add tape {FAX}", [TAPE, step(FAX, "todo_add", text="fax the order")], FAX),
        (f"Add tape {FAX}", [TAPE, step(FAX, "search", query="the order")], FAX),
        ("加胶带然后发传真", [step("加胶带", "todo_add", text="胶带")], "然后发传真"),
        ("Add tape and glue", [TAPE], "'and glue' needs a further step"),
        ("Add tape and twine", [TAPE | {"part": "Add tape and twine"}], "needs a further step"),
        ("Add tape if the roll is used up", [TAPE], "task has a condition"),
        ("Add tape", [TAPE | {"when": "if {step1}"}], "plan has a condition"),
        ("Add tape", [TAPE | {"when": "otherwise"}], "Only a step after"),
        ("Add tape; halve 9", [TAPE, step("halve 9", "calculator", expression="half")], "half"),
        ("Add tape", [{"tool": 5}], "a list"),
        ("Add tape", [], "no steps"),
        ("Add tape", [step("Add tape", "todo_add", text="Call the vet")], "does not give"),
        ("Code 0472", [step("Code 0472", "remember", key="code", value=472)], "does not give"),
        (
            "Add tape. What is my limit?",
            [TAPE, step("What is my limit?", "remember", key="limit", value="{step1}")],
            "does not ask to keep",
        ),
        (FORECAST, [step(FORECAST, "remember", key="f", value="Oslo's forecast")], "to look up"),
    ],
)
def test_half_a_plan_never_runs(agent, database, model, task, written, cause):
    model.says(scripted(written, asks=ANSWERS, condition="used up" in task))
    reply = agent.process_task("a", task)
    assert reply["status"] == "declined" and cause in reply["message"]
    assert stored(database) == ([], {})


def test_a_plan_does_not_run_if_a_question_about_it_gets_no_answer(agent, database, model):
    model.says(scripted([TAPE]), "I cannot say.")
    assert agent.process_task("a", "Add tape")["status"] == "declined"
    assert stored(database) == ([], {})


def test_a_second_plan_may_not_lose_what_the_first_had_right(agent, database, model):
    glue = step("and glue", "remember", key="glue", value="glue")
    lookups = [step("Add tape", "search", query="tape"), step("and glue", "search", query="glue")]
    first, second = scripted([TAPE, glue], asks=ANSWERS), scripted(lookups)
    model.says(first, first, first, first, second)
    assert "'Add tape' needs a" in agent.process_task("a", "Add tape and glue")["message"]


def test_words_that_are_unclear_alone_are_asked_about_within_their_task(agent, database, model):
    reply = scripted([TAPE, step("call Jo", "todo_add", text="call Jo")])
    alone = '{"means": "scripted", "asks": ["device"]}'
    model.says(lambda sent: alone if model.last_told() == "Words: call Jo" else reply(sent))
    agent.process_task("a", "Add tape, call Jo")
    assert stored(database)[0] == ["tape", "call Jo"]


def test_a_change_that_nobody_asked_for_never_runs(agent, database, model):
    Tools(database, ROOT).call("a", "todo_add", {"text": "Call the vet"}, "k")
    written = [step("Hello there", "cannot"), TAPE, step("Call the vet", "todo_delete", id=1), TAPE]
    model.says(scripted(written, asks={"Hello there": ["nothing"], "Add tape": ["add"]}))
    assert agent.process_task("a", "Hello there. Add tape")["status"] == "completed"
    assert stored(database)[0] == ["Call the vet", "tape"]


def test_references_move_up_when_a_step_is_dropped(agent, database, model):
    when = "if my limit is over 5"
    written = [
        step(when, "calculator", expression="limit > 5"),
        step("halve 8", "calculator", expression="8 / 2"),
        step("keep it as x", "remember", when, key="x", value="{step2}"),
    ]
    model.says(scripted(written, asks={when: ["nothing"]}, answer="yes"))
    reply = agent.process_task("a", f"{when}, halve 8 and keep it as x")
    assert len(reply["plan"]) == 2 and stored(database)[1]["x"] == 4


def test_no_value_is_read_out_of_an_empty_search(agent, database, model):
    written = [
        step("Find zebras", "search", query="zebras"),
        step("keep it as z", "remember", key="z", value="{step1}"),
    ]
    model.says(scripted(written, answer="z"))
    assert agent.process_task("a", "Find zebras and keep it as z")["status"] == "failed"
    assert "z" not in stored(database)[1]


def test_a_number_that_the_model_worked_out_is_sent_back(agent, database, model):
    part = "Keep 17 * 23 as x"
    calculated = [
        step(part, "calculator", expression="17 * 23"),
        step(part, "remember", key="x", value="{step1}"),
    ]
    model.says(scripted([step(part, "remember", key="x", value=381)], calculated))
    agent.process_task("a", part)
    assert stored(database)[1]["x"] == 391 and "381" in str(model.requests[1])


@pytest.mark.parametrize(("written", "value"), [("1,200", 1200), ("9,50", 9.5), ("100", 100)])
def test_a_number_may_be_written_in_another_way(agent, database, model, written, value):
    model.says(scripted([step(f"x ist {written}", "remember", key="x", value=value)]))
    agent.process_task("a", f"x ist {written}")
    assert stored(database)[1]["x"] == value


def test_a_condition_is_judged_after_a_pause_and_after_an_outage(agent, database, model):
    task = "let me decide; add tape if I agree"
    written = [step("let me decide", "reason", question="?"), TAPE | {"when": "if I agree"}]
    model.says(scripted(written))
    paused = agent.process_task("a", task)
    model.says((401, {"error": {"message": "no"}}))
    with pytest.raises(Refusal, match="planner's model failed"):
        agent.continue_execution("a", steps(paused), 1, "Agreed")
    model.says(scripted(answer="yes"))
    assert agent.continue_execution("a", steps(paused), 1, "Agreed")["status"] == "completed"
    assert stored(database)[0] == ["tape"] and "Agreed" in model.last_told()


def test_with_no_model_a_condition_is_never_taken_as_met(database):
    agent = assemble(database)
    own = PlanStep(tool="todo_add", arguments={"text": "x"}, when="if it rains")
    assert "Only a model" in agent.continue_execution("a", [own], 0)["result"]["error"]
    assert todos(agent) == []


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_a_locked_database_is_not_called_damaged(tmp_path, monkeypatch, journal):
    monkeypatch.setattr(storage, "WAIT", 0.05)
    Database(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "agent.db", isolation_level=None)) as other:
        other.execute(f"PRAGMA journal_mode = {journal}")
        other.execute("PRAGMA locking_mode = EXCLUSIVE")
        other.execute("BEGIN EXCLUSIVE")
        other.execute("INSERT INTO agents VALUES ('a', '', '', '')")
        with pytest.raises(storage.UnusableDatabase, match="another program has locked it"):
            Database(tmp_path)


def test_a_write_waits_for_the_disk(tmp_path):
    for _ in range(2):  # A file that is made, and one that is opened.
        with closing(Database(tmp_path)) as database, database.transaction() as db:
            assert settings_of(db) == ["wal", 2, 1]  # 2 is FULL.


def settings_of(db):
    names = ("journal_mode", "synchronous", "fullfsync")
    return [db.execute(f"PRAGMA {name}").fetchone()[0] for name in names]


def test_a_windows_share_has_no_host_in_its_uri():
    assert read_only_uri(PureWindowsPath(r"\\nas\a b\x.db")) == "file:////nas/a%20b/x.db?mode=ro"
    assert read_only_uri(PureWindowsPath(r"C:\x.db")) == "file:///C:/x.db?mode=ro"


def test_health_is_not_ok_while_writes_fail(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "WAIT", 0.05)
    with closing(Database(tmp_path)) as database:
        app = make_app(Memory(database), [database], "127.0.0.1", "")
        client = TestClient(app, "http://127.0.0.1")
        with closing(sqlite3.connect(database.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            reply = client.get("/health")
        assert reply.status_code == 503 and "locked" in reply.json()["detail"]
        assert client.get("/health").json()["status"] == "ok"


def test_no_step_begins_after_a_tasks_time_is_up(database, monkeypatch):
    monkeypatch.setattr("ladder.finished.service.agent.LONGEST_TASK", -1)
    reply = assemble(database).process_task("a", "add milk to my todo list")
    assert (reply["status"], stored(database)) == ("in_progress", ([], {}))
