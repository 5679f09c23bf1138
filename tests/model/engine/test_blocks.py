"""The memory of what a model has read: shared, let go of, and saved."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ladder.model.engine.vino.blocks import BLOCK, Blocks


def prompt(parts):
    """A block for each part, and one token more."""
    return [token for part in parts for token in [part] * BLOCK] + [0]


def read(blocks, parts):
    """Each block is filled with a number that stands for the whole prompt up to it."""
    if not (taken := blocks.take(tokens := prompt(parts), len(tokens))):
        return None
    held, cached = taken
    for n, block in enumerate(held[cached // BLOCK :], cached // BLOCK):
        blocks.memory[:, block] = hash(tuple(parts[: n + 1]))
    blocks.share(tokens, held)
    return held, cached


@given(st.lists(st.lists(st.integers(1, 2), max_size=4) | st.none(), max_size=30))
def test_a_conversation_only_ever_finds_its_own_text(steps):
    blocks, under_way = Blocks(np.zeros((1, 9), np.int64)), []
    for parts in steps:
        if parts is None:
            if under_way:
                blocks.release(under_way.pop(0)[1])
        elif taken := read(blocks, parts):
            under_way.append((parts, taken[0]))
        else:
            assert under_way  # Alone, a request always has room.
        for parts, held in under_way:
            expected = [hash(tuple(parts[: n + 1])) for n in range(len(parts))]
            assert blocks.memory[0, held[:-1]].tolist() == expected


def test_an_opening_is_read_once_and_outlasts_what_followed_it():
    blocks = Blocks(np.zeros((1, 6), np.int64))
    for parts, cached in ([1, 2, 3], 0), ([1, 2, 4], 2), ([7, 8, 9], 0), ([1, 2, 3], 2):
        held, found = read(blocks, parts)
        blocks.release(held)
        assert found == cached * BLOCK


def test_a_prompts_last_token_is_always_read():
    blocks = Blocks(np.zeros((1, 6), np.int64))
    read(blocks, [1, 2])
    assert blocks.take(prompt([1, 2])[:-1], 3 * BLOCK)[1] == BLOCK


def test_saved_blocks_come_back(tmp_path):
    old, new = Blocks(np.zeros((2, 6), np.int64)), Blocks(np.zeros((2, 6), np.int64))
    old.release(read(old, [1, 2])[0])
    old.save(tmp_path / "saved.npz")
    new.load(tmp_path / "saved.npz")
    held, cached = new.take(prompt([1, 2]), 3 * BLOCK)
    assert cached == 2 * BLOCK and new.memory[1, held[:2]].tolist() == [hash((1,)), hash((1, 2))]
