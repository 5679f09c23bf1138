"""Text as a terminal shows it. A log may have colour codes round a word, or inside one."""

import re

from wcwidth import strip_sequences

from ladder.text import decode

MOVE = re.compile(r"\x1b\[[\d;]*[CGHf]")  # The cursor jumps ahead, which parts two words.
OVERSTRUCK = re.compile(r"[^\n\x08]\x08")  # A manual page makes a bold B from B, backspace, B.
SILENT = re.compile(r"[\x07\x08\x0e\x0f]")


def shown_text(data: bytes) -> str:
    text = decode(data)
    if "\x1b" in text:  # Line by line, so that a code with no end cannot swallow the file.
        text = "\n".join(map(strip_sequences, MOVE.sub(" ", text).split("\n")))
    return SILENT.sub("", OVERSTRUCK.sub("", text) if "\x08" in text else text)
