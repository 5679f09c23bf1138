"""The sandbox: lesson 03's own, and the package's."""

import os

import pytest
from support import ask, call, posix_only

from ladder.course.catalog import find_lesson
from ladder.errors import ToolFailure, UsageError
from ladder.tools.files import LARGEST_FILE, confine, read_small_text


@pytest.fixture(params=["lesson", "package"])
def read(request):
    if request.param == "lesson":
        return find_lesson("03").load()["read_file"]
    return lambda root, name: read_small_text(confine(root, name)).strip()


@pytest.fixture
def root(tmp_path):
    for folder in ("data/sub", "data-old"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "data/sub/a..txt").write_text("inside")
    (tmp_path / "data-old/secret.txt").write_text("secret")
    return tmp_path / "data"


@pytest.mark.parametrize(
    "name",
    [
        *("../data-old/secret.txt", "..\\data-old\\secret.txt", "sub/../sub/a..txt", ".."),
        *("C:\\x.txt", "c:x.txt", "\\\\host\\share\\x", "sub/a..txt:stream", "a\0b", "{outside}"),
    ],
)
def test_escapes_are_refused(read, root, name):
    with pytest.raises(ToolFailure, match="refused"):
        read(root, name.format(outside=root.parent / "data-old/secret.txt"))


@posix_only
def test_links_pipes_and_devices(read, root):
    (root / "out.txt").symlink_to(root.parent / "data-old/secret.txt")
    (root / "dir").symlink_to(root.parent / "data-old")
    (root / "loop").symlink_to(root / "loop")
    (root.parent / "alias").symlink_to(root)
    os.mkfifo(root / "pipe")
    causes = {"out.txt": "outside", "dir/secret.txt": "outside", "pipe": "regular", "loop": "read"}
    for name, cause in causes.items():
        with pytest.raises(ToolFailure, match=cause):
            read(root, name)
    with pytest.raises(ToolFailure, match="regular"):
        read(type(root)(os.devnull).parent, "null")
    assert read(root.parent / "alias", "sub\\a..txt") == "inside"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "binary"),
        (bytes(100), "binary"),
        (b"\xef\xbb\xbf\xff", "not text"),
        (b"x" * (LARGEST_FILE + 1), "100,000 bytes"),
    ],
    ids=["png", "zeros", "broken-utf8", "large"],
)
def test_binary_and_large_files_are_refused(read, root, data, cause):
    (root / "f.txt").write_bytes(data)
    with pytest.raises(ToolFailure, match=f"f.txt.*{cause}"):
        read(root, "f.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(read, root, encoding):
    (root / "f.txt").write_bytes("Café “open”\r\n€5".encode(encoding))
    assert read(root, "f.txt") == "Café “open”\n€5"


def test_the_lesson_with_a_folder_of_your_own(model, root):
    model.says(call("read_file", filename="sub/a..txt"))
    assert ask("03", root=root)["answer"] == "inside"
    model.says(call("read_file", filename="../data-old/secret.txt"))
    report = ask("03", root=root)
    assert report["status"] == "declined" and "refused" in report["calls"][0]["error"]
    with pytest.raises(UsageError, match="not a folder"):
        ask("03", root=root / "missing")
