"""Search the documents below a folder, answer from them, or serve the search over MCP."""

import argparse
from pathlib import Path
from typing import Any, get_args

from ladder.course.options import Parser, positive
from ladder.display.progress import progress_bar
from ladder.display.terminal import format_event, print_json, say, warn
from ladder.display.waiting import waiting
from ladder.errors import LadderError, UsageError
from ladder.finished.search.answering import Finding, answer_from
from ladder.finished.search.embedder import DEFAULT_EMBEDDER
from ladder.finished.search.folder import Folder
from ladder.finished.search.index import Hit, Index, Mode
from ladder.finished.search.passages import Passage
from ladder.finished.search.readers.blocks import one_line
from ladder.model.access import Model, live_model
from ladder.model.settings import load_settings
from ladder.run import Event, Outcome, Run
from ladder.text import read_text, shorten, well_formed

LONGEST_QUESTION = 1000  # Characters, for --answer.
LONGEST_SHOWN = 400


def main(argv: list[str]) -> int:
    flags = _parser().parse_intermixed_args(argv)
    if flags.mcp:
        return _serve(flags)
    queries = _queries(flags)
    model = live_model(load_settings()) if flags.answer else None
    with progress_bar() as progress:
        index = Index.of_folder(flags.folder, flags.embedder, warn, progress, flags.include_ignored)
        found = [index.search(query, flags.mode, flags.top) for query in queries]
    if not index.passages:
        warn(f"{flags.folder} holds no text to search.")
    if model:
        warn(model.banner)
    for query, hits in zip(queries, found, strict=True):
        if model:
            _answer(model, query, hits, index.is_far(query, flags.mode), flags)
        elif flags.json:
            print_json({"query": query, "hits": [_as_json(hit) for hit in hits]})
        else:
            say(query if hits else f"{query}\n  No passage matches.")
            for hit in hits:
                say(f"  {hit.score:6.2f}  {one_line(hit.passage.place)}")
                say(f"          {shorten(one_line(hit.passage.whole), LONGEST_SHOWN)}")
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser("ladder search", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("query", nargs="*", metavar="QUERY")
    parser.add_argument("--queries", type=Path, metavar="FILE", help="one query a line")
    parser.add_argument("--answer", action="store_true", help="answer with a quote; needs a model")
    parser.add_argument("--mcp", action="store_true", help="be an MCP server, on stdin and stdout")
    parser.add_argument("--mode", choices=get_args(Mode), default="hybrid")
    parser.add_argument("--top", type=positive, default=3, metavar="N")
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER, help="a model's name or folder")
    parser.add_argument("--include-ignored", action="store_true", help="search what git ignores")
    parser.add_argument("--json", action="store_true", help="print one JSON line a query")
    return parser


def _queries(flags: argparse.Namespace) -> list[str]:
    typed = well_formed(" ".join(flags.query))
    if bool(typed.strip()) == bool(flags.queries):
        raise UsageError("Give either a QUERY or --queries FILE.")
    lines = read_text(flags.queries).split("\n") if flags.queries else [typed]
    if not (queries := [line.strip() for line in lines if line.strip()]):
        raise UsageError(f"{flags.queries} holds no queries. Write one a line.")
    if flags.answer and max(map(len, queries)) > LONGEST_QUESTION:
        raise UsageError(f"A question is over the limit of {LONGEST_QUESTION:,} characters.")
    return queries


def _serve(flags: argparse.Namespace) -> int:
    from ladder.finished.search.server import search_server

    if flags.query or flags.queries or flags.answer or flags.json:
        raise UsageError("--mcp takes no query, --answer or --json: its client asks the questions.")
    folder = Folder(flags.folder, flags.include_ignored)
    search_server(folder, flags.embedder, flags.mode, flags.top, warn).run()
    return 0


def _answer(
    model: Model, question: str, hits: list[Hit], is_far: bool, flags: argparse.Namespace
) -> None:
    def show(event: Event) -> None:
        if event.kind == "notice":
            warn(format_event(event))

    def print_report(finding: Finding) -> None:
        report = run.report(Outcome(finding.status, finding.answer))
        quotes = [finding.quote.as_json()] if finding.quote else []
        print_json({"query": question, **report, "quotes": quotes, "hits": [*map(_as_json, hits)]})

    run = Run(model, show, waiting=waiting)
    try:
        finding = answer_from(run, question, hits, is_far)
    except LadderError as error:
        if flags.json:
            print_report(Finding("error", str(error)))
        raise
    if flags.json:
        print_report(finding)
        return
    _line("Question", question)
    if finding.quote:
        _line("Quote", _quoted(finding.quote, finding.answer))
        return
    _line("Declined", finding.answer)
    if hits:  # The reader may see an answer there that the model did not.
        nearest = hits[0].passage
        _line("Nearest", _quoted(nearest, shorten(nearest.whole, LONGEST_SHOWN)))


def _line(label: str, text: str) -> None:
    say(format_event(Event("note", label, text)))


def _quoted(passage: Passage, text: str) -> str:
    under = f", under {passage.heading}" if passage.heading else ""
    return f'"{one_line(text)}"\n{passage.place}{under}'


def _as_json(hit: Hit) -> dict[str, Any]:
    return hit.passage.as_json() | {"score": hit.score}
