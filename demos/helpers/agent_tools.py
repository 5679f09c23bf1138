"""Lesson 09b's tools. Each raises ValueError, with the cause, if it cannot do its job."""

import re
import zlib
from pathlib import Path
from typing import Any

from . import exact_numbers as exact
from . import math_tools
from .agent_memory import Memory
from .passages import load_passages
from .word_stems import terms

HERE = Path(__file__).resolve().parent

TEXT = {"type": "string", "minLength": 1}
ID = {"type": "integer", "minimum": 1}
# What the planner is told: each tool's description, and the schema of each argument.
MENU: dict[str, tuple[str, dict[str, Any]]] = {
    "calculator": ("Work out an arithmetic expression.", {"expression": TEXT}),
    "weather": ("Get the weather in a place.", {"location": TEXT}),
    "search": ("Search the logistics documents.", {"query": TEXT}),
    "todo_add": ("Add an item to the todo list.", {"text": TEXT}),
    "todo_list": ("Show the todo list.", {}),
    "todo_update": (
        "Reword a todo, or mark it done.",
        {"id": ID, "text": {"type": ["string", "null"]}, "done": {"type": ["boolean", "null"]}},
    ),
    "todo_delete": ("Delete a todo.", {"id": ID}),
    "remember": (
        "Store a value under a key.",
        {"key": TEXT, "value": {"type": ["string", "number"]}},
    ),
    "recall": ("Get a stored value. last_result is the last task's.", {"key": TEXT}),
    "reason": ("Pause until the user has decided something.", {"question": TEXT}),
}


def words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+(?:[.:]\d+)*", text.casefold())


def check_targets(task: str, steps: list[dict[str, Any]], memory: Memory) -> None:
    """Raises ValueError if a plan would delete or overwrite what the task does not name.

    The task must give a todo's number, its whole text, or a word that no other todo has. A first
    word will not do ("buy"), nor a short one ("the"), nor one from a tool's name ("list").
    """
    todos = {todo["id"]: todo["text"] for todo in Tools(memory).todo_list()}
    said, losing = words(task), []
    for step in steps:
        given = step["arguments"]
        if step["tool"] == "todo_delete" or (step["tool"] == "todo_update" and given.get("text")):
            losing.append(given["id"])
        key = given["key"] if step["tool"] == "remember" else ""
        if "{" in key or (key in memory.long_term() and not set(words(key)) <= set(words(task))):
            raise ValueError(f"It does not name {key!r}, whose value would be lost.")
        for word in words(" ".join(str(given[name]) for name in given if name != "id")):
            if word in said:
                said.remove(word)  # It is used up: the 2 of "add 2 eggs" names no todo.

    def is_named(id: int) -> bool:
        own = words(todos[id])
        elsewhere = {word for other in todos if other != id for word in words(todos[other])}
        telling = {word for word in own[1:] if len(word) > 3} - set(words(" ".join(MENU)))
        return bool(set(said) & (set(own) if set(own) <= set(said) else telling) - elsewhere)

    named = {id for id in todos if str(id) in said or is_named(id)}
    left_alone = named - {step["arguments"].get("id") for step in steps}
    for id in losing:
        if id in todos and (id not in named or left_alone):
            raise ValueError(
                f"It does not clearly name todo {id}, {todos[id]!r}. If that is the one, give "
                "only its number."
            )


class Tools:
    """One method for each tool of MENU but `reason`, at which the executor stops."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory

    def calculator(self, expression: str) -> Any:
        with math_tools.failures_as(ValueError):
            return exact.as_json(math_tools.calculate(expression.strip(" =")))

    def weather(self, location: str) -> str:
        seed = zlib.crc32(location.casefold().encode())
        sky = ("sunny", "cloudy", "rainy", "windy")[seed % 4]
        return f"{location}: {sky}, {5 + seed // 4 % 25} C (simulated, not a real forecast)"

    def search(self, query: str) -> list[dict[str, str]]:
        passages = load_passages(HERE.parent / "rag_docs")
        shared = {p: len(set(terms(query)) & set(terms(p.text))) for p in passages}
        best = sorted(filter(shared.get, passages), key=lambda passage: -shared[passage])[:3]
        return [{"file": passage.file, "text": passage.text} for passage in best]

    def todo_add(self, text: str) -> dict[str, Any]:
        [(id,)] = self.memory.rows("SELECT coalesce(max(id), 0) + 1 FROM todos WHERE agent = ?1")
        self.memory.rows("INSERT INTO todos VALUES (?1, ?2, ?3, 0, 0)", id, text)
        return self.find_todo(id)

    def todo_list(self) -> list[dict[str, Any]]:
        query = "SELECT id, text, done FROM todos WHERE agent = ?1 AND NOT deleted ORDER BY id"
        return [{"id": n, "text": t, "done": bool(d)} for n, t, d in self.memory.rows(query)]

    def todo_update(self, id: int, text: str | None = None, done: bool | None = None) -> Any:
        todo = self.find_todo(id)
        query = "UPDATE todos SET text = ?3, done = ?4 WHERE agent = ?1 AND id = ?2"
        self.memory.rows(query, id, text or todo["text"], todo["done"] if done is None else done)
        return self.find_todo(id) | ({"was": todo["text"]} if text else {})

    def todo_delete(self, id: int) -> dict[str, Any]:
        """The row stays, emptied, so that its number is never given to another todo."""
        todo = self.find_todo(id)
        self.memory.rows("UPDATE todos SET deleted = 1, text = '' WHERE agent = ?1 AND id = ?2", id)
        return todo | {"deleted": True}

    def find_todo(self, id: int) -> dict[str, Any]:
        for todo in self.todo_list():
            if todo["id"] == id:
                return todo
        raise ValueError(f"There is no todo {id}. List the todos to see their numbers.")

    def remember(self, key: str, value: Any) -> Any:
        self.memory.remember(key, value)
        return value

    def recall(self, key: str) -> Any:
        if key not in (values := self.memory.long_term()):
            raise ValueError(f"Nothing is remembered as {key}.")
        return values[key]
