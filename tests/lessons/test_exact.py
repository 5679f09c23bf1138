"""Arithmetic is exact wherever the course does it, or says that it is not."""

import importlib
import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT

from ladder.course.catalog import make_helpers_importable
from ladder.errors import ToolFailure
from ladder.helpers import agent_tools, math_tools
from ladder.helpers import exact_numbers as exact

SMALL = st.fractions(-(10**30), 10**30, max_denominator=10**9)
BIG = math.factorial(25)


@pytest.mark.parametrize(
    ("steps", "text"),
    [
        ("0.1 + 0.2", "0.3"),
        ("1/3 + 1/6", "0.5"),
        ("a = 2/3; b = a * a", "4/9"),
        ("sqrt(4/9)", "2/3"),
        ("8 ** (2/3)", "4"),
        ("2 ** -60", f"1/{2**60}"),
        ("25! / 29 * 29", str(BIG)),
        ("sqrt(2) * 0 + 2", "~2.0"),
        ("floor(sqrt(2) * 10**20)", "~1.4142135623730951e+20"),
        ("ceil(sqrt(2) ** 2)", "~2.0"),
        ("ceil(sqrt(2))", "2"),
        ("1234567890123.45 - 1234567890123.44", "0.01"),
        ("1.00000000000000001 - 1", "~0.0"),
        ("5e+19 * 2", "~1e+20"),
        ("1000 * (1 + 0.05/12) ** 360", f"~{float(1000 * Fraction(241, 240) ** 360)}"),
        ("a = 2 * 3 + 1 = 6 + 1 = 8", "7"),
        ("rate = 15%; 200 * rate", "30"),
        ("max(100,200,300)", "300"),
        ("~1.5 * 2", "~3.0"),
        ("200 * 15% + 3", "33"),
        ("17 % 5 + 17%5", "4"),
        ("$3 × 2^3 ÷ 4 = 7", "6"),
        ("round(2.5) + round(-1.005, 2)", "1.99"),
        ("ceil(130 / 12) / int(2.9)", "5.5"),
        ("floor(7.5) ** floor(-1)", "1/7"),
        ("len(primes_between(1, 10)) / max(1, 3)", "4/3"),
        ("sum(primes_between(100, 110))", "420"),
        ("add_list(fibonacci_numbers(6))", "12"),
        ("divide(factorial(20), factorial(3) + 5) * 11", str(math.factorial(20))),
        ("[1/2, 3]", "[0.5, 3]"),
        ("8 + 3x = 35", "9"),
        ("x - x/3 + 45 = 325", "420"),
        ("y = 2x - 10; x + y = 23; y - 1", "11"),
        ("total = 2(x + 1); total = 5", "1.5"),
        ("x = 4; x * 2", "8"),
        ("log10 = 3; n2 = log10 * 2; n2", "6"),
    ],
)
def test_the_calculator(steps, text):
    assert exact.written(math_tools.calculate(steps)) == text


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ("", "nothing"),
        ("1,250 * 2", "no commas"),
        ("3 apples", "no units"),
        ("a + 1", "no value"),
        ("__import__('os')", "no function"),
        ("(1).__class__", "Cannot calculate"),
        ("[1] * 10**9", "not a number"),
        ("multiply([1], factorial(12))", "Cannot calculate"),
        ("; ".join(["a = [1]", *["a = add(a, a)"] * 50]), "limit"),
        ("total = 3 * 4 = 12 + 5 = 17", "one step at a time"),
        ("x = 1; 3x + 5 = 20", "one step at a time"),
        ("a = 5; a == 6", "equation"),
        ("200 + 15%", "percentage"),
        ("10%-3", "percentage"),
        ("max($1,250, $900)", "no commas"),
        ("9 ** 9 ** 9", "limit"),
        ("; ".join(["a = 10 ** 3000", *["a = a * a"] * 30]), "limit"),
        ("factorial(10 ** 9)", "limit"),
        ("factorial(2.5)", "whole"),
        ("1 / 0", "zero"),
        ("(" * 2000 + "1" + ")" * 2000, "Cannot calculate"),
        ("1+" * 3000, "too long"),
        ("x * x = 4", "linear"),
        ("x - x = 4", "linear"),
        ("total cost = 3 * 4", "not a name"),
    ],
    ids=lambda value: value[:20],
)
def test_the_calculator_refuses(steps, cause):
    with pytest.raises(ToolFailure, match=cause), math_tools.failures_as(ToolFailure):
        exact.as_json(math_tools.calculate(steps))


@given(
    st.fractions(-(10**30), 10**30, max_denominator=10**19)
    | st.floats(allow_nan=False, allow_infinity=False)
)
def test_what_is_written_reads_back(value):
    back = exact.read(exact.written(value))
    assert (back, type(back)) == (value, type(value))


@given(SMALL, SMALL.filter(bool), SMALL)
def test_every_calculator_agrees_with_fractions(a, b, c):
    expression, true = f"({a}) / ({b}) * ({b}) - ({c})", a - c
    assert math_tools.calculate(expression) == true
    found = agent_tools.calculation(expression)
    assert Fraction(found.get("exact", str(found["result"]))) == true


@given(n=st.integers(-5, 10**5))
def test_primes_and_roots_agree_with_the_slow_way(n):
    assert math_tools.is_prime(n) == (n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1)))
    assert math_tools.cbrt(Fraction(n * 10**9) ** 3) == n * 10**9


def test_the_earlier_lessons_never_pass_a_rounded_value_for_exact():
    make_helpers_importable(ROOT / "demos/07_react_server.py")
    server_07 = importlib.import_module("07_react_server")
    assert isinstance(server_07.multiply(server_07.divide(BIG, 29), 29), float)
    calculator = agent_tools.calculator
    assert calculator("factorial(25)/29*29") == BIG
    assert isinstance(calculator(f"({calculator('factorial(25)/29')}) * 29"), float)


@pytest.mark.parametrize(
    ("typed", "step"),
    [
        ("25!/29*29", {"result": BIG}),
        ("(10**20/3) % 10", {"result": 10 / 3, "rounded": True, "exact": "10/3"}),
        ("(1/3) ** 500", {"result": 1 / 3**500, "rounded": True}),
        ("√2", {"result": math.sqrt(2), "rounded": True}),
        ("0.1 + 0.2 =", {"result": 0.3}),
        ("15% of 200", {"result": 30}),
        ("[7!! - 5²] x √(9 + 7)", {"result": 320}),
        ("5 factorial", {"result": 120}),
    ],
)
def test_the_services_calculator_says_what_it_rounded(typed, step):
    assert repr(agent_tools.calculation(typed)) == repr(step)


@pytest.mark.parametrize(
    "typed", ["", "the cost", "2+2; 3+3", "2 + 2 = 5", "2 # 3", "max(1,250)", "is_prime(7)", "3x"]
)
def test_the_service_takes_only_one_sum(typed):
    for use in (agent_tools.check_sum, agent_tools.calculation):
        with pytest.raises(ValueError, match="Give one sum"):
            use(typed)


@pytest.mark.parametrize(("typed", "cause"), [("1 / 0", "zero"), ("9 ** 9 ** 9", "limit")])
def test_a_sum_with_no_result_fails_only_when_it_runs(typed, cause):
    agent_tools.check_sum(typed)
    with pytest.raises(ValueError, match=cause):
        agent_tools.calculation(typed)
