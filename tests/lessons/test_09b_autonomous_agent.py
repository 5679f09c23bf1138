"""Lesson 09b's script. The helpers that it shares with the service are tested with that."""

import json
import sqlite3
from contextlib import closing

import pytest
from ladder.helpers.agent_database import Database
from ladder.helpers.agent_memory import Memory
from service_support import assemble, scripted, stored
from support import ask, call

from ladder.finished.service.steps import status_of


@pytest.mark.parametrize(
    ("task", "status", "answer"),
    [
        ("calculate factorial(25)/29*29", "answered", 15511210043330985984000000),
        ("calculate 2 minus 5, then multiply the result by 2", "answered", [-3, -6]),
        ("remember that my gate is B and recall gate", "answered", ["B", "B"]),
        ("calculate 1/2 divided by 1/4\ncalculate 2 Plus 3", "answered", [2, 5]),
        ("remember my name as Bob; what is my name?", "answered", ["Bob", "Bob"]),
        ("remember 5 as x and 6 as y", "declined", "cannot be planned"),
        ("check the weather in Paris and book a flight", "declined", "cannot be planned"),
        ("calculate 9**9**9", "gave_up", "4000 digits"),
        ("calculate __import__('os')", "declined", "not understood"),
        ("calculate 1/0", "gave_up", "zero"),
        ("delete todo 3", "gave_up", "no todo 3"),
        ("calculate 1 + 1 then dance", "declined", "cannot be planned"),
        ("recall gate", "gave_up", "Nothing is remembered"),
        ("decide what to pack", "declined", "Paused"),
    ],
)
def test_the_small_agent(task, status, answer):
    report = ask("09b", task, rules=True)
    assert report["status"] == status
    assert answer in report["answer"] if isinstance(answer, str) else answer == report["answer"]


def test_a_plan_that_looks_ahead_is_sent_back(model):
    steps = [json.loads(call("todo_add", text=text)) for text in ("{step2}", "milk")]
    model.says(scripted(steps, steps[1:]))
    assert ask("09b", "Shop")["answer"]["text"] == "milk"
    assert "earlier step" in model.requests[1]["messages"][-1]["content"]


def test_the_lesson_and_the_service_share_one_file(tmp_path):
    ask(
        "09b",
        "calculate 6 * 7 and add 'wash and check the van' to my todos",
        rules=True,
        data=tmp_path,
    )
    with closing(Database(tmp_path)) as database:
        memory = Memory(database)
        assert memory.get("learner")["long_term"] == {"last_result": 42}
        assert status_of(memory.load_plan("learner")) == "completed"
        assemble(database).process_task("learner", "add second to my todo list")
    todos = ask("09b", "list my todos", rules=True, data=tmp_path)["answer"]
    assert [todo["text"] for todo in todos] == ["wash and check the van", "second"]


@pytest.mark.parametrize(
    "sql", ["CREATE TABLE mine (a)", "PRAGMA user_version = 2; CREATE TABLE b (a)"]
)
def test_the_lesson_leaves_another_database_alone(tmp_path, sql):
    with closing(sqlite3.connect(tmp_path / "agent.db")) as db:
        db.executescript(sql)
    before = (tmp_path / "agent.db").read_bytes()
    assert ask("09b", "list my todos", rules=True, data=tmp_path)["status"] == "error"
    assert (tmp_path / "agent.db").read_bytes() == before


def test_the_rules_do_not_overrule_a_model_that_declines(model):
    model.says('{"steps": []}')
    assert ask("09b", "Check the weather in Paris")["status"] == "declined"


def test_the_lesson_shows_its_model_the_memory_and_refuses_a_condition(model, tmp_path):
    ask("09b", "remember that my manager is P", rules=True, data=tmp_path)
    model.says(scripted([json.loads(call("todo_add", text="umbrella"))], condition=True))
    report = ask("09b", "If it is raining in London, add umbrella", data=tmp_path)
    assert "'manager': 'P'" in model.requests[0]["messages"][-1]["content"]
    assert report["status"] == "declined" and "has a condition" in report["answer"]


def test_a_plan_does_not_run_if_a_question_about_it_gets_no_answer(model):
    model.says(f'{{"steps": [{call("todo_add", text="tape")}]}}')
    assert ask("09b", "Add tape")["status"] == "declined"


def test_search_finds_the_sample_documents():
    assert "bay 4" in ask("09b", "search for forklifts", rules=True)["answer"][0]["text"]


@pytest.mark.parametrize(
    ("task", "written", "left"),
    [
        ("clear the milk todo", call("todo_delete", id=1), ["Call the vet"]),
        ("clear the milk todo", call("todo_delete", id=2), None),
        ("make the milk one oats", call("todo_update", id=2, text="oats", done=None), None),
        ("My seat is 14C", call("remember", key="budget", value="14C"), None),
    ],
)
def test_a_model_deletes_only_what_the_task_names(model, tmp_path, task, written, left):
    start = "remember 900 as budget; add Buy milk to my todos; add Call the vet to my todos"
    ask("09b", start, rules=True, data=tmp_path)
    model.says(scripted([json.loads(written)], names={"milk": "Buy milk"}))
    report = ask("09b", task, data=tmp_path)
    assert report["status"] == ("answered" if left else "declined")
    assert ("Buy milk" if left else "does not clearly name") in str(report["answer"])
    with closing(Database(tmp_path)) as database:
        todos, values = stored(database, "learner")
    assert (todos, values["budget"]) == (left or ["Buy milk", "Call the vet"], "900")


def test_a_todo_is_not_stored_without_the_record_of_its_step(tmp_path):
    with closing(Database(tmp_path)) as database:
        with database.transaction() as db:  # The disk fails between the two.
            db.execute(
                "CREATE TRIGGER fail BEFORE INSERT ON short_term WHEN new.n = 2 "
                "BEGIN SELECT raise(ABORT, 'disk full'); END"
            )
        assert ask("09b", "add tape to my todos", rules=True, data=tmp_path)["status"] == "error"
        assert stored(database, "learner") == ([], {})
        assert status_of(Memory(database).load_plan("learner")) == "in_progress"
