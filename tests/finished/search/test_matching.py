"""A word is found however it was written, and an embedding model is run as it was trained."""

import json

import pytest
from documents import pdf, read_passages
from support import need_extra

from ladder.errors import UsageError
from ladder.finished.search import embedder
from ladder.finished.search.index import Index
from ladder.finished.search.passages import Passage

OTHERS = ["It is a van that will go to a man who waits.", "Vitamin C is in 250 of the 見本 boxes."]


@pytest.mark.parametrize("mode", ["bm25", "keyword"])
@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("IT", "The IT department is upstairs."),
        ("it", "The IT department is upstairs."),
        ("where is IT?", "The IT department is upstairs."),
        ("WHO", "The WHO report is here."),
        ("will", "The will is in the safe."),
        ("who has the will", "The will is in the safe."),
        ("to be", "To be, or not."),
        ("C++", "We use C++ in the lab."),
        ("c#", "We use C# in the lab."),
        ("1250", "The total is 1,250.50 dollars."),
        ("1,250", "The total is 1250 dollars."),
        ("1250", "The total is 1\u202f250 euros."),
        ("1250", "The total is 1.250 euros."),
        ("125000", "The total is 1,25,000 rupees."),
        ("1250", "The total is ١٢٥٠."),
        ("retries", "maxRetries = 3"),
        ("max_retries", "maxRetries = 3"),
        ("maxRetries", "MAX_RETRIES = 3"),
        ("server", "class HTTPServer:"),
        ("March", "Due: 2026-03-01"),
        ("repaid", "Tolls are repaid¹ monthly."),
        ("PX105", "Order PX-105."),
        ("reimbursement", "Ask for reim-\nbursement."),
        ("reimbursement", "Ask for reim\u00ad\nbursement."),
        ("reimbursement", "Ask for reim\u2010\n  bursement."),
        ("known", "A well-\nknown firm."),
        ("office", "The o\ufb03ce."),
        ("oeuvre", "The œuvre."),
        ("résumé", "The r´esum´e."),
        ("payment", "The p\u0430ym\u0435nt."),
        ("日月", "\u2f47\u2f49"),
        ("长门", "\u2ed3\u2ed4"),
    ],
)
def test_found_first(query, text, mode):
    index = Index([Passage("f", passage) for passage in [*OTHERS, text]])
    assert index.search(query, mode)[0].passage.text == text


def test_common_words_alone_make_no_match_for_a_query_with_others():
    assert Index([Passage("f", text) for text in OTHERS]).search("who is the zebra", "bm25") == []


def test_words_broken_in_a_pdf():
    data = pdf("Ask for reim-\nbursement from a well-\nknown depot near the over-", "flow yard.")
    index = Index(read_passages("a.pdf", data))
    for query in ("reimbursement", "known", "overflow"):
        assert [hit.passage.page for hit in index.search(query, "bm25")] == [1]


def test_a_passage_is_found_by_its_heading():
    index = Index(read_passages("a.md", b"Refunds\n=======\n\nAsk us.\n\nAllow 30 days."))
    assert index.search("refund days", "bm25")[0].passage.text == "Allow 30 days."
    assert len(index.search("refund", "bm25")) == 2


def test_a_large_table_does_not_hide_the_language():
    rows = read_passages("a.csv", b"Part,Price\n" + b"bolt,3\n" * 500)
    assert Index(rows).english
    german = Passage("b", "Die Lieferung ist verspätet, und das Lager bleibt geschlossen. " * 9)
    assert not Index([*rows, german]).english


def model(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content, separators=(",", ":")))
    return folder


@pytest.mark.parametrize(
    ("settings", "pooling"),
    [
        ({}, "MEAN"),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, "CLS"),
        ({"pooling_mode_lasttoken": True, "include_prompt": True}, "LAST_TOKEN"),
        ({"pooling_mode": "cls"}, "CLS"),
    ],
)
def test_pooling_follows_the_model(tmp_path, settings, pooling):
    assert embedder._pooling("m", model(tmp_path, {"1_Pooling/config.json": settings})) == pooling


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"1_Pooling/config.json": {"pooling_mode_max_tokens": True}}, "max_tokens pooling"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "Dense step"),
        ({"config.json": {"architectures": ["Qwen3ForCausalLM"]}}, "decoder"),
    ],
)
def test_a_model_that_would_be_run_wrongly_is_refused(tmp_path, files, cause):
    with pytest.raises(UsageError, match=cause):
        embedder._pooling("m", model(tmp_path, files))


def test_weights_in_a_file_of_their_own_are_fetched(tmp_path, monkeypatch):
    need_extra("embeddings")
    from huggingface_hub.utils import filter_repo_objects

    def download(name, allow_patterns, **_):
        offered = ["onnx/model.onnx_data", "onnx/model_q4.onnx_data"]
        return model(
            tmp_path, dict.fromkeys(filter_repo_objects(offered, allow_patterns=allow_patterns))
        )

    model(tmp_path, {"onnx/model.onnx": "location model.onnx_data"})
    monkeypatch.setattr(embedder.embeddings, "downloaded", lambda name: tmp_path)
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    names = {path.name for path in (embedder._fetch("some/model") / "onnx").iterdir()}
    assert names == {"model.onnx", "model.onnx_data"}
