"""Lesson 10's worked examples, as turns: the user's, the model's, the user's and so on.

The same turns open every request of a route, so an engine reads them only once.
"""

TRUCKS = (
    "Depot 7 has 14 vans and 9 trucks. A van holds 35 crates, and a truck holds 20 more than twice "
    "that. If the trucks are 60% full, how many crates are on them?"
)
CODES = "Total the character codes of OK."

EXAMPLES = [
    TRUCKS,
    "THINK: I need the crates on the trucks only.\n"
    "FUNCTION_CALL: calculate|truck_holds = 2 * 35 + 20; on_trucks = 9 * truck_holds * 60 / 100",
    "RESULT: 486",
    "FINAL_ANSWER: [486]",
    CODES,
    "THINK: First I need the list of codes.\nFUNCTION_CALL: strings_to_chars_to_int|OK",
    "RESULT: [79, 75]",
    "THINK: Now I add up that list.\nFUNCTION_CALL: add_list|[79, 75]",
    "RESULT: 154",
    "FINAL_ANSWER: [154]",
    "Who built the harbour?",
    "FALLBACK: That asks for a name, and I only work with numbers.",
    "After a refill of 45 litres a tank holds 325. How many 25-litre drums would the old oil need?",
    "THINK: I need the oil before the refill, then the drums for it.\n"
    "FUNCTION_CALL: calculate|old_oil = 325 - 45; drums = ceil(old_oil / 25)",
    "RESULT: 12",
    "FINAL_ANSWER: [12]",
]

CHECK_EXAMPLES = [
    TRUCKS,
    """\
CHECK: The question asks for the crates on the trucks, so the 14 vans do not matter.
A truck holds 20 more than twice a van's 35 crates: 2 * 35 + 20 = 90 crates.
There are 9 trucks, so together they can hold 9 * 90 = 810 crates.
They are 60% full, so they carry 810 * 0.6 = 486 crates.
FINAL_ANSWER: [486]""",
]

CODES_SCRIPT = """\
```python
codes = strings_to_chars_to_int("OK")
answer = add_list(codes)
```"""

SCRIPT_EXAMPLES = [
    CODES,
    CODES_SCRIPT,
    TRUCKS,
    """\
```python
trucks = 9
van_holds = 35
# A truck holds 20 more than twice what a van holds
truck_holds = 2 * van_holds + 20
# The trucks are 60% full
crates_on_trucks = trucks * truck_holds * 60 / 100
answer = crates_on_trucks
```""",
]

REASONED_EXAMPLES = [
    CODES,
    f"One function lists the codes, and another adds them up.\n{CODES_SCRIPT}",
    TRUCKS,
    """\
Let's reason step by step.
1. A van holds 35 crates, and a truck holds 20 more than twice that: 2 * 35 + 20 = 90 crates.
2. There are 9 trucks, so together they can hold 9 * 90 = 810 crates.
3. They are 60% full, so they carry 810 * 0.6 = 486 crates.

Now the same steps as a script, from the problem's own numbers.
```python
truck_holds = 2 * 35 + 20
all_trucks_hold = 9 * truck_holds
answer = all_trucks_hold * 0.6
```""",
]
