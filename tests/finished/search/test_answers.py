"""`ladder search --answer` and `--mcp`. Replies are scripted."""

import json
import shutil

import pytest
from support import ROOT, call, command, ladder, result

from ladder.finished.search.answering import answer_from
from ladder.finished.search.index import Index
from ladder.model.access import open_model
from ladder.run import Run

GUARD = ROOT / "tests/data/guard"
REFUNDS, PETS = "Refunds are not allowed after 30 days.", "Pets are allowed in the lobby."
FEE, FREEZER = "The fee is 1,250 dollars for each truck.", "The freezer is kept at -18 degrees."
TRUCKS = "Truck 12 is driven by Ann. Truck 18 is driven by Bob."
GRANITE = "Its towers are made of granite, and are 89 m high."


def reply(answer, quote):
    return f"Answer: {answer}\nQuote: {quote}"


def search(model, question, *replies, folder=GUARD, opinion="yes"):
    queue = list(replies)

    def respond(request):
        if "Reply yes or no" in request["messages"][0]["content"]:
            return opinion
        return queue.pop(0) if queue[1:] else queue[0]

    model.says(respond)
    index = Index.of_folder(folder)
    hits = index.search(question, "bm25")
    return answer_from(Run(open_model("x", question)), index, question, hits, "bm25")


@pytest.mark.parametrize(
    ("question", "answer", "quote"),
    [
        ("What is the fee for each truck?", "250 dollars", FEE),
        ("What is the fee for each truck?", "1.250 dollars", FEE),
        ("How cold is the freezer kept?", "18 degrees", FREEZER),
        ("What about refunds after 30 days?", "allowed", REFUNDS),
        ("Are refunds allowed after 30 days?", "Yes", REFUNDS),
        ("Are refunds allowed after 30 days?", "Yes, they are.", REFUNDS),
        ("Are pets allowed in the lobby?", "No", PETS),
        ("Are pets allowed in the lobby?", "Yes", ""),
        ("Who is truck 18 driven by?", "Ann", TRUCKS),
        ("Who is truck 18 driven by?", "Ann", "Truck 12 is driven by Ann."),
        ("Who is truck 18 driven by?", "Bob", "The night shift belongs to Bob alone."),
        ("What is the fee for each truck?", "granite", GRANITE),
    ],
)
def test_an_unsupported_answer_is_declined(model, question, answer, quote):
    assert search(model, question, reply(answer, quote)).status == "declined"


@pytest.mark.parametrize(
    ("question", "answer", "quote", "line"),
    [
        ("Are pets allowed in the lobby?", "Yes", PETS, 9),
        ("Are refunds allowed after 30 days?", "No", REFUNDS, 1),
        ("Are refunds allowed after 30 days?", "No, refunds are not allowed.", REFUNDS, 1),
        ("What about refunds after 30 days?", "not allowed", REFUNDS, 1),
        ("What is the fee for each truck?", "1250 dollars", FEE, 3),
        ("How cold is the freezer kept?", "-18 degrees", FREEZER, 5),
        ("Who is truck 18 driven by?", "Bob", "Truck 18 is driven by Bob.", 11),
    ],
)
def test_a_supported_answer_is_given_with_its_place(model, question, answer, quote, line):
    found = search(model, question, reply(answer, quote))
    assert (found.answer, found.quote.text) == (quote, quote)
    assert found.quote.place == f"guard.txt:{line}"


@pytest.mark.parametrize(
    ("question", "answer", "sentence"),
    [
        ("Are dogs allowed?", "yes", "Dogs are prohibited."),
        ("Are dogs allowed?", "Yes, dogs are allowed.", "Dogs are prohibited."),
        ("Is the pool closed on Monday?", "No", "The pool is shut on Monday."),
        ("Sind Hunde erlaubt?", "Yes", "Hunde sind verboten."),
        ("Who pays the tenant?", "the agent", "The owner pays the tenant, who pays the agent."),
        ("What is the fee?", "30 dollars", "The fee rose from 30 dollars to 45 dollars."),
    ],
)
def test_only_the_documents_words_are_given(model, tmp_path, question, answer, sentence):
    (folder := tmp_path / "docs").mkdir()
    (folder / "a.txt").write_text(sentence)
    assert search(model, question, reply(answer, sentence), folder=folder).answer == sentence


def test_the_command_never_shows_the_models_verdict(model, tmp_path):
    (tmp_path / "lease.txt").write_text("Dogs are prohibited.")
    model.says(reply("yes", "Dogs are prohibited."), "yes")
    shown = ladder("search", ".", "Are dogs allowed?", "--answer", "--mode", "bm25").stdout
    assert '"Dogs are prohibited."' in shown and "lease.txt:1" in shown
    assert "yes" not in shown.lower() and "checked" not in shown.lower()


def test_a_quote_of_the_prompts_example_is_asked_again(model):
    question = "What is the fee for each truck?"
    replies = reply("1,250 dollars", GRANITE), reply("1,250 dollars", FEE)
    assert search(model, question, *replies).quote.text == FEE
    assert "not in the passages" in str(model.requests[1])


def test_a_distant_passage_needs_a_second_opinion(model):
    far, said = "What fee does a hired van incur?", reply("1,250 dollars", FEE)
    assert search(model, far, said, opinion="no").status == "declined"
    assert search(model, far, said, opinion="Yes.").status == "answered"
    assert search(model, "What is the fee for each truck?", said, opinion="no").quote


@pytest.mark.parametrize("said", ["Quote: none", "I don't know."])
def test_the_model_may_decline(model, said):
    assert search(model, "What is the fee?", said).status == "declined"
    assert len(model.requests) == 1


def test_both_labels_on_one_line(model):
    assert search(model, "What is the fee?", f"Quote: {FEE} Answer: 1,250").answer == FEE


def test_a_translated_answer_gives_way_to_its_sentence(model, tmp_path):
    sentence, question = "Котёл обслуживают в сентябре.", "Когда обслуживают котёл?"
    (folder := tmp_path / "docs").mkdir()
    (folder / "a.txt").write_text(sentence, "utf-8")
    said = reply("September", sentence)
    assert search(model, question, said, folder=folder).answer == sentence
    assert search(model, question, said, folder=folder, opinion="no").status == "declined"


def test_no_match_means_no_request(model):
    assert search(model, "zebra?", "x").status == "declined" and not model.requests


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("p.csv", "Part,Price\nPX-1,30\nPX-2,47\nPX-3,55\n", "p.csv:3"),
        ("p.md", "| Part | Price |\n|-|-|\n| PX-1 | 30 |\n| PX-2 | 47 |\n", "p.md:4"),
    ],
)
def test_an_answer_comes_from_its_own_row(model, tmp_path, name, text, place):
    (folder := tmp_path / "docs").mkdir()
    (folder / name).write_text(text)
    question = "What is the price of PX-2?"
    assert search(model, question, reply("30", "PX-1 30"), folder=folder).status == "declined"
    assert search(model, question, reply("47", "PX-2 47"), folder=folder).quote.place == place


def test_the_command(model):
    model.says(reply("1,250 dollars\x1b[2J", FEE), reply("1,250 dollars", FEE))
    flags = ["search", GUARD, "What is the fee for each truck?", "--answer", "--mode", "bm25"]
    shown = ladder(*flags).stdout
    assert FEE in shown and "guard.txt:3" in shown and "\x1b" not in shown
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
