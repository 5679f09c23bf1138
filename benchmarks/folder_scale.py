"""Time and memory of searching 1,000 and 10,000 files, each run in a process of its own.

    python benchmarks/folder_scale.py SQUAD.json

Text, Markdown, HTML, CSV, Python, Word, PowerPoint and Excel files come in equal numbers, each with
some 500 words of the file's text. `ladder search --mode bm25` runs with an empty cache, then again,
then with one small file added. The same is done for a folder with one table of 200,000 rows.
"""

import csv
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import docx
import openpyxl
import pptx
from squad import read_squad

SUFFIXES = [".txt", ".md", ".html", ".csv", ".py", ".docx", ".pptx", ".xlsx"]


def write(path: Path, parts: list[str]) -> None:
    rows = [["Number", "Note"], *([str(n), part] for n, part in enumerate(parts))]
    if path.suffix == ".docx":
        document = docx.Document()
        for part in parts:
            document.add_paragraph(part)
        document.save(path)
    elif path.suffix == ".pptx":
        deck = pptx.Presentation()
        for part in parts:
            deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = part
        deck.save(path)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        before = {".html": "<p>", ".py": "def f():\n    # ", ".md": "# Note\n"}.get(path.suffix, "")
        path.write_text("\n\n".join(before + part for part in parts), encoding="utf-8")


def measure(folder: str, cache: str) -> str:
    command = [sys.executable, "-m", "ladder", "search", folder, "river", "--mode", "bm25"]
    started = time.perf_counter()
    child = subprocess.Popen(
        command, env=os.environ | {"LADDER_CACHE": cache}, stdout=subprocess.DEVNULL
    )
    _, status, used = os.wait4(child.pid, 0)  # It counts the reading process too.
    assert status == 0
    wall, processor = time.perf_counter() - started, used.ru_utime + used.ru_stime
    return f"{wall:.1f} s ({processor:.1f} s of processor), peak {used.ru_maxrss / 1024:.0f} MB"


def report(label: str, folder: str) -> None:
    with tempfile.TemporaryDirectory() as cache:
        for run in ("first", "again", "one file added"):
            if run == "one file added":
                Path(folder, f"{label}.txt").write_text("A short note.")
            print(f"{label}, {run}: {measure(folder, cache)}", flush=True)


if __name__ == "__main__":
    pool, draw = " ".join(read_squad(Path(sys.argv[1]))[0].values()).split(), random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        for start, size in ((0, 1000), (1000, 10_000)):
            for number in range(start, size):
                parts = [
                    " ".join(draw.choices(pool, k=100)) + f" ref{number}x{n}" for n in range(5)
                ]
                write(Path(folder, f"{number}{SUFFIXES[number % len(SUFFIXES)]}"), parts)
            report(f"{size} files", folder)
    with tempfile.TemporaryDirectory() as folder:
        write(
            Path(folder, "table.csv"), [" ".join(draw.choices(pool, k=10)) for _ in range(200_000)]
        )
        report("200000 rows", folder)
