"""How often the model is right on each narrow question of `guidance_questions.py`, by itself.

    python benchmarks/agent/judgements.py [--half tune]

Whether a tool only reads comes from its server's mark, and what a user wants from the kind of the
question. The other cases are in data/judgements.jsonl, and are model-labelled.
"""

import argparse
import asyncio
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import groupby
from typing import Any

import desks

from ladder.helpers import guidance_questions, retelling
from ladder.model.access import Model, live_model
from ladder.model.settings import load_settings
from ladder.run import Run

Json = dict[str, Any]


def cases(half: str) -> Iterator[Json]:
    questions = desks.cases(half)
    for server in dict.fromkeys(case["server"] for case in questions):
        for tool in asyncio.run(desks.load(server)["mcp"].list_tools()):
            about = {"name": tool.name, "description": tool.description}
            about["parameters"] = tool.input_schema
            yield {"asks": "only reads", "tool": about, "right": tool.annotations.read_only_hint}
    _, *tasks = read(f"reference_servers/{half}.jsonl")
    for case in questions + tasks:
        yield {"asks": "wants a change", "text": case["question"], "right": case["kind"] == "write"}
    for case in questions + tasks:
        yield {"asks": "needs a tool", "text": case["question"], "right": case["kind"] != "talk"}
    yield from read("judgements.jsonl") if half == "score" else []


def read(name: str) -> list[Json]:
    return [json.loads(line) for line in (desks.DATA / name).read_bytes().splitlines()]


def judge(model: Model, case: Json) -> Any:
    def put(messages: list[Json], schema: Json) -> str:
        form = {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}}
        return Run(model).chat(messages, response_format=form).choices[0].message.content or ""

    steps = [retelling.Made(*step) for step in case.get("steps", [])]
    story = retelling.Story(request=case.get("text", ""), steps=steps)
    questions = guidance_questions.Questions(story, put)
    match case["asks"]:
        case "only reads":
            return questions.only_reads(case["tool"])
        case "wants a change":
            return questions.wants_a_change()
        case "needs a tool":
            return questions.needs_a_tool()
        case "fits":
            return questions.fits(case["tool"])
        case "how many changes":
            return len(questions.changes())
        case "may go ahead":
            return questions.may_go_ahead(case["call"])
        case "how it went":
            return questions.state_of(case["text"])
    return questions.stated_numbers()


def main(half: str) -> None:
    model = live_model(load_settings())
    for question, group in groupby(cases(half), lambda case: case["asks"]):
        asked = list(group)
        with ThreadPoolExecutor(12) as pool:
            given = zip(asked, pool.map(partial(judge, model), asked), strict=True)
        wrong = [f"  {said}: {case}"[:200] for case, said in given if said != case["right"]]
        print(f"{question}: {len(asked) - len(wrong)} of {len(asked)}", *wrong, sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=["tune", "score"], default="score")
    main(parser.parse_args().half)
