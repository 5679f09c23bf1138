"""Search the text, Markdown and PDF files below a folder."""

from pathlib import Path
from typing import Any, get_args

from ladder.course.options import Parser, positive
from ladder.display.progress import progress_bar
from ladder.display.terminal import print_json, say, warn
from ladder.errors import UsageError
from ladder.finished.search.index import Hit, Index, Mode
from ladder.finished.search.vectors import DEFAULT_EMBEDDER
from ladder.text import read_text, shorten, well_formed


def main(argv: list[str]) -> int:
    parser = Parser("ladder search", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR")
    parser.add_argument("query", nargs="*", metavar="QUERY")
    parser.add_argument("--queries", type=Path, metavar="FILE", help="one query a line")
    parser.add_argument("--mode", choices=get_args(Mode), default="hybrid")
    parser.add_argument("--top", type=positive, default=3, metavar="N")
    parser.add_argument("--embedder", default=DEFAULT_EMBEDDER, help="a model's name or folder")
    parser.add_argument("--json", action="store_true", help="print one JSON line a query")
    flags = parser.parse_intermixed_args(argv)
    typed = well_formed(" ".join(flags.query))
    if bool(typed.strip()) == bool(flags.queries):
        raise UsageError("Give either a QUERY or --queries FILE.")
    lines = read_text(flags.queries).split("\n") if flags.queries else [typed]
    if not (queries := [line.strip() for line in lines if line.strip()]):
        raise UsageError(f"{flags.queries} holds no queries. Write one a line.")

    with progress_bar() as progress:
        index = Index.of_folder(flags.folder, flags.embedder, warn, progress)
        found = [index.search(query, flags.mode, flags.top) for query in queries]
    if not index.passages:
        warn(f"{flags.folder} holds no text to search.")
    for query, hits in zip(queries, found, strict=True):
        if flags.json:
            print_json({"query": query, "hits": [_as_json(hit) for hit in hits]})
            continue
        say(query if hits else f"{query}\n  No passage matches.")
        for hit in hits:
            text = shorten(" ".join(hit.passage.text.split()), 400)
            say(f"  {hit.score:6.2f}  {hit.passage.place}\n          {text}")
    return 0


def _as_json(hit: Hit) -> dict[str, Any]:
    return vars(hit.passage) | {"score": hit.score}
