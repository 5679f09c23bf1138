"""The service's parts in one process, and scripted plans for its model."""

import json

from ladder.helpers.agent_memory import Memory
from ladder.helpers.agent_todos import Todos
from support import ROOT

from ladder.finished.service.agent import Agent, PlanStep
from ladder.finished.service.executor import Executor
from ladder.finished.service.planner import Planner
from ladder.finished.service.tools import Tools
from ladder.model.access import open_model
from ladder.run import Run


def assemble(database, planner=None, memory=None):
    """With the agent "a" initialized."""
    memory = memory or Memory(database)
    executor = Executor(memory, Tools(database, ROOT / "rag_docs"))
    agent = Agent(memory, planner or Planner(), executor)
    agent.initialize("a")
    return agent


def model_planner():
    return Planner(lambda task: Run(open_model("x", task)))


def last(agent, task):
    reply = agent.process_task("a", task)
    assert reply["status"] == "completed", reply
    return reply["results"][-1]["result"]


def todos(agent):
    return [todo["text"] for todo in last(agent, "list my todos")]


def stored(database, agent_id="a"):
    """The todos' texts, and long-term memory."""
    texts = [todo["text"] for todo in Todos(database, agent_id).todo_list()]
    return texts, Memory(database).get(agent_id)["long_term"]


def steps(reply):
    return [PlanStep(**step) for step in reply["plan"]]


def step(part, tool, when="always", **arguments):
    return {"part": part, "when": when, "tool": tool, "arguments": arguments}


def plan(*written):
    return json.dumps({"steps": written})


KINDS = {"todo_add": "add", "todo_delete": "delete", "remember": "store"}
KINDS |= {"todo_finish": "finish", "todo_reopen": "reopen", "todo_reword": "reword"}


def scripted(*plans, asks=None, names=None, condition=None, answer="unknown"):
    """A model that writes these plans in turn, and whose answers bear out its latest plan.

    Except that `asks` gives what some words ask for, and `condition` whether the task has one.
    `names` gives the start of the entry that a word names; one in capitals is a translation.
    `answer` settles a step.
    """
    left, steps = list(plans), []

    def reply(request):
        fields = request["response_format"]["json_schema"]["schema"]["properties"]
        words = request["messages"][-1]["content"].rpartition("Words: ")[2]
        if "steps" in fields:
            steps[:] = left.pop(0) if left[1:] else left[0]
            return plan(*steps)
        if "asks" in fields:
            own = [KINDS.get(s["tool"], "answer") for s in steps if s["part"] == words]
            return json.dumps({"means": "scripted", "asks": (asks or {}).get(words, own)})
        if "named" in fields:
            entries = fields["named"]["items"]["properties"]["entry"]["enum"]
            named = [
                {"word": word, "entry": entry}
                for word, start in (names or {}).items()
                for entry in entries
                if entry.startswith(start) and (word in words or word.isupper())
            ]
            return json.dumps({"named": named})
        if "outline" in fields:
            planned = any(s.get("when", "always") != "always" for s in steps)
            has_one = planned if condition is None else condition
            verdict = "only if" if has_one else "in any case"
            return json.dumps({"outline": "scripted", "answer": verdict})
        return json.dumps({"fact": "scripted", "answer": answer})

    return reply
