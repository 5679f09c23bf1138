"""A change costs what changed, is always seen, and ranks as a fresh index does."""

import os
import random
import subprocess
import sys

import bm25s
import numpy as np
import pytest

from ladder.finished.search import cached_reader, folder, postings
from ladder.finished.search.cache import Cache
from ladder.finished.search.index import Index
from ladder.finished.search.server import CurrentIndex
from ladder.finished.search.word_ranking import BM25, search_terms

PARTS = ["bolt", "nut", "washer", "hinge", "valve", "pump"]
DRAW = random.Random(0)
ROWS = [f"Order {n} holds the {' '.join(DRAW.choices(PARTS, k=n % 7))}" for n in range(400)]


@pytest.fixture
def work(monkeypatch):
    """The files that were parsed, and the passages whose terms were counted."""
    read, counted = [], []
    parse, count = cached_reader.read_document, postings._count
    monkeypatch.setattr(postings, "BATCH", 500)
    monkeypatch.setattr(
        postings, "_count", lambda *given: counted.extend(given[0]) or count(*given)
    )
    monkeypatch.setattr(
        cached_reader, "read_document", lambda *given: read.append(given[0]) or parse(*given)
    )
    return read, counted


@pytest.mark.parametrize(
    ("mode", "change", "parsed"),
    [
        ("bm25", lambda big: big.with_name("a.txt").write_text("One more bolt"), ["a.txt"]),
        ("keyword", lambda big: big.write_text("A first bolt\n\n" + big.read_text()), ["big.txt"]),
        (
            "bm25",
            lambda big: big.write_text(big.read_text().replace("Order 200", "Bolt")),
            ["big.txt"],
        ),
        ("keyword", lambda big: big.rename(big.with_name("moved.txt")), []),
    ],
    ids=["added", "prepended", "edited", "renamed"],
)
def test_a_change_costs_what_changed(tmp_path, work, mode, change, parsed):
    (big := tmp_path / "big.txt").write_text("\n\n".join(ROWS))
    Index.of_folder(tmp_path).search("bolt", mode)
    read, counted = work
    read.clear()
    counted.clear()
    change(big)
    hits = (index := Index.of_folder(tmp_path)).search("bolt", mode, 500)
    assert read == parsed and len(counted) < len(ROWS) / 5
    assert hits == Index(index.passages).search("bolt", mode, 500)


def test_scores_are_those_of_bm25s(work):
    texts = [*ROWS, "?!"]
    theirs = bm25s.BM25(k1=1.2)
    theirs.index([search_terms(text, True) or ["-"] for text in texts], show_progress=False)
    ours = BM25(texts, True, Cache(None, print))
    for query in ("bolt", "order 17", "hinge pump zebra"):
        assert np.allclose(
            ours.scores(query), theirs.get_scores(search_terms(query, True)), rtol=1e-6
        )


@pytest.mark.parametrize("step", ["cached_reader.read_document", "postings._count"])
def test_a_killed_search_keeps_its_work(tmp_path, work, step):
    for number in range(10):
        (tmp_path / f"{number}.txt").write_text("\n\n".join(ROWS[number * 20 :][:20]))
    dying = f"""import os, pathlib
from ladder.finished.search import cached_reader, index, postings
cached_reader.SAVE_EVERY, postings.BATCH, calls = 0, 500, iter(range(7))
{step} = lambda *given, real={step}: os._exit(9) if next(calls, -1) < 0 else real(*given)
index.Index.of_folder(pathlib.Path()).search("bolt", "bm25")"""
    assert subprocess.run([sys.executable, "-c", dying]).returncode == 9
    hits = (index := Index.of_folder(tmp_path)).search("bolt", "bm25")
    read, counted = work
    if step == "postings._count":
        assert not read and 0 < len(counted) < len(index.passages) * 0.7
    else:
        assert read == ["7.txt", "8.txt", "9.txt"]
    assert hits == Index(index.passages).search("bolt", "bm25")


def served(index, query):
    return [found.place for found in index.search(query, "bm25", 3).passages]


def test_the_server_sees_files_come_and_go(tmp_path):
    index = CurrentIndex(folder.Folder(tmp_path), "", print)
    assert served(index, "zebra") == []
    (tmp_path / "a.txt").write_text("The zebra is striped.")
    assert served(index, "zebra") == ["a.txt:1"]
    (tmp_path / "a.txt").rename(tmp_path / "b.txt")
    assert served(index, "zebra") == ["b.txt:1"]
    (tmp_path / "b.txt").unlink()
    assert served(index, "zebra") == []


@pytest.mark.parametrize("long_after", [False, True])
def test_the_server_sees_an_edit_that_keeps_size_and_time(tmp_path, monkeypatch, long_after):
    (path := tmp_path / "a.txt").write_text("The zebra is here.")
    index, before = CurrentIndex(folder.Folder(tmp_path), "", print), path.stat()
    if long_after:
        monkeypatch.setattr(folder, "TICK", -1)
    assert served(index, "zebra") == ["a.txt:1"]
    while True:
        path.write_text("The horse is here.")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        if not long_after or os.name == "nt" or path.stat().st_ctime_ns != before.st_ctime_ns:
            break  # The disk's clock has moved on, as it has long after.
    assert served(index, "zebra") == [] and served(index, "horse") == ["a.txt:1"]


@pytest.mark.skipif(os.name == "nt", reason="there, only its content shows that a file is the same")
def test_the_server_opens_only_what_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "TICK", -1)
    (tmp_path / "a.txt").write_text("zebra")
    served(index := CurrentIndex(folder.Folder(tmp_path), "", print), "zebra")
    opened, real = [], folder._contents
    monkeypatch.setattr(folder, "_contents", lambda *given: opened.append(given[1]) or real(*given))
    (tmp_path / "b.txt").write_text("zebra")
    assert served(index, "zebra") == ["a.txt:1", "b.txt:1"] and opened == ["b.txt"]
