"""Search over real files."""

import io
import json
import os
import unicodedata

import pytest
from documents import pdf, read_passages
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support import ROOT, ladder, need_embedder, posix_only, script

from ladder.finished.search import cached_reader, vectors
from ladder.finished.search.cache import Cache, cache_file
from ladder.finished.search.index import Index
from ladder.finished.search.passages import LONGEST_PASSAGE, Passage
from ladder.finished.search.readers import kinds
from ladder.finished.search.word_ranking import BM25
from ladder.helpers import embeddings

TEXT = "# Depot\n\nThe café opens at six.\n\nForklifts are charged\nin bay four.\n"


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs/deep/er").mkdir(parents=True)
    return tmp_path / "docs"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.md", TEXT.encode()),
        ("a.MD", TEXT.encode("utf-8-sig")),
        ("a.TXT", TEXT.replace("\n", "\r\n").encode("utf-16")),
        ("a.txt", TEXT.replace("\n", "\r").encode("cp1252")),
        ("a.markdown", unicodedata.normalize("NFD", TEXT).encode()),
    ],
    ids=["clean", "mark", "utf-16", "cp1252", "nfd"],
)
def test_every_form_of_a_file_gives_the_same_passages(docs, name, data):
    (docs / "deep/er" / name).write_bytes(data)
    index = Index.of_folder(docs)
    assert index.passages == [
        Passage(f"deep/er/{name}", "# Depot\n\nThe café opens at six.", 1, 3),
        Passage(f"deep/er/{name}", "Forklifts are charged\nin bay four.", 5, 6),
    ]
    for mode in ("keyword", "bm25"):
        assert [hit.passage.line for hit in index.search("CAFE\u0301?", mode)] == [1]
        assert index.search("zebra", mode) == index.search("?!", mode) == []


def test_what_cannot_be_read_is_skipped_by_name(docs, monkeypatch):
    monkeypatch.setattr(kinds, "LARGEST_PLAIN", 5000)
    Image.new("L", (9, 9)).save(scan := io.BytesIO(), "PDF")
    files = {"empty.txt": b" \n", "bin.txt": bytes(range(256)), "scan.pdf": scan.getvalue()}
    files |= {"torn.pdf": b"%PDF-1.4 x", "big.txt": b"a " * 5000, "sheet.xlsx": b"PK"}
    for name, data in (files | {"good.PDF": pdf("Rates rise in May.")}).items():
        (docs / name).write_bytes(data)
    for _ in ("read", "cached"):
        notices = []
        index = Index.of_folder(docs, notice=notices.append)
        assert [notice.split()[1].rstrip(":") for notice in notices] == sorted(files)
        assert [hit.passage.place for hit in index.search("rising rates", "bm25")] == [
            "good.PDF, page 1"
        ]


@posix_only
def test_links_do_not_lead_out(docs):
    (docs.parent / "secret.txt").write_text("secret")
    (docs / "file.txt").symlink_to(docs.parent / "secret.txt")
    (docs / "up").symlink_to(docs.parent)
    os.mkfifo(docs / "pipe.txt")
    notices = []
    assert Index.of_folder(docs, notice=notices.append).passages == [] and len(notices) == 3


@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("卡車為什麼延誤", "十二號卡車因為淹水而延誤。", "供應商今天正常營運。"),
        ("トラックの遅延", "トラックは洪水で遅延しています。", "倉庫は六時に開きます。"),
        ("น้ำท่วมที่ไหน", "รถบรรทุกล่าช้าเพราะน้ำท่วมในไทเป", "คลังสินค้าเปิดหกโมงเช้า"),
        ("बाढ़ कहाँ", "ताइपे में बाढ़ आई।", "गोदाम सुबह खुलता है।"),
        ("شاحنة", "تأخرت الشاحنة بسبب الفيضان", "يفتح المستودع صباحا"),
        ("грузовика", "Грузовик задержан наводнением.", "Склад открыт утром."),
        ("Bremse", "Die Bremsenlieferung ist verspätet.", "Das Lager öffnet früh."),
        ("İSTANBUL", "Kamyon istanbul'da bekliyor.", "Depo sabah açılır."),
    ],
)
def test_other_languages(query, wanted, other):
    assert Index([Passage("o", other), Passage("w", wanted)]).search(query)[0].passage.file == "w"


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Bremsenlieferung verspa\u0308tet.", False),
        ("Die Bremsenlieferung kommt nicht.", False),
        ("Van 12 delivers parcels", True),
        ("La livraison est en retard.", False),
        ("Truck 12 delayed", True),
        ("The café in Zürich is closed for the week.", True),
    ],
)
def test_the_language_of_a_short_text(text, english):
    assert Index([Passage("f", text)]).english == english


def test_terms_cached_for_another_language_are_not_used(tmp_path):
    cache, texts = Cache(tmp_path / "cache.db", print), ["Bremsenlieferung", "Lager"]
    assert not BM25(texts, True, cache).scores("Bremse").any()
    assert BM25(texts, False, cache).scores("Bremse")[0] > 0


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(["word ", "End. ", "\n", "\n\n", "# H\n", "字" * 900, " "]), max_size=40
    )
)
def test_splitting_loses_nothing_and_keeps_line_numbers(pieces):
    text = "".join(pieces)
    passages = read_passages("f", text.encode()) if text.strip() else []
    assert "".join("".join(p.text for p in passages).split()) == "".join(text.split())
    for passage in passages:
        assert len(passage.text) <= LONGEST_PASSAGE
        assert passage.text in "\n".join(text.split("\n")[passage.line - 1 : passage.last_line])


def test_only_changed_files_are_read_again(docs, monkeypatch):
    for name in "abc":
        (docs / f"{name}.txt").write_text(f"item {name}{name}")
    Index.of_folder(docs).search("item", "bm25")
    (docs / "a.txt").write_text("item zz")
    (docs / "c.txt").unlink()
    read, original = [], cached_reader.read_document
    monkeypatch.setattr(
        cached_reader, "read_document", lambda *given: read.append(given[0]) or original(*given)
    )
    hits = Index.of_folder(docs).search("item zz", "bm25")
    assert read == ["a.txt"] and [hit.passage.text for hit in hits] == ["item zz", "item bb"]

    cache_file(docs).write_bytes(b"not a database" * 99)
    assert Index.of_folder(docs).search("item zz", "bm25") == hits


def test_only_new_passages_are_embedded(docs, monkeypatch):
    need_embedder()
    (docs / "a.txt").write_text("The invoice is due in a month.")
    Index.of_folder(docs).search("bill")
    (docs / "b.txt").write_text("The roof is leaking.")
    embedded, original = [], vectors._parts
    monkeypatch.setattr(vectors, "_parts", lambda text: embedded.append(text) or original(text))
    index = Index.of_folder(docs)
    assert index.search("when to pay the bill", "bm25") == []
    for mode in ("vector", "hybrid"):
        assert index.search("when to pay the bill", mode)[0].passage.file == "a.txt"
    assert embedded == ["The roof is leaking."]
    from_folder = Index(index.passages, str(embeddings.downloaded(embeddings.MODEL)))
    assert from_folder.search("pay the bill", "vector") == index.search("pay the bill", "vector")


def test_the_command_falls_back_to_bm25_and_says_so(tmp_path):
    (tmp_path / "q.txt").write_bytes("forklifts\r\n\r\nzebra\r\n".encode("utf-16"))
    bare = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    done = ladder("search", ROOT / "rag_docs", "--queries", "q.txt", "--json", env=bare)
    first, second = map(json.loads, done.stdout.splitlines())
    assert "Using BM25" in done.stderr and second == {"query": "zebra", "hits": []}
    assert first["hits"][0]["file"] == "depot_handbook.md" and first["hits"][0]["score"] > 0


def test_the_lesson_needs_no_embedding_model_for_its_own_questions(tmp_path):
    bare = {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    done = script("05b", "What is the deadline for paying a bill?", env=bare)
    assert "By vector     [customer_policy.md:3]" in done.stdout and "Using BM25" not in done.stdout
    assert "Using BM25" in script("05b", "zebra", "--json", env=bare).stderr


@pytest.mark.parametrize("arguments", [["nowhere", "x"], ["."], [".", "x", "--top", "0"]])
def test_wrong_usage(arguments):
    assert ladder("search", *arguments).returncode == 2
