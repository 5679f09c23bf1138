"""Lesson 03's sandbox, and the encodings that it and the package read."""

import os

import pytest
from support import ask, call, posix_only

from ladder.course.catalog import find_lesson
from ladder.errors import UsageError
from ladder.text import decode


@pytest.fixture
def read():
    return find_lesson("03").load()["read_file"]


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
        *("C:\\x.txt", "c:x.txt", "\\\\host\\share\\x", "a\0b", "{outside}"),
    ],
)
def test_escapes_are_refused(read, root, name):
    with pytest.raises(ValueError, match="refused"):
        read(root, name.format(outside=root.parent / "data-old/secret.txt"))


@posix_only
def test_links_pipes_and_devices(read, root):
    (root / "out.txt").symlink_to(root.parent / "data-old/secret.txt")
    (root / "dir").symlink_to(root.parent / "data-old")
    (root / "loop").symlink_to(root / "loop")
    (root.parent / "alias").symlink_to(root)
    os.mkfifo(root / "pipe")
    causes = {
        "out.txt": "outside",
        "dir/secret.txt": "outside",
        "pipe": "regular",
        "loop": "read|regular",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=cause):
            read(root, name)
    with pytest.raises(ValueError, match="regular"):
        read(type(root)(os.devnull).parent, "null")
    assert read(root.parent / "alias", "sub\\a..txt") == "inside"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "binary"),
        (bytes(100), "binary"),
        (b"x" * 100_001, "100,000 bytes"),
    ],
    ids=["png", "zeros", "large"],
)
def test_binary_and_large_files_are_refused(read, root, data, cause):
    (root / "f.txt").write_bytes(data)
    with pytest.raises(ValueError, match=f"f.txt.*{cause}"):
        read(root, "f.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(read, root, encoding):
    (root / "f.txt").write_bytes("Café “open”\r\n€5".encode(encoding))
    assert read(root, "f.txt") == decode((root / "f.txt").read_bytes()) == "Café “open”\n€5"


def test_the_lesson_with_a_folder_of_your_own(model, root):
    model.says(call("read_file", filename="sub/a..txt"))
    assert ask("03", root=root)["answer"] == "inside"
    model.says(call("read_file", filename="../data-old/secret.txt"))
    report = ask("03", root=root)
    assert report["status"] == "declined" and "refused" in report["calls"][0]["error"]
    with pytest.raises(UsageError, match="not a folder"):
        ask("03", root=root / "missing")


@posix_only
def test_a_colon_in_a_name_is_no_drive(read, root):
    (root / "meeting 10:30.txt").write_text("agenda")
    assert read(root, "meeting 10:30.txt") == "agenda"


def test_too_many_files_are_not_cut_silently(model, root):
    for number in range(200):
        (root / f"{number}.txt").touch()
    model.says('{"tool": "none"}')
    events = ask("03", root=root)["run"].events
    assert any(e.kind == "notice" and "only 200 of 201 files" in e.text for e in events)


@pytest.mark.parametrize(
    "text", ["café", "£5", "20 °C", "© 2026 Acme", "Größe", "Señor Muñoz", "São Paulo", "It’s 5 €"]
)
def test_short_western_text(read, root, text):
    (root / "f.txt").write_bytes(text.encode("cp1252"))
    assert read(root, "f.txt") == decode((root / "f.txt").read_bytes()) == text


@pytest.mark.parametrize(
    "text",
    ["", "é", "£5", "Ω", "a+AGE-b", "# coding: cp1251\ncafé", "plain words\n" * 50_000 + "é"],
    ids=lambda text: ascii(text[:9]),
)
def test_utf8_of_any_length(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("big5", "卡車十二因淹水而延誤。"),
        ("gbk", "卡车十二因洪水而延误。"),
        ("cp1251", "Грузовик задержан."),
        ("koi8-r", "Грузовик задержан наводнением."),
        ("euc-kr", "트럭이 홍수로 지연되었습니다."),
        ("shift-jis", "トラックは洪水で遅延しています。"),
        ("euc-jp", "トラックは洪水で遅延しています。"),
        ("cp1253", "Το φορτηγό καθυστερεί."),
        ("cp1255", "המשאית מתעכבת בגלל שיטפון"),
        ("cp1256", "تأخرت الشاحنة بسبب الفيضان"),
        ("cp874", "รถบรรทุกล่าช้าเพราะน้ำท่วม"),
        ("cp1250", "Ciężarówka jest opóźniona z powodu powodzi."),
        ("cp1250", "Imię;Miasto\nMałgorzata;Kraków\nPaweł;Gdańsk"),
        ("cp1250", "Nákladní auto má zpoždění kvůli povodni."),
        ("cp1254", "Kamyon sel nedeniyle gecikti, yarın İstanbul'a ulaşacak."),
        ("cp1254", "Depo sabah açılır."),
        ("cp1257", "Sunkvežimis vėluoja dėl potvynio, atvyks rytoj į Vilnių."),
    ],
)
def test_other_scripts(read, root, encoding, text):
    (root / "f.txt").write_bytes(text.encode(encoding))
    assert read(root, "f.txt") == decode((root / "f.txt").read_bytes()) == text
