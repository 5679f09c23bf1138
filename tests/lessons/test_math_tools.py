"""The math server's tools over a real pipe, where a huge number would hang."""

import math
import shutil
import sys
from types import SimpleNamespace

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client
from PIL import Image
from pptx import Presentation
from support import ROOT, posix_only


class Refused(Exception):
    pass


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("math")
    images, out = shutil.copytree(ROOT / "demo_files/images", folder / "images"), folder / "out"
    for place in (images, folder):
        (place / "notes.txt").write_text("not a picture")
    words = map(str, [ROOT / "demos/10_math_server.py", "--images", images, "--out", out])
    command = StdioServerParameters(command=sys.executable, args=list(words))
    with (
        (folder / "stderr").open("w") as stderr,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(
            Client(stdio_client(command, errlog=stderr), read_timeout_seconds=120)
        ) as client,
    ):
        tools = portal.call(client.list_tools).tools
        fields = {tool.name: tool.input_schema["properties"] for tool in tools}

        def use(name, *values):
            arguments = dict(zip(fields[name], values, strict=False))
            reply = portal.call(client.call_tool, name, arguments)
            if reply.is_error:
                raise Refused(reply.content[0].text)
            return reply

        yield SimpleNamespace(
            value=lambda *call: use(*call).structured_content["result"],
            text=lambda *call: use(*call).content[0].text,
            out=out,
        )


@pytest.fixture
def out(server):
    """The server's output folder, which is not there yet."""
    shutil.rmtree(server.out, ignore_errors=True)
    return server.out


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
    ("calculate", ("10**3000 * 10**3000",), "limit"),
    ("calculate", ("a = 'text'; " + "a = add(a, a); " * 99,), "limit"),
    ("calculate", ("float('nan')",), "limit"),
    ("calculate", ("max('a', 'b')",), "not a number"),
    ("calculate", ("strings_to_chars_to_int('US$')",), "letters and spaces"),
]


@pytest.mark.parametrize(("name", "values", "expected"), RESULTS, ids=[row[0] for row in RESULTS])
def test_results_are_exact(server, name, values, expected):
    assert repr(server.value(name, *values)) == repr(expected)


@pytest.mark.parametrize(("name", "values", "cause"), REFUSALS, ids=[row[0] for row in REFUSALS])
def test_impossible_work_is_a_readable_error(server, name, values, cause):
    with pytest.raises(Refused, match=cause):
        server.value(name, *values)


def test_a_fraction_stays_exact_from_tool_to_tool(server):
    use, big = server.text, math.factorial(25)
    assert use("multiply", use("divide", big, 29), 29) == str(big)
    assert use("remainder", use("divide", 10**20, 3), 10) == "10/3"
    assert use("add_list", [use("divide", 1, 3)] * 3) == "1"
    assert use("sqrt", use("multiply", use("divide", 4, 9), 9)) == "2"


def test_a_rounded_value_never_turns_exact(server):
    use = server.text
    assert use("multiply", use("sqrt", 2), 10**20).startswith("~1.41")
    assert use("multiply", use("cos", 0), 2) == "~2.0"


def test_a_slide_holds_its_text_and_overwrites_nothing(server, out):
    names = [server.value("create_slide", "../<b>Title", text) for text in ("one & \x1b", "two")]
    assert names == ["slide.pptx", "slide-2.pptx"]
    (slide,) = Presentation(out / "slide.pptx").slides
    assert [shape.text for shape in slide.shapes] == ["../<b>Title", r"one & \x1b"]
    with pytest.raises(Refused, match="characters"):
        server.value("create_slide", "t", "x" * 5000)


def test_thumbnails(server, out):
    names = [server.value("create_thumbnail", "route_map.png") for _ in range(2)]
    assert names == ["route_map-thumbnail.png", "route_map-thumbnail-2.png"]
    with Image.open(out / names[0]) as image:
        assert image.width == 100
    with pytest.raises(Refused, match="refused"):
        server.value("create_thumbnail", "../notes.txt")
    with pytest.raises(Refused, match="not an image"):
        server.value("create_thumbnail", "notes.txt")


@posix_only
def test_a_planted_link_is_not_written_through(server, out, tmp_path):
    out.mkdir()
    (out / "slide.pptx").symlink_to(tmp_path / "victim")
    assert server.value("create_slide", "t", "x") == "slide-2.pptx"
    assert not (tmp_path / "victim").exists()
