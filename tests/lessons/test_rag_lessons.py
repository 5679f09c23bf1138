"""Lessons 05a and 05b on one's own files, and 05b's guard."""

import shutil

import pytest
from documents import pdf
from support import ROOT, ask, posix_only, refusals

from ladder.course.catalog import find_lesson


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs/deep").mkdir(parents=True)
    return tmp_path / "docs"


@pytest.mark.parametrize(
    ("question", "reply", "cause"),
    [
        (
            "Who drives Truck 18?",
            "Answer: Chen\nQuote: Chen drives truck 18.",
            "none of the passages",
        ),
        ("Who drives Truck 18?", "Answer: Chen\nQuote: Truck 18 is on schedule", "No sentence"),
        ("Who drives Truck 18?", "Truck 18 drives on schedule.", "No sentence"),
        ("Which supplier runs normally?", "Supplier A is running normally", "No sentence"),
        ("When are invoices due?", "3.0 days\nQuote: due within 3.0 days", "none of the passages"),
        ("Why is truck 18 delayed?", "Answer: flooding", "not about 18"),
        ("What does supplier B's outage affect?", "Answer: brake components", "not about B"),
        ("Who drives Truck 18?", "Answer: Truck 18", "repeats the question"),
        ("Where do forklift drivers eat their hot lunch?", "Answer: bay 4", "something else"),
    ],
)
def test_the_guard_declines(model, question, reply, cause):
    model.says(reply)
    assert ask("05b", question, mode="bm25", no_guard=True)["status"] == "answered"
    report = ask("05b", question, mode="bm25")
    assert report["status"] == "declined" and cause in refusals(report)


def test_a_word_of_the_models_own_never_reaches_the_reader(model):
    model.says("Answer: 90 days within delivery")
    shown = ask("05b", "When are invoices due?", mode="bm25")["answer"]
    assert shown == '"Invoices are due within 30 days of delivery." (customer_policy.md:3)'


def test_a_yes_is_never_shown_as_checked(model, docs):
    (docs / "lease.txt").write_text("Dogs are prohibited.")
    model.says("Answer: yes\nQuote: Dogs are prohibited.")
    shown = ask("05b", "Are dogs allowed?", docs=docs, mode="bm25")["answer"]
    assert shown == '"Dogs are prohibited." (lease.txt:1)'


def test_a_form_a_comment_and_a_coloured_log_read_as_they_look(docs):
    shutil.copy(ROOT / "tests/data/delivery-form.pdf", docs)
    comment = "<</Type/Annot/Rect[0 0 9 9]/Subtype/Text/Contents(Call Ann)>>"
    (docs / "note.pdf").write_bytes(pdf("Late", more=[comment], page="/Annots[5 0 R]"))
    (docs / "run.log").write_text("The pump \x1b[1;31mfailed\x1b[0m.")
    passages = find_lesson("05a").load()["load_passages"](docs)
    assert [(passage.place, passage.text) for passage in passages[1:]] == [
        ("delivery-form.pdf, page 1", "Seal number: TW88231"),
        ("note.pdf, page 1", "Late"),
        ("note.pdf, page 1", "Call Ann"),
        ("run.log:1", "The pump failed."),
    ]


def test_a_pdf_that_cannot_be_read_is_named(docs):
    shutil.copy(ROOT / "tests/data/user-password.pdf", docs)
    (docs / "blank.pdf").write_bytes(pdf(""))
    (docs / "torn.pdf").write_bytes(b"%PDF-1.4 x")
    told = " ".join(event.text for event in ask("05a", "Shut?", docs=docs)["run"].events)
    assert all(name in told for name in ("user-password.pdf", "blank.pdf", "torn.pdf"))
    assert "holds no text to search" in told


def test_both_lessons_answer_from_your_own_files(model, docs):
    (docs / "deep/n.txt").write_bytes("Intro.\r\n\r\nThe café opens at six.".encode("cp1252"))
    model.says("At six.")
    assert ask("05a", "CAFÉ: opens?", docs=docs)["answer"] == "At six. (source: deep/n.txt)"
    quoted = ask("05b", "When does the café open?", docs=docs, mode="bm25")["answer"]
    assert quoted == 'At six.\n"The café opens at six." (deep/n.txt:3)'


@posix_only
def test_a_colon_in_a_name_is_no_drive(model, docs):
    (docs / "meeting 10:30.txt").write_text("The zebra is striped.")
    model.says("Striped.")
    assert "meeting 10:30.txt" in ask("05a", "zebra?", docs=docs)["answer"]


def test_no_match_means_no_passage_and_no_model_call(model):
    assert ask("05a", "What is a zebra?")["status"] == "declined" and model.requests == []
    lesson = find_lesson("05a").load()
    passages = [lesson["Passage"]("f", "f:1", text) for text in ("Flooding!", "Dry.")]
    assert lesson["retrieve"]("(flooding)", passages) == passages[:1]
