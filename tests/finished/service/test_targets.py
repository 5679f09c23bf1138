"""A model's plan deletes or overwrites only what the task names."""

from contextlib import closing

import pytest
from ladder.helpers.agent_database import Database
from ladder.helpers.agent_memory import Memory
from service_support import assemble, model_planner, plan, step, stored
from support import ROOT

from ladder.finished.service.tools import Tools

USUAL = ["Buy milk", "Call the vet"]
WRONG = [  # A task, the todos, and those that the model would delete.
    ("clear the milk todo", USUAL, [2]),
    ("clear the milk todo", USUAL, [1, 2]),
    ("clear the milk todo", ["Call the vet"], [1]),
    ("clear the milk todo", ["Buy milk", "Clear the gutters"], [2]),
    ("clear the milk todo", ["Buy milk", "Clear the gutters"], [1, 2]),
    ("clear the milk todo", ["Buy milk", "Sort the todo list"], [1, 2]),
    ("clear the milk todo", ["Buy milk", "Return milk bottles"], [2]),
    ("clear the milk todo", ["Buy milk", "Return milk bottles"], [1, 2]),
    ("delete buy milk", ["Buy bread"], [1]),
    ("delete the oat milk", ["milk", "Buy oat milk today"], [1]),
    ("delete the 2 litres of milk one", ["Get 2 litres of milk", "Call the vet"], [2]),
    ("delete the 2:30 one", USUAL, [2]),
    ("delete todo 2", ["2", "Call the vet"], [1]),
    ("delete the last one", USUAL, [1]),
    ("delete all about milk", USUAL, [2]),
    ("lösche die Milch", ["Milch kaufen", "Ruf die Oma an"], [2]),
    ("lösche die Milch", ["Ruf die Oma an"], [1]),
    ("borra la tarea de la leche", ["comprar leche", "lavar la ropa de cama"], [2]),
    ("删除牛奶", ["买牛奶", "给奶奶打电话"], [2]),
    ("delete the 2C one", USUAL, [2]),
]
RIGHT = [
    ("clear the milk todo", USUAL, [1]),
    ("Drop 2", USUAL, [2]),
    ("delete todos 1 and 2", USUAL, [1, 2]),
    ("delete buy milk", ["Buy milk", "Buy bread"], [1]),
    ("remove the milk and the eggs", ["Buy milk", "Buy eggs", "Buy bread"], [1, 2]),
    ("borra la tarea de la leche", ["comprar leche", "lavar la ropa de cama"], [1]),
    ("удали молоко", ["купить молоко", "позвонить врачу"], [1]),
    ("दूध हटाओ", ["लाओ दूध", "माँ को फ़ोन करो"], [1]),
    ("drop the cafe", ["Book café", "Call the vet"], [1]),
    ("Drop the vet", USUAL, [2]),
    ("no more stamp buying", ["Buy stamps", "Call the vet"], [1]),
    ("delete buy milk", ["Buy milk", "Buy milk powder"], [1]),
    ("delete the 2 litres of milk one", ["Get 2 litres of milk", "Call the vet"], [1]),
    ("删除牛奶", ["买牛奶", "给奶奶打电话"], [1]),
    ("clear the milk todo", ["Buy milk", *(f"job {n}" for n in range(40))], [1]),
]


@pytest.fixture
def service(tmp_path, model):
    """Gives the reply to a task, and the todos and memory that are left."""
    with closing(Database(tmp_path)) as database:

        def process(task, todos, *written):
            agent = assemble(database, model_planner())
            Memory(database).add("a", values={"budget": 900, "last_result": 2})
            for text in todos:
                Tools(database, ROOT).call("a", "todo_add", {"text": text}, text)
            model.says(plan(*written))
            return agent.process_task("a", task), *stored(database)

        yield process


def deleting(task, numbers):
    return [step(task, "todo_delete", id=number) for number in numbers]


def without(todos, numbers):
    return [text for number, text in enumerate(todos, start=1) if number not in numbers]


@pytest.mark.parametrize(("task", "todos", "numbers"), WRONG)
def test_a_todo_that_is_not_clearly_named_stays(service, task, todos, numbers):
    reply, left, _ = service(task, todos, *deleting(task, numbers))
    if reply["planned_by"] == "rules":  # They take over if the task is one that they know.
        assert (task, left) == ("delete todo 2", todos[:1])
    else:
        assert reply["status"] == "declined" and "its number" in reply["message"] and left == todos


@pytest.mark.parametrize(("task", "todos", "numbers"), RIGHT)
def test_a_named_todo_goes_and_its_text_is_in_the_reply(service, task, todos, numbers):
    reply, left, _ = service(task, todos, *deleting(task, numbers))
    assert left == without(todos, numbers) and reply["planned_by"] == "model"
    assert [done["result"]["text"] for done in reply["results"]] == [todos[n - 1] for n in numbers]


MILK = "drop the milk"
OTHER_LOSSES = [
    ("make the milk one oats", [step("make the milk one oats", "todo_update", id=2, text="oats")]),
    (
        "add 2 eggs, drop the tea",
        [step("add 2 eggs", "todo_add", text="2 eggs"), step("drop the tea", "todo_delete", id=2)],
    ),
    ("My seat is 14C", [step("My seat is 14C", "remember", key="budget", value="14C")]),
    ("Forget my seat", [step("Forget my seat", "remember", key="budget", value="")]),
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
        [step("tick the vet", "todo_update", id=1, done=True), step(MILK, "todo_delete", id=2)],
    ),
]


@pytest.mark.parametrize(("task", "written"), OTHER_LOSSES)
def test_nothing_else_is_lost_unasked(service, task, written):
    reply, left, values = service(task, USUAL, *written)
    assert reply["status"] == "declined" and "task must" in reply["message"]
    assert (left, values["budget"]) == (USUAL, 900)


def test_what_is_named_may_be_replaced(service):
    reply, left, values = service(
        "Change the milk one to Buy oat milk. My budget is 5.",
        USUAL,
        step("Change the milk one to Buy oat milk", "todo_update", id=1, text="Buy oat milk"),
        step("My budget is 5", "remember", key="budget", value=5),
    )
    assert (left[0], values["budget"]) == ("Buy oat milk", 5)
    assert (reply["results"][0]["result"]["was"], reply["results"][1]["was"]) == ("Buy milk", 900)
