"""`ladder search --answer` and `--mcp`. Replies are scripted."""

import json
import re
import shutil

import pytest
from support import ROOT, call, command, ladder, need_embedder, result

from ladder.finished.search.answering import answer_from
from ladder.finished.search.index import CROWD, Hit, Index
from ladder.finished.search.passages import Passage
from ladder.model.access import open_model
from ladder.run import Run

GUARD = ROOT / "tests/data/guard"
REFUNDS, PETS = "Refunds are not allowed after 30 days.", "Pets are allowed in the lobby."
FEE, FREEZER = "The fee is 1,250 dollars for each truck.", "The freezer is kept at -18 degrees."
ANN, BOB = "Truck 12 is driven by Ann.", "Truck 18 is driven by Bob."
NONE = '{"answer": null, "sentence": null}'
YES, NO = '{"stated": "yes"}', '{"stated": "no"}'
REASONED_YES, REASONED_NO = (f'{{"reason": "So.", "stated": "{word}"}}' for word in ("yes", "no"))
PASSES, FAILS_FIRST, FAILS_SECOND = (YES, REASONED_YES), (NO,), (YES, REASONED_NO)


def points_at(text, answer):
    """A reply with the number that the request gave to the sentence with this text."""

    def respond(request):
        asked = "\n".join(m["content"] for m in request["messages"] if m["role"] == "user")
        number = re.findall(rf"^\[(\d+)\] .*{re.escape(text)}", asked, re.MULTILINE)[-1]
        return json.dumps({"answer": answer, "sentence": int(number)})

    return respond


def search(model, question, *replies, folder=GUARD):
    model.says(*replies)
    hits = Index.of_folder(folder).search(question, "bm25")
    return answer_from(Run(open_model("x", question)), question, hits)


def asked(model):
    return [request["messages"][-1]["content"] for request in model.requests]


@pytest.fixture
def docs(tmp_path):
    (tmp_path / "docs").mkdir()
    return tmp_path / "docs"


@pytest.mark.parametrize(
    ("question", "answer", "sentence", "line"),
    [
        ("Are pets allowed in the lobby?", "Yes", PETS, 9),
        ("Are refunds allowed after 30 days?", "No, refunds are not allowed.", REFUNDS, 1),
        ("What is the fee for each truck?", "1250 dollars", FEE, 3),
        ("How cold is the freezer kept?", "-18 degrees", FREEZER, 5),
        ("Who is truck 18 driven by?", "Bob", BOB, 11),
    ],
)
def test_an_answer_is_given_with_its_place(model, question, answer, sentence, line):
    found = search(model, question, points_at(sentence, answer), *PASSES)
    assert (found.answer, found.quote.text) == (sentence, sentence)
    assert found.quote.place == f"guard.txt:{line}"


@pytest.mark.parametrize("verdicts", [FAILS_FIRST, FAILS_SECOND])
def test_either_check_declines_however_well_the_words_match(model, verdicts):
    found = search(model, "Who is truck 18 driven by?", points_at(ANN, "Ann"), *verdicts)
    assert (found.status, found.quote) == ("declined", None)
    assert len(model.requests) == 1 + len(verdicts)


def test_the_checks_see_the_sentence_in_context_and_only_one_sees_the_answer(model, docs):
    (docs / "a.md").write_text("# Boiler\n\nIt is old. Kim looks after it. She comes in May. Pay.")
    search(model, "When is the boiler seen to?", points_at("May", "spring"), *PASSES, folder=docs)
    choice, first, second = asked(model)
    assert choice.startswith("Boiler\n[1] ")
    assert second.startswith("Text: Boiler\nKim looks after it.\nShe comes in May.\nQuestion")
    assert first == f"{second}\nProposed answer: spring"


def test_a_question_in_other_words_than_the_documents_is_answered(model, docs):
    sentence = "Dogs may not be kept on the premises."
    (docs / "lease.txt").write_text(f"Rent is due monthly. {sentence}")
    replies = points_at(sentence, "No, you cannot have one"), *PASSES
    assert search(model, "Can I have a dog?", *replies, folder=docs).answer == sentence


@pytest.mark.parametrize(
    ("question", "answer", "sentence"),
    [
        ("Are dogs allowed?", "yes", "Dogs are prohibited."),
        ("Are dogs allowed?", "Yes, dogs are allowed.", "Dogs are prohibited."),
        ("Is the pool closed on Monday?", "No", "The pool is shut on Monday."),
        ("Sind Hunde erlaubt?", "Yes", "Hunde sind verboten."),
        ("Who pays the tenant?", "the agent", "The owner pays the tenant, who pays the agent."),
        ("What is the fee?", "30 dollars", "The fee rose from 30 dollars to 45 dollars."),
        ("What is the fee?", "250 dollars", FEE),
        ("How cold is the freezer?", "18 degrees", FREEZER),
        ("What is the fee?", "granite", FEE),
        ("Когда обслуживают котёл?", "September", "Котёл обслуживают в сентябре."),
    ],
)
def test_only_the_documents_words_are_given(model, docs, question, answer, sentence):
    (docs / "a.txt").write_text(sentence, "utf-8")
    found = search(model, question, points_at(sentence, answer), *PASSES, folder=docs)
    assert found.answer == sentence


def test_the_command_never_shows_the_models_verdict(model, tmp_path):
    (tmp_path / "lease.txt").write_text("Dogs are prohibited.")
    model.says(points_at("Dogs", "yes"), *PASSES)
    shown = ladder("search", ".", "Are dogs allowed?", "--answer", "--mode", "bm25").stdout
    assert '"Dogs are prohibited."' in shown and "lease.txt:1" in shown
    assert "yes" not in shown.lower() and "checked" not in shown.lower()


@pytest.mark.parametrize(
    ("question", "text", "answer", "sentence"),
    [
        ("Who is truck 18 driven by?", f"{ANN} {BOB}", "Bob", BOB),
        ("退房时间?", "早餐七点开始。退房时间是十二点。", "十二点", "退房时间是十二点。"),
    ],
)
def test_the_copied_words_outweigh_a_wrong_number(model, docs, question, text, answer, sentence):
    (docs / "a.txt").write_text(text, "utf-8")
    said = json.dumps({"answer": answer, "sentence": 1})
    assert search(model, question, said, *PASSES, folder=docs).answer == sentence


def test_the_number_counts_if_the_words_lead_astray(model, docs):
    (docs / "a.txt").write_text("No smoking. Dogs are prohibited.")
    found = search(model, "Dogs?", points_at("Dogs", "No"), *FAILS_FIRST, *PASSES, folder=docs)
    assert found.answer == "Dogs are prohibited."


def test_the_number_chooses_among_sentences_with_the_words(model):
    assert search(model, "Truck 18?", points_at(BOB, "driven"), *PASSES).answer == BOB


@pytest.mark.parametrize(
    "bad",
    [
        "It is 1,250 dollars.",
        '{"answer": "1,250", "sentence": 0}',
        '{"answer": "1,250", "sentence": -1}',
        '{"answer": "1,250", "sentence": 99}',
        '{"answer": "1,250", "sentence": "The fee is nothing."}',
    ],
)
def test_a_choice_outside_the_schema_is_asked_for_once_more(model, bad):
    assert search(model, "What is the fee?", bad, points_at(FEE, "1,250"), *PASSES).answer == FEE
    assert search(model, "What is the fee?", bad).status == "declined"
    assert len(model.requests) == 2


@pytest.mark.parametrize("before", [(), (YES,)])
def test_a_verdict_outside_the_schema_passes_nothing(model, before):
    replies = points_at(FEE, "1,250"), *before, '{"reason": "So.", "stated": "yes and no"}'
    assert search(model, "What is the fee?", *replies).status == "declined"


def test_a_provider_that_refuses_schemas_and_fences_its_json(model):
    refusal = 400, {"error": {"message": "response_format is not supported"}}
    replies = '{"answer": 1250, "sentence": "1"}', *PASSES
    fenced = [f"Here it is:\n```json\n{reply}\n```" for reply in replies]
    assert search(model, "What is the fee?", refusal, *fenced).answer == FEE


def test_the_model_may_decline(model):
    assert search(model, "What is the fee?", NONE).status == "declined"
    assert len(model.requests) == 1


def test_no_match_means_no_request(model):
    assert search(model, "zebra?", "x").status == "declined" and not model.requests


@pytest.mark.parametrize(
    ("size", "score", "shown"),
    [(700, 9, True), (700, 5, False), (200, 5, True), (900, 9, False)],
)
def test_a_second_hit_is_read_if_it_is_close_or_short(model, size, score, shown):
    model.says(NONE)
    hits = [Hit(Passage("a.txt", "a" * size), 10), Hit(Passage("b.txt", "b" * size), score)]
    answer_from(Run(open_model("x", "Why?")), "Why?", hits)
    assert ("[2] bbb" in model.last_told()) == shown


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("p.csv", "Part,Price\nPX-1,30\nPX-2,47\nPX-3,55\n", "p.csv:3"),
        ("p.md", "| Part | Price |\n|-|-|\n| PX-1 | 30 |\n| PX-2 | 47 |\n", "p.md:4"),
    ],
)
def test_an_answer_comes_from_its_own_row(model, docs, name, text, place):
    (docs / name).write_text(text)
    found = search(model, "What does PX-2 cost?", points_at("PX-2", "47"), *PASSES, folder=docs)
    assert found.quote.place == place
    assert "Price" in model.last_told() and "PX-1" not in model.last_told()


def test_the_command(model):
    flags = ["search", GUARD, "What is the fee for each truck?", "--answer", "--mode", "bm25"]
    model.says(points_at(FEE, "1,250 dollars\x1b[2J"), *PASSES)
    shown = ladder(*flags).stdout
    assert FEE in shown and "guard.txt:3" in shown and "\x1b" not in shown
    model.says(points_at(FEE, "1,250 dollars"), *PASSES)
    report = result(ladder(*flags, "--json"))
    assert (report["answer"], report["quotes"][0]["line"]) == (FEE, 3)
    model.says((401, {"error": {"message": "no"}}))
    assert result(ladder(*flags, "--json"))["status"] == "error"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ([GUARD, "fee?", "--answer"], "ladder setup"),
        ([GUARD, "fee " * 300, "--answer"], "limit"),
        ([GUARD, "fee", "--mcp"], "no query"),
        (["nowhere", "--mcp"], "not a folder"),
    ],
)
def test_wrong_usage(flags, cause):
    done = ladder("search", *flags)
    assert done.returncode == 2 and cause in done.stderr


def test_ladder_agent_searches_over_mcp(model, tmp_path):
    folder = shutil.copytree(GUARD, tmp_path / "my docs")
    (folder / "torn.pdf").write_bytes(b"%PDF-1.4 x")
    model.says(call("search_documents", query="freezer"), '{"answer": "-18"}')
    server = command("-m", "ladder", "search", folder, "--mcp", "--mode", "bm25")
    done = ladder("agent", "How cold?", "--server", server, "--protocol", "json", "--json")
    found = result(done)["calls"][0]["result"]
    assert found["passages"] == [{"place": "guard.txt:5", "text": FREEZER}]
    assert "torn.pdf" in json.dumps(found["warnings"])


def test_in_a_crowd_of_passages_a_far_one_is_not_shown_to_the_model(model, tmp_path):
    need_embedder()
    trucks = [f"Truck {number} is parked in the yard." for number in range(CROWD)]
    (tmp_path / "a.txt").write_text("\n\n".join([*trucks, FREEZER]))
    far = "Which composer wrote an opera about a Venetian gondolier and his yard?"
    report = result(ladder("search", str(tmp_path), far, "--answer", "--json"))
    assert (report["status"], report["model_calls"]) == ("declined", 0) and report["hits"]
    index = Index.of_folder(tmp_path)
    assert not index.is_far("How cold is the frozen food store?", "hybrid")  # By meaning alone.
    assert not index.is_far(far, "bm25") and not Index(index.passages[:9]).is_far(far, "hybrid")
