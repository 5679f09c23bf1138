"""A model's plan changes only what the task names. Its replies are scripted."""

from contextlib import closing

import pytest
from ladder.helpers.agent_database import Database
from ladder.helpers.agent_memory import Memory
from service_support import assemble, model_planner, scripted, step, stored
from support import ROOT

from ladder.finished.service.tools import Tools

USUAL = ["Buy milk", "Call the vet"]
BOTTLES = ["Buy milk", "Return milk bottles"]
GUTTERS = ["Buy milk", "Clear the gutters"]
LITRES = ["Get 2 litres of milk", "Call the vet"]
# A task, the todos, those that the plan deletes, and the one that the model says each word names.
WRONG = [
    ("clear the milk todo", USUAL, [2], {"milk": 1}),
    ("clear the milk todo", USUAL, [2], {"milk": 2}),  # The model is wrong twice.
    ("clear the milk todo", USUAL, [2], {"VET": 2}),
    ("clear the milk todo", USUAL, [1, 2], {"milk": 1}),
    ("clear the milk todo", ["Call the vet"], [1], {}),
    ("clear the milk todo", GUTTERS, [2], {"milk": 2}),
    ("clear the milk todo", GUTTERS, [1, 2], {"milk": 1}),
    ("clear the milk todo", BOTTLES, [2], {"milk": 2}),
    ("clear the milk todo", BOTTLES, [1, 2], {"milk": 1}),
    ("delete buy milk", ["Buy bread"], [1], {}),
    ("delete the oat milk", ["milk", "Buy oat milk today"], [1], {"oat milk": 1}),
    ("delete the 2 litres of milk one", LITRES, [2], {"milk": 1}),
    ("delete the 2:30 one", USUAL, [2], {}),
    ("delete todo 2", ["2", "Call the vet"], [1], {"2": 1}),
    ("delete the last one", USUAL, [1], {"last": 2}),
    ("delete all about milk", USUAL, [2], {"milk": 2}),
    ("lösche die Milch", ["Milch kaufen", "Ruf die Oma an"], [2], {"Milch": 2}),
    ("lösche die Milch", ["Ruf die Oma an"], [1], {}),
    ("borra la tarea de la leche", ["comprar leche", "lavar la ropa"], [2], {"leche": 2}),
    ("删除牛奶", ["买牛奶", "给奶奶打电话"], [2], {"牛奶": 2}),
    ("drop 3", USUAL, [3], {}),
]
RIGHT = [
    ("clear the milk todo", USUAL, [1], {"milk": 1}),
    ("clear the milk todo", GUTTERS, [1], {"milk": 1}),
    ("Drop 2", USUAL, [2], {"2": 2}),
    ("delete todos 1 and 2", USUAL, [1, 2], {"1": 1, "2": 2}),
    ("delete buy milk", ["Buy milk", "Buy bread"], [1], {"milk": 1}),
    ("remove milk and eggs", ["Buy milk", "Buy eggs", "Buy tea"], [1, 2], {"milk": 1, "eggs": 2}),
    ("borra la tarea de la leche", USUAL, [1], {"leche": 1}),
    ("删除牛奶", USUAL, [1], {"MILK": 1}),
    ("удали молоко", ["купить молоко", "позвонить врачу"], [1], {"молоко": 1}),
    ("दूध हटाओ", ["लाओ दूध", "माँ को फ़ोन करो"], [1], {"दूध": 1}),
    ("drop the cafe", ["Book café", "Call the vet"], [1], {"cafe": 1}),
    ("no more stamp buying", ["Buy stamps", "Call the vet"], [1], {"stamp": 1}),
    ("delete buy milk", ["Buy milk", "Buy milk powder"], [1], {"buy milk": 1}),
    ("delete the 2 litres of milk one", LITRES, [1], {"milk": 1}),
    ("删除牛奶", ["买牛奶", "给奶奶打电话"], [1], {"牛奶": 1}),
    ("clear the milk todo", ["Buy milk", *(f"job {n}" for n in range(40))], [1], {"milk": 1}),
]


@pytest.fixture
def service(tmp_path, model):
    """Gives the reply to a task, and the todos and memory that are left."""
    with closing(Database(tmp_path)) as database:

        def process(task, todos, *written, names=None):
            agent = assemble(database, model_planner())
            Memory(database).add("a", values={"budget": 900, "last_result": 2})
            for text in todos:
                Tools(database, ROOT).call("a", "todo_add", {"text": text}, text)
            texts = {word: f"{todos[n - 1]} ({n})" for word, n in (names or {}).items()}
            model.says(scripted(written, names=texts))
            return agent.process_task("a", task), *stored(database)

        yield process


def deleting(task, numbers):
    return [step(task, "todo_delete", id=number) for number in numbers]


def without(todos, numbers):
    return [text for number, text in enumerate(todos, start=1) if number not in numbers]


@pytest.mark.parametrize(("task", "todos", "numbers", "names"), WRONG)
def test_a_todo_that_is_not_clearly_named_stays(service, task, todos, numbers, names):
    reply, left, _ = service(task, todos, *deleting(task, numbers), names=names)
    if reply["planned_by"] == "rules":  # They take over if the task is one that they know.
        assert (task, left) == ("delete todo 2", todos[:1])
    else:
        assert reply["status"] == "declined" and "its number" in reply["message"] and left == todos


@pytest.mark.parametrize(("task", "todos", "numbers", "names"), RIGHT)
def test_a_named_todo_goes_and_its_text_is_in_the_reply(service, task, todos, numbers, names):
    reply, left, _ = service(task, todos, *deleting(task, numbers), names=names)
    assert left == without(todos, numbers) and reply["planned_by"] == "model"
    assert [done["result"]["text"] for done in reply["results"]] == [todos[n - 1] for n in numbers]


MILK = "drop the milk"
OTHER_LOSSES = [
    ("make the milk one oats", [step("make the milk one oats", "todo_reword", id=2, text="oats")]),
    (
        "add 2 eggs, drop the tea",
        [step("add 2 eggs", "todo_add", text="2 eggs"), step("drop the tea", "todo_delete", id=2)],
    ),
    ("My seat is 14C", [step("My seat is 14C", "remember", key="budget", value="14C")]),
    ("Forget my seat", [step("Forget my seat", "remember", key="budget", value="seat")]),
    (
        "Keep 1 + 1",
        [
            step("1 + 1", "calculator", expression="1 + 1"),
            step("Keep", "remember", key="{step1}", value="{step1}"),
        ],
    ),
    (MILK, [step(MILK, "recall", key="last_result"), step(MILK, "todo_delete", id="{step1}")]),
    (
        f"add tea, {MILK}",
        [step("add tea", "todo_add", text="tea"), step(MILK, "todo_delete", id="{step1}")],
    ),
    (
        f"tick the vet, {MILK}",
        [step("tick the vet", "todo_finish", id=1), step(MILK, "todo_delete", id=2)],
    ),
]


@pytest.mark.parametrize(("task", "written"), OTHER_LOSSES)
def test_nothing_else_is_lost_unasked(service, task, written):
    reply, left, values = service(task, USUAL, *written, names={"milk": 1, "vet": 2})
    assert reply["status"] == "declined" and "task must" in reply["message"]
    assert (left, values["budget"]) == (USUAL, 900)


def test_what_is_named_may_be_replaced(service):
    reply, left, values = service(
        "Change the milk one to Buy oat milk. My budget is 5.",
        USUAL,
        step("Change the milk one to Buy oat milk", "todo_reword", id=1, text="Buy oat milk"),
        step("My budget is 5", "remember", key="Budget", value=5),
        names={"milk": 1},
    )
    assert (left[0], values["budget"]) == ("Buy oat milk", 5)
    assert (reply["results"][0]["result"]["was"], reply["results"][1]["was"]) == ("Buy milk", 900)
