"""Seven ways to ask for reasoning.

The same problems go to the same model under seven prompts, and code scores the answers. Give a
problem of your own to see each prompt's answer to it.

    python demos/04a_reasoning_prompts.py
    python demos/04a_reasoning_prompts.py "I have 7 crates of 12 bolts. How many bolts?" --live

Capabilities: strong @8 @9; moderate @1 @2 @6; minor @7.
"""

import re
from collections import Counter

from ladder import BadReply, Outcome, Run, answered, gave_up, main
from ladder.agents.repair import chat
from ladder.replies.reading import text_of

QUESTIONS = ["the sample problems"]
PROBLEMS = {
    "A van holds 14 crates. 5 are unloaded and 8 are loaded. How many are on it now?": 17,
    "Three trucks each carry 12 pallets. 7 pallets are damaged. How many are not?": 29,
    "A 240 km trip is half done. After 45 km more, how many km are left?": 75,
    "Bay A has 9 boxes. Bay B has twice as many. How many do they have together?": 27,
}

WORKED = {
    "A shelf has 4 rows of 6 tins. 5 are sold. How many are left?": (
        "4 rows of 6 is 4 * 6 = 24 tins. After 5 are sold, 24 - 5 = 19. The answer is 19."
    ),
    "A jar has 30 sweets. A third are eaten, then 2 are added. How many are there?": (
        "A third of 30 is 10, which leaves 30 - 10 = 20. Then 20 + 2 = 22. The answer is 22."
    ),
}
STYLES = {
    "direct": "Reply with the final number only.",
    "zero-shot": "Think step by step, briefly. End with: The answer is <number>.",
    "few-shot": "Solve the problem.",  # WORKED shows how.
    "labelled steps": "Reply in three short lines that start with Given:, Work: and Answer:.",
    "template": "Fill in this template.\nInput: <numbers>\nOperations: <sums>\nOutput: <number>",
    "function": "Act as the function solve(problem) -> int. Trace each line, then return.",
    "self-check": "Solve the problem briefly. Check your result once. End with the final number.",
}


def last_number(text: str) -> float | None:
    """Every style is scored by this one rule, so none can win through a kinder reader."""
    found = re.findall(r"-?\d{1,30}(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text))
    if not found:
        return None
    return float(found[-1]) if "." in found[-1] else int(found[-1])


def solve(run: Run, style: str, problem: str) -> float | None:
    run.show("Style", f"{style}: {problem}")
    messages = chat(STYLES[style], problem, WORKED if style == "few-shot" else None)
    response = run.client.chat.completions.create(model=run.model, messages=messages, temperature=0)
    try:
        return last_number(text_of(response))
    except BadReply as refusal:  # No second chance: a reply that never ends is a lost point.
        run.refused(refusal)
        return None


def answer(run: Run, question: str) -> Outcome:
    if question != QUESTIONS[0]:
        numbers = {style: solve(run, style, question) for style in STYLES}
        run.show("By style", numbers)
        votes = Counter(number for number in numbers.values() if number is not None)
        return answered(votes.most_common(1)[0][0]) if votes else gave_up("No style gave a number.")

    marks = {
        style: [solve(run, style, problem) == right for problem, right in PROBLEMS.items()]
        for style in STYLES
    }
    rows = [f"{style:<15}" + "".join("+" if ok else "." for ok in marks[style]) for style in marks]
    run.show("Scores", "\n".join(rows))
    return answered({style: sum(marks[style]) for style in marks})


if __name__ == "__main__":
    main(answer, QUESTIONS)
