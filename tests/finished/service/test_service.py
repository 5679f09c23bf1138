"""The autonomous agent's parts, in process."""

import json
import sqlite3
from contextlib import closing

import pytest
from ladder.helpers.agent_database import Database, UnusableDatabase
from ladder.helpers.agent_memory import SHORT_TERM_ENTRIES, Memory
from ladder.helpers.agent_tools import calculator
from service_support import assemble, last, model_planner, scripted, step, steps, todos
from support import ROOT

from ladder.errors import BadReply
from ladder.finished.service.agent import PlanStep
from ladder.finished.service.refusal import Refusal
from ladder.finished.service.steps import check_plan


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Add 'Buy groceries' to my todo list", '"text": "Buy groceries"'),
        ("Please add Bob's salt and pepper to my to-do list.", '"Bob\'s salt and pepper"'),
        (
            "add 'Wash and check the van; then rest' to my todos",
            "Wash and check the van; then rest",
        ),
        ('Add "\'); DROP TABLE todos; -- $1" to my todo list', "'); DROP TABLE todos; -- $1"),
        ("check the weather in New York", "simulated"),
        ("calculate 17 * 23 and add the result to my todo list", '"text": "391"'),
        ("What is 2 minus 5? ", "-3"),
        ("calculate 2 - 5, then calculate the result ** 2", "9"),
        ("check the weather in Oslo and also add milk to my todo list", '"text": "milk"'),
        ("search for forklifts", "bay 4"),
        ("remember that my depot is Taoyuan and recall my depot", "Taoyuan"),
    ],
)
def test_rules_plan(database, task, expected):
    assert expected in json.dumps(last(assemble(database), task))


@pytest.mark.parametrize(
    "task",
    ["Book a flight", "add x to my todo list and dance", "list", "weather in Oslo and email it"],
)
def test_an_unplannable_task_says_so_and_runs_nothing(database, task):
    reply = assemble(database).process_task("a", task)
    assert (reply["status"], reply["results"]) == ("declined", [])
    assert "cannot be planned" in reply["message"]


def test_todos_and_memory_across_tasks(database):
    agent = assemble(database)
    assert agent.process_task("a", "add the result to my todo list")["status"] == "failed"
    last(agent, "calculate 6 * 7")
    assert last(agent, "multiply that by 2") == 84
    last(agent, "add the last result to my todo list, add two to my todo list and delete todo 2")
    assert last(agent, "add three to my todo list")["id"] == 3
    assert last(agent, "rename todo 3 to 3rd and complete todo 3") == {
        "id": 3,
        "text": "3rd",
        "done": True,
    }
    assert todos(agent) == ["84", "3rd"]
    assert "no todo 2" in agent.process_task("a", "delete todo 2")["results"][0]["error"]


def test_what_is_deleted_or_replaced_is_in_the_reply(database):
    agent = assemble(database)
    last(agent, "add milk to my todo list and remember 5 as x")
    assert last(agent, "rename todo 1 to eggs")["was"] == "milk"
    assert last(agent, "delete todo 1")["text"] == "eggs"
    assert agent.process_task("a", "remember 6 as x")["results"][0]["was"] == "5"


def test_short_term_memory_is_bounded_and_can_be_cleared(database):
    agent = assemble(database)
    for number in range(40):
        last(agent, f"calculate {number} + 1")
    memory = agent.get_memory("a")["memory"]
    assert (
        len(memory["short_term"]) == SHORT_TERM_ENTRIES and memory["short_term"][-1]["result"] == 40
    )
    Memory(database).clear("a", "short_term")
    assert agent.get_memory("a")["memory"] == {"short_term": [], "long_term": {"last_result": 40}}


@pytest.mark.parametrize(
    "expression",
    [
        "__import__('os').getcwd()",
        "(1).real",
        "9 ** 9 ** 9",
        "1 / 0",
        "'a' * 9",
        "(" * 500,
        "x = 1 + 1",
    ],
)
def test_the_calculator_refuses(expression):
    with pytest.raises(ValueError):
        calculator(expression)


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("shell", {}, "no tool named"),
        ("todo_add", {}, "Missing"),
        ("todo_add", {"text": "x", "due": "y"}, "Unknown"),
        ("todo_delete", {"id": "first"}, "integer"),
        ("todo_add", {"text": "see {step2}"}, "not an earlier step"),
        ("todo_add", {"text": "{step0}"}, "not an earlier step"),
    ],
)
def test_the_plan_check(tool, arguments, cause):
    with pytest.raises(BadReply, match=f"Step 2: .*{cause}"):
        check_plan([{"tool": "todo_list", "arguments": {}}, {"tool": tool, "arguments": arguments}])


def test_a_models_plan_is_checked_before_it_runs(database, model):
    agent = assemble(database, model_planner())
    add = step("Note twice four", "todo_add", text="{step1}")
    model.says(scripted([add], [step("twice four", "calculator", expression="2*4"), add]))
    assert last(agent, "Note twice four")["text"] == "8"
    assert "earlier step" in model.requests[1]["messages"][-1]["content"]
    model.says("I would rather not.")
    assert agent.process_task("a", "Dance")["status"] == "declined"
    assert agent.process_task("a", "list my todos")["planned_by"] == "rules"


def test_pause_continue_and_repeat(database):
    agent = assemble(database)
    reply = agent.process_task("a", "decide what to pack, add it to my todo list and list my todos")
    assert (reply["status"], reply["results"]) == ("paused", [])
    with pytest.raises(Refusal, match="has not run"):
        agent.continue_execution("a", steps(reply), 2)
    first, again = (agent.continue_execution("a", steps(reply), 1, "A coat") for _ in range(2))
    assert first == again and (first["status"], first["next_step"]) == (
        "in_progress",
        reply["plan"][2],
    )
    ending = agent.continue_execution("a", steps(reply), 2)
    assert (ending["status"], ending["next_step"], todos(agent)) == ("completed", None, ["A coat"])
    log = agent.get_memory("a")["memory"]["short_term"]
    assert [entry["reasoning"] for entry in log if entry["kind"] == "reasoning"] == ["A coat"]


def test_a_clients_own_plan_and_a_request_id_run_once(database):
    agent = assemble(database)
    for _ in range(2):
        agent.continue_execution("a", [PlanStep(tool="todo_add", arguments={"text": "own"})], 0)
        agent.process_task("a", "add once to my todo list", request_id="r1")
        agent.process_task("a", "add twice to my todo list")
    assert todos(agent) == ["own", "once", "twice", "twice"]


@pytest.mark.parametrize("saves", range(4))
def test_dying_at_any_save_adds_no_todo_twice(database, saves):
    class Dying(Memory):
        left = saves

        def save_plan(self, *arguments):
            Dying.left -= 1
            if Dying.left < 0:
                raise SystemExit
            super().save_plan(*arguments)

    task = "add one to my todo list and add two to my todo list"
    with pytest.raises(SystemExit):
        assemble(database, memory=Dying(database)).process_task("a", task)
    restarted = assemble(database)
    restarted.get_memory("a")
    last(restarted, task)  # The client had no reply, so it tries again.
    assert todos(restarted) == ["one", "two"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("PRAGMA user_version = 2", "newer"),
        ("DROP TABLE todos", "damaged"),
        (lambda data: b"not a database" * 99, "damaged"),
        (lambda data: data[:4096] + b"\xff" * (len(data) - 4096), "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
    ],
)
def test_a_newer_or_damaged_database_is_refused_untouched(tmp_path, damage, cause):
    Database(tmp_path).close()
    path = tmp_path / "agent.db"
    if callable(damage):
        path.write_bytes(damage(path.read_bytes()))
    else:
        with closing(sqlite3.connect(path)) as db:
            db.execute(damage)
    before = path.read_bytes()
    with pytest.raises(UnusableDatabase, match=cause):
        Database(tmp_path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]


def test_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "agent.db")) as db:
        db.executescript((ROOT / "tests/formats/agent-format-1.sql").read_text())
    with closing(Database(tmp_path)) as database:
        agent = assemble(database)
        assert agent.get_memory("a")["memory"]["long_term"] == {"last_result": 391}
        assert todos(agent) == ["391"]


def test_a_fraction_stays_exact_between_steps_and_says_that_it_was_rounded(database):
    agent = assemble(database)
    third, whole = agent.process_task("a", "calculate 10**25 / 3 then multiply that by 3")[
        "results"
    ]
    assert (third["rounded"], third["exact"]) == (True, f"{10**25}/3")
    assert whole["result"] == 10**25 and "rounded" not in whole
    last(agent, "calculate 10**25 / 3")
    assert agent.process_task("a", "multiply that by 3")["results"][-1]["rounded"]
    assert last(agent, "calculate 100 * (1 + 0.05/365)**730 then subtract 100 from that") > 10
