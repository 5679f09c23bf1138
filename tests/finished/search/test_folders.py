"""A whole folder: what is left out, the limits, the second process, and the cache."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from ladder.errors import UsageError
from ladder.finished.search import folder, listing, passages, worker
from ladder.finished.search.cache import cache_file
from ladder.finished.search.index import Index

TABLE = "Part,Price\nbolt,3\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def search(root):
    notices = []
    hits = Index.of_folder(root, notice=notices.append).search("bolt", "bm25", top=9)
    return [hit.passage.place for hit in hits], notices


def test_clutter_is_left_out_in_few_words(tmp_path):
    clutter = [
        "~$a.docx",
        "node_modules/x/a.js",
        "env/pyvenv.cfg",
        "env/a.py",
        "a.min.js",
        "old.doc",
    ]
    clutter += [f"photos/{number}.jpg" for number in range(50)]
    places, notices = search(write(tmp_path, dict.fromkeys([*clutter, "a.py"], "bolt")))
    assert places == ["a.py:1"]
    assert notices == [
        "Left out as installed or generated: a.min.js, env/, node_modules/.",
        "Skipped 50 files of kinds that are not read (50 .jpg): "
        "photos/0.jpg, photos/1.jpg, photos/10.jpg and 47 more.",
        "Skipped old.doc: the .doc format is not read; save it as .docx.",
    ]


@pytest.mark.parametrize(("module", "limit"), [(listing, "MOST_FILES"), (folder, "MOST_TEXT")])
def test_a_folder_past_a_limit_is_refused(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(UsageError, match="holds over 2 .*Search a folder inside it"):
        search(write(tmp_path, dict.fromkeys("abc", "bolt")))


def test_column_names_cannot_multiply_a_file_without_end(monkeypatch):
    monkeypatch.setattr(passages, "MOST_TEXT", 5000)
    with pytest.raises(ValueError, match="over the limit of 5,000 characters"):
        passages.read_document("a.csv", b"n" * 100 + b",m\n" + b"1,2\n" * 100)


@pytest.mark.parametrize(
    ("fault", "cause", "remembered"),
    [
        ("while True: pass", "limit of 1 s", True),
        ("held = b'x' * 300_000_000; time.sleep(60)", "limit of 250 MB of memory", True),
        ("os._exit(1)", "crashed", False),
        ("import absent", "needs absent; install", False),
    ],
    ids=["time", "memory", "crash", "library"],
)
def test_a_runaway_reader_costs_only_its_own_file(tmp_path, monkeypatch, fault, cause, remembered):
    faulty = f"""import os, time
from ladder.finished.search import worker
def read(name, data, real=worker.read_document):
    if name == "a.csv":
        {fault}
    return real(name, data)
worker.read_document = read
worker.serve()"""
    monkeypatch.setattr(worker, "COMMAND", [sys.executable, "-c", faulty])
    monkeypatch.setattr(worker, "SECONDS", 1 if fault.startswith("while") else 30)
    monkeypatch.setattr(worker, "MOST_MEMORY", 250_000_000)
    write(tmp_path, {"a.csv": TABLE, "b.csv": "Part,Price\nbolt,4\n"})
    places, (notice,) = search(tmp_path)
    assert places == ["b.csv:2"] and notice.startswith("Skipped a.csv") and cause in notice
    monkeypatch.setattr(worker, "COMMAND", [sys.executable, "-m", worker.__name__])
    assert search(tmp_path)[1] == ([notice] if remembered else [])


def test_from_a_thread(tmp_path):
    with ThreadPoolExecutor() as pool:
        assert pool.submit(search, write(tmp_path, {"a.csv": TABLE})).result() == (["a.csv:2"], [])


def test_from_a_script_with_no_main_guard_among_other_peoples_code(tmp_path):
    script = """from pathlib import Path
from ladder.finished.search.index import Index
print(Index.of_folder(Path()).passages[0].text)"""
    write(tmp_path, {"a.csv": TABLE, "csv.py": "raise SystemExit", "mine/script.py": script})
    done = subprocess.run([sys.executable, "mine/script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("Part: bolt; Price: 3\n", "")


@pytest.mark.parametrize("kind", ["passages", "stems"])
@pytest.mark.parametrize(
    "damage",
    [
        "data = zeroblob(length(data))",
        "data = substr(data, 1, 20)",
        "data = CAST(replace(data, 'bolt', 'belt') AS BLOB)",
        "data = NULL",
        "data = 7",
        "key = CAST(x'ff' AS TEXT)",
    ],
)
def test_a_damaged_value_is_made_again(tmp_path, kind, damage):
    search(write(tmp_path, {"a.txt": "bolt"}))
    with closing(sqlite3.connect(cache_file(tmp_path))) as db, db:
        db.execute(f"UPDATE kept SET {damage} WHERE kind = ?", [kind])
    places, (notice,) = search(tmp_path)
    assert places == ["a.txt:1"] and "damaged" in notice
    assert search(tmp_path) == (places, [])


def test_a_mangled_table_is_made_again(tmp_path):
    search(write(tmp_path, {"a.txt": "bolt"}))
    (path := cache_file(tmp_path)).write_bytes(path.read_bytes().replace(b"checksum", b"checksun"))
    assert search(tmp_path)[0] == ["a.txt:1"]
    assert search(tmp_path) == (["a.txt:1"], [])


def test_an_older_cache_is_replaced(tmp_path):
    (old := cache_file(tmp_path, version=1)).write_bytes(b"copies of text")
    assert search(write(tmp_path, {"a.txt": "bolt"})) == (["a.txt:1"], []) and not old.exists()
