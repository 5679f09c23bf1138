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
