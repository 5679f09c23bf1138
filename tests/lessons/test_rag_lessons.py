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
    ("question", "reply"),
    [
        ("Who drives Truck 18?", "Answer: Chen\nQuote: Chen drives truck 18."),
        ("Who drives Truck 18?", "Answer: Chen\nQuote: Truck 18 is on schedule"),
        ("Who drives Truck 18?", "Truck 18 drives on schedule."),
        ("Who drives Truck 18?", "Truck 18 is driven by a driver who is on schedule in Taipei."),
        ("Who drives Truck 18?", "Answer: Truck 18\nQuote: Truck 18 is on schedule in Taipei."),
        ("Which supplier runs normally?", "Supplier A is running normally"),
        ("When are invoices due?", "3.0 days\nQuote: due within 3.0 days"),
        ("When are invoices due?", "Answer: 90 days within delivery"),
        ("When are invoices due?", "Answer: 30 days\nQuote: Its towers are made of granite"),
        ("Why is truck 18 delayed?", "Answer: flooding"),
        ("What does supplier B's outage affect?", "Answer: brake components"),
    ],
)
def test_the_guard_declines(model, question, reply):
    model.says(reply)
    assert ask("05b", question, mode="bm25", no_guard=True)["status"] == "answered"
    report = ask("05b", question, mode="bm25")
    assert report["status"] == "declined" and refusals(report)


@pytest.mark.parametrize(
    ("question", "claim", "status", "sentence"),
    [
        ("Are dogs allowed?", "yes", "declined", "Dogs are prohibited."),
        ("Are dogs allowed?", "Yes, dogs are allowed.", "declined", "Dogs are prohibited."),
        ("What about dogs?", "allowed", "answered", "Dogs are not allowed."),
        ("When is rent due?", "30 days after delivery", "answered", "Rent: 30 days from delivery."),
        ("What is the fee?", "1250 dollars", "answered", "The fee is 1,250 dollars."),
        ("What is the fee?", "250 dollars", "declined", "The fee is 1,250 dollars."),
        ("What is the fee?", "1.250 dollars", "declined", "The fee is 1,250 dollars."),
        ("How cold is the freezer?", "-18 degrees", "answered", "The freezer is at -18 degrees."),
        ("How cold is the freezer?", "18 degrees", "declined", "The freezer is at -18 degrees."),
        ("Who is the depot's chief executive?", "Taipei", "declined", "The depot is in Taipei."),
        ("Why is Truck 12 late?", "engine failure", "declined", "Truck 12 has a new engine."),
        ("Can I park a van?", "in bay 4", "answered", "Vans park in bay 4."),
    ],
)
def test_only_the_documents_words_reach_the_reader(model, docs, question, claim, status, sentence):
    (docs / "a.txt").write_text(sentence)
    model.says(f"Answer: {claim}\nQuote: {sentence}")
    report = ask("05b", question, docs=docs, mode="bm25")
    refusal = "The passages do not support that answer. Nearest: " if status == "declined" else ""
    assert (report["status"], report["answer"]) == (status, f'{refusal}"{sentence}" (a.txt:1)')


def test_the_sentence_is_the_one_that_was_asked_about(model, docs):
    (docs / "a.txt").write_text("Truck 12 is driven by Ann. Truck 18 is driven by Bob.")
    model.says("Answer: Ann\nQuote: Truck 12 is driven by Ann.", "Answer: Bob")
    question = "Who is truck 18 driven by?"
    assert ask("05b", question, docs=docs, mode="bm25")["status"] == "declined"
    shown = ask("05b", question, docs=docs, mode="bm25")["answer"]
    assert shown == '"Truck 18 is driven by Bob." (a.txt:1)'


@pytest.mark.parametrize("mode", ["keyword", "bm25", "vector", "hybrid"])
def test_an_empty_folder_means_no_model_call(model, docs, mode):
    assert ask("05b", docs=docs, mode=mode)["status"] == "declined" and model.requests == []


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
    assert quoted == '"The café opens at six." (deep/n.txt:3)'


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


@posix_only
@pytest.mark.parametrize("lesson", ["05a", "05b"])
def test_a_link_to_a_file_outside_the_folder_is_not_read(model, docs, lesson):
    (docs.parent / "private.txt").write_text("The safe's code is 4711.")
    (docs / "link.txt").symlink_to(docs.parent / "private.txt")
    assert ask(lesson, "What is the safe's code?", docs=docs)["status"] == "declined"
    assert not model.requests
