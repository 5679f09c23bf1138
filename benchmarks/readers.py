"""Do the readers take time linear in a reply's length? Ten times the text should cost about ten.

python benchmarks/readers.py
"""

import itertools
import timeit
from contextlib import suppress

from ladder.errors import BadReply
from ladder.finished.calls.tool import Tool, object_schema
from ladder.finished.replies.json_calls import read_call
from ladder.finished.replies.lines import read_lines
from ladder.finished.replies.react import read_react

NUMBER = {"type": "number"}
TOOLS = [Tool("add", "", object_schema(a=NUMBER, b=NUMBER))]
OPENINGS = ["", '{"tool":', "Action: add\nAction Input: ", "FUNCTION_CALL: add|", "FINAL_ANSWER: "]
PIECES = [
    *"{[\"' \n*|9\\",
    "{}",
    "{a:",
    "1,",
    '|"',
    "Action: x\n",
    "FUNCTION_CALL: a\n",
    "</think>",
]


def seconds(reader: object, text: str) -> float:
    def read() -> None:
        with suppress(BadReply):
            reader(text, TOOLS)

    return min(timeit.repeat(read, number=1, repeat=3))


if __name__ == "__main__":
    for reader in (read_call, read_react, read_lines):
        worst = slowest = 0.0
        for opening, piece in itertools.product(OPENINGS, PIECES):
            short, long = (
                seconds(reader, opening + piece * (n // len(piece))) for n in (10**4, 10**5)
            )
            worst, slowest = max(worst, long / max(short, 1e-4)), max(slowest, long)
        print(f"{reader.__name__}: at worst {worst:.0f} times the time; slowest {slowest:.2f} s")
