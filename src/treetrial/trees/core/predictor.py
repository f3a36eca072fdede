"""Sending rows down a tree.

A block of rows goes down together. A node that many rows pass is tested on the whole block at once,
in vector instructions. From where that leaves them, the rows walk on a step at a time.
"""

from typing import Any

import numpy as np

from treetrial.arrays import Floats, Ints, Records
from treetrial.compiling import helper, inlined, kernel
from treetrial.trees.core.tree import Tree
from treetrial.trees.runtime.chunking import BLOCK, transpose
from treetrial.trees.runtime.vectors import aligned, fill, has_infinity

# Testing a row that is elsewhere costs about this much less than a step.
SWEEP_ADVANTAGE = 48
CATEGORY_ADVANTAGE, FEW_WORDS = 8, 2
FEWEST_TO_SWEEP = 32


def new_scratch() -> Ints:
    return aligned((3, BLOCK), np.uint32)


def leaves_of(tree: Tree, columns: Floats) -> Ints:
    """The leaf that each row falls in. `columns` comes from `by_column`."""
    leaves = np.empty(columns.shape[1], np.uint32)
    _find_leaves(tree.nodes, tree.words, columns, leaves, new_scratch())
    return leaves


@inlined
def _goes_right(x: float, threshold: float, missing_right: int) -> bool:
    """For a category, whose threshold is -inf, this holds unless the level is listed."""
    return (x > threshold) | ((not x <= threshold) & (missing_right != 0))


@inlined
def _bit(word: Any, level: Any) -> Any:
    return np.uint32(word >> np.uint64(level & np.uint32(63))) & np.uint32(1)


@inlined
def _is_listed(words: Ints, level: Any) -> Any:
    return _bit(words[level >> np.uint32(6)], level)


@inlined
def _is_busy(nodes: Records, at: int) -> bool:
    advantage = CATEGORY_ADVANTAGE if nodes[at].n_words > FEW_WORDS else SWEEP_ADVANTAGE
    return nodes[at].left != 0 and nodes[at].rows * advantage >= nodes[0].rows


@inlined
def _leftmost(nodes: Records, at: Any) -> Any:
    """Where a row ends up if it goes left at every busy node."""
    while _is_busy(nodes, at):
        at = nodes[at].left
    return np.uint32(at)


@helper
def _sweep(
    nodes: Records, words: Ints, columns: Floats, start: int, at: Ints, scratch: Ints
) -> bool:
    """Move the rows past the busy nodes. Returns whether every row has reached a leaf.

    Rows are put at the far left, and each node, from the top, moves over those that go right.
    """
    waiting, listed = scratch[1], scratch[2]
    waiting[0], count, done = 0, 1, True
    fill(at, _leftmost(nodes, waiting[0]))
    while count:
        count -= 1
        here = waiting[count]
        end = _leftmost(nodes, here)
        done &= nodes[end].left == 0
        while here != end:
            node = nodes[here]
            right = np.uint32(node.left + 1)
            moved: Any = right
            if count < len(waiting):
                moved, waiting[count], count = _leftmost(nodes, right), right, count + 1
            else:
                done = False
            _move_right(node, words, columns[node.feature, start:], at, end, moved, listed)
            here = node.left
    return done


@inlined
def _move_right(
    node: Any, words: Ints, x: Floats, at: Ints, here: int, there: int, listed: Ints
) -> None:
    threshold, missing_right, end = node.threshold, node.missing_right, 64.0 * node.n_words
    if node.n_words:
        own = words[node.first_word :]
        for i in range(len(at)):
            listed[i] = np.int32(x[i] if x[i] < end else 0.0)
        if node.n_words <= FEW_WORDS:
            # In registers, the bits are looked up for a vector of rows at once.
            low, high = own[0], own[node.n_words - 1]
            for i in range(len(at)):
                listed[i] = _bit(low if listed[i] < 64 else high, listed[i])
        else:
            for i in range(len(at)):
                listed[i] = _is_listed(own, listed[i])
        for i in range(len(at)):
            side = _goes_right(x[i], threshold, missing_right) > ((listed[i] != 0) & (x[i] < end))
            at[i] = there if side & (at[i] == here) else at[i]
    elif missing_right:
        # With the side of a missing value known, the test is one instruction.
        for i in range(len(at)):
            at[i] = there if _goes_right(x[i], threshold, 1) & (at[i] == here) else at[i]
    else:
        for i in range(len(at)):
            at[i] = there if _goes_right(x[i], threshold, 0) & (at[i] == here) else at[i]


@helper
def _descend(
    nodes: Records, words: Ints, columns: Floats, start: int, at: Ints, scratch: Ints
) -> None:
    if len(at) < FEWEST_TO_SWEEP:
        fill(at, 0)
    elif _sweep(nodes, words, columns, start, at, scratch):
        return
    walking, count = scratch[2], len(at)
    for row in range(count):
        walking[row] = row
    while count:
        # Two short loops, in which no row waits for another.
        kept = np.uint64(0)
        for i in range(count):
            row = walking[i]
            walking[kept] = row
            kept += np.uint64(nodes[at[row]].left != 0)
        count = np.int64(kept)  # type: ignore[assignment]
        for i in range(count):
            row = walking[i]
            node = nodes[at[row]]
            x = columns[node.feature, np.uint64(start + row)]
            side = _goes_right(x, node.threshold, node.missing_right)
            if node.n_words and x < 64.0 * node.n_words:
                side = _is_listed(words[node.first_word :], np.uint32(np.int32(x))) == 0
            at[row] = node.left + side


@kernel
def _find_leaves(nodes: Records, words: Ints, columns: Floats, leaves: Ints, scratch: Ints) -> None:
    for start in range(0, len(leaves), BLOCK):
        _descend(nodes, words, columns, start, leaves[start : start + BLOCK], scratch)


@helper
def _take_block(X: Floats, used: Ints, columns: Floats, start: int, end: int) -> bool:
    """Every cell is checked, but only the columns that some tree uses are moved."""
    for first in range(start, min(end, len(X)), 8):
        rows = X[first : first + 8]
        if has_infinity(rows.reshape(rows.size)):
            return False
        transpose(rows, used, columns, first - start)
    found = False
    for column in columns[: 0 if len(X) else len(columns)]:
        found |= has_infinity(column[start:end])
    return not found


@kernel
def add_predictions(
    nodes: Records,
    values: Floats,
    words: Ints,
    starts: Ints,
    used: Ints,
    X: Floats,
    columns: Floats,
    sums: Floats,
    scratch: Ints,
) -> bool:
    """The rows are in `columns`, or are moved there from `X` by the block. False at an infinity."""
    width = values.shape[1]
    for start in range(0, len(sums), BLOCK):
        out = sums[start : start + BLOCK]
        at = scratch[0, : len(out)]
        offset = 0 if len(X) else start
        if not _take_block(X, used, columns, start, start + len(out)):
            return False
        for tree in range(len(starts) - 1):
            _descend(
                nodes[starts[tree, 0] :],
                words[starts[tree, 1] : starts[tree + 1, 1]],
                columns,
                offset,
                at,
                scratch,
            )
            leaves, first = values[starts[tree, 0] :], tree * width % sums.shape[1]
            for column in range(width):
                output = np.uint64(first + column)
                for row in range(len(at)):
                    out[row, output] += leaves[at[row], column]
    return True
