"""The two worked examples that end lesson 07's prompt."""

EXAMPLES = """\
Examples:
Question: How long is the side of a square of area 49?
Thought: I need the square root of 49.
Action: sqrt
Action Input: {"a": 49}
Observation: 7
Thought: Every step is done.
Final Answer: 7

Question: Work out (4! - 4) / 10
Thought: First I need the factorial of 4.
Action: factorial
Action Input: {"n": 4}
Observation: 24
Thought: Next I need 24 - 4.
Action: subtract
Action Input: {"a": 24, "b": 4}
Observation: 20
Thought: Next I need 20 / 10.
Action: divide
Action Input: {"a": 20, "b": 10}
Observation: 2
Thought: Every step is done.
Final Answer: 2"""
