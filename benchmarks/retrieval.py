"""How often is the right paragraph ranked first?

python benchmarks/retrieval.py SQUAD.json
"""

import sys
from pathlib import Path
from typing import get_args

from squad import read_squad

from ladder.finished.search.index import Index, Mode
from ladder.finished.search.passages import read_document

if __name__ == "__main__":
    files, questions = read_squad(Path(sys.argv[1]))
    documents = [read_document(name, text.encode()) for name, text in files.items()]
    passages = [passage for document in documents for passage in document.passages]
    index = Index(passages, notice=print)
    for mode in get_args(Mode):
        first = [index.search(question.text, mode, top=1) for question in questions]
        right = sum(h[0].passage.file == q.file for h, q in zip(first, questions, strict=True) if h)
        print(f"{mode:<8}{right} of {len(questions)}  {right / len(questions):.1%}", flush=True)
