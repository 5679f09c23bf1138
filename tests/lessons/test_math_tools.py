"""The math server's tools over a real pipe, where a huge number would hang."""

import math
import shutil
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pptx import Presentation
from support import ROOT, posix_only

from ladder.errors import ToolFailure
from ladder.finished.calls.rounded import Rounded
from ladder.finished.calls.tool import Tool
from ladder.finished.servers.connection import python_server
from ladder.finished.servers.toolbox import open_tools
from ladder.finished.tools import maths
from ladder.finished.tools.documents import Documents


@pytest.fixture(params=["lesson", "package"])
def use(request, math_tools):
    """The lesson's server and the package's functions must agree."""
    own = [Tool.of(function) for function in (*maths.BASIC, *maths.ADVANCED)]

    def use(name, *values):
        tools = math_tools if request.param == "lesson" else own
        tool = next(tool for tool in tools if tool.name == name)
        return tool.function(**dict(zip(tool.schema["properties"], values, strict=False)))

    return use


RESULTS = [
    ("add", (10**30, 1), 10**30 + 1),
    ("add", (0.1, 0.2), 0.3),
    ("subtract", (2, 5.5), -3.5),
    ("multiply", (2.5, 4), 10),
    ("divide", (10**30 + 2, 2), 5 * 10**29 + 1),
    ("divide", (1, 4), 0.25),
    ("remainder", (17, 5), 2),
    ("power", (3, 50), 3**50),
    ("power", (2, -2), 0.25),
    ("power", (16, 0.5), 4),
    ("power", (1, 9**9), 1),
    ("sqrt", ((10**20 + 1) ** 2,), 10**20 + 1),
    ("sqrt", (2.25,), 1.5),
    ("power", (10**30 + 1, 0.5), 1e15),
    ("multiply", (5.348693118389995e23, 29), 5.348693118389995e23 * 29),
    ("cbrt", (-27,), -3),
    ("factorial", (1400,), math.factorial(1400)),
    ("double_factorial", (7,), 105),
    ("tetration", (2, 3), 16),
    ("log", (1000, 10), 3.0),
    ("sin", (0,), 0.0),
    ("cos", (0,), 1.0),
    ("tan", (0,), 0.0),
    ("is_prime", (2**61 - 1,), True),
    ("is_prime", (3215031751,), False),
    ("primes_between", (100, 110), [101, 103, 107, 109]),
    ("primes_between", (24, 28), []),
    ("add_list", ([101, 103, 107, 109],), 420),
    ("fibonacci_numbers", (6,), [0, 1, 1, 2, 3, 5]),
    ("strings_to_chars_to_int", ("A台",), [65, 21488]),
    ("int_list_to_exponential_sum", ([0, 0],), 2.0),
    ("mine", (10, 3), 4),
]
REFUSALS = [
    ("divide", (1, 0), "zero"),
    ("remainder", (1, 0), "zero"),
    ("power", (0, -1), "zero"),
    ("sqrt", (-1,), "negative"),
    ("power", (-8, 0.5), "no real result"),
    ("log", (0,), "positive"),
    ("factorial", (-1,), "negative"),
    ("factorial", (2000,), "limit"),
    ("factorial", (10**9,), "limit"),
    ("double_factorial", (10**9,), "limit"),
    ("power", (9, 9**9), "limit"),
    ("power", (1.5, 10**400), "limit"),
    ("tetration", (9, 9), "limit"),
    ("multiply", (10**3000, 10**3000), "limit"),
    ("multiply", (1e308, 0.1234567890123456e9), "limit"),
    ("is_prime", (10**200 + 357,), "limit"),
    ("primes_between", (1, 10**9), "at most"),
    ("fibonacci_numbers", (10**9,), "limit"),
    ("int_list_to_exponential_sum", ([1000],), "limit"),
    ("sin", (10**400,), "limit"),
]


@pytest.mark.parametrize(("name", "values", "expected"), RESULTS, ids=[row[0] for row in RESULTS])
def test_results_are_exact(use, name, values, expected):
    assert repr(use(name, *values)) == repr(expected)


@pytest.mark.parametrize(("name", "values", "cause"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_impossible_work_is_a_readable_error(use, name, values, cause):
    with pytest.raises(ToolFailure, match=cause):
        use(name, *values)


def test_a_fraction_stays_exact_from_tool_to_tool(use):
    assert use("multiply", use("divide", use("factorial", 25), 29), 29) == math.factorial(25)
    assert use("remainder", use("divide", 10**20, 3), 10) == 10 / 3
    assert repr(use("add_list", [use("divide", 1, 3)] * 3)) == "1"
    assert repr(use("sqrt", use("multiply", use("divide", 4, 9), 9))) == "2"


def test_a_rounded_value_never_turns_exact(use):
    for value in (use("multiply", use("sqrt", 2), 10**20), use("multiply", use("cos", 0), 2)):
        assert isinstance(value, Rounded) and value.exact is None


@given(n=st.integers(-5, 10**5))
def test_primes_and_roots_agree_with_the_slow_way(n):
    assert maths.is_prime(n) == (n > 1 and all(n % d for d in range(2, math.isqrt(n) + 1)))
    assert maths.cbrt((n * 10**9) ** 3) == n * 10**9


@pytest.fixture(params=["lesson", "package"])
def documents(request, tmp_path):
    images, out = tmp_path / "images", tmp_path / "out"
    shutil.copytree(ROOT / "demo_files/images", images)
    for folder in (images, tmp_path):
        (folder / "notes.txt").write_text("not a picture")
    if request.param == "package":
        yield Documents(images, out)
        return
    flags = ("--images", str(images), "--out", str(out))
    with open_tools([python_server(ROOT / "demos/10_math_server.py", *flags)]) as tools:
        named = {tool.name: tool.function for tool in tools}
        yield SimpleNamespace(
            output=out,
            create_slide=lambda title, text: named["create_slide"](title=title, text=text),
            create_thumbnail=lambda name: named["create_thumbnail"](filename=name),
        )


def test_a_slide_holds_its_text_and_overwrites_nothing(documents):
    names = [documents.create_slide("../<b>Title", text) for text in ("one & \x1b", "two")]
    assert names == ["slide.pptx", "slide-2.pptx"]
    (slide,) = Presentation(documents.output / "slide.pptx").slides
    assert [shape.text for shape in slide.shapes] == ["../<b>Title", r"one & \x1b"]
    with pytest.raises(ToolFailure, match="characters"):
        documents.create_slide("t", "x" * 5000)


def test_thumbnails(documents):
    names = [documents.create_thumbnail("route_map.png") for _ in range(2)]
    assert names == ["route_map-thumbnail.png", "route_map-thumbnail-2.png"]
    with Image.open(documents.output / names[0]) as image:
        assert image.width == 100
    with pytest.raises(ToolFailure, match="refused"):
        documents.create_thumbnail("../notes.txt")
    with pytest.raises(ToolFailure, match="not an image"):
        documents.create_thumbnail("notes.txt")


@posix_only
def test_a_planted_link_is_not_written_through(documents, tmp_path):
    documents.output.mkdir()
    (documents.output / "slide.pptx").symlink_to(tmp_path / "victim")
    assert documents.create_slide("t", "x") == "slide-2.pptx" and not (tmp_path / "victim").exists()
