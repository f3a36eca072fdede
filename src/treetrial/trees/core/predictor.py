"""Predicting: finding the leaf that each row falls in.

Rows are handled in blocks. A hot node, one that many rows pass, is tested on the whole block at once
in vector instructions. Below the hot nodes, each row moves down one node at a time.
"""

from typing import Any

import numpy as np

from treetrial.arrays import Floats, Ints, Records
from treetrial.compiling import helper, inlined, kernel
from treetrial.trees.core.tree import Tree
from treetrial.trees.runtime.chunking import BLOCK, transpose
from treetrial.trees.runtime.vectors import aligned, fill, has_infinity

# For each row, testing a whole block is about this many times faster than moving one row down.
BLOCK_SPEEDUP = 48
CATEGORY_SPEEDUP, FEW_WORDS = 8, 2
MIN_BLOCK_ROWS = 32


def new_scratch() -> Ints:
    return aligned((3, BLOCK), np.uint32)


def predict_leaves(tree: Tree, columns: Floats) -> Ints:
    """The leaf that each row falls in. `columns` comes from `column_major`."""
    leaves = np.empty(columns.shape[1], np.uint32)
    _find_leaves(tree.nodes, tree.bitsets, columns, leaves, new_scratch())
    return leaves


@inlined
def _goes_right(x: float, threshold: float, missing_right: int) -> bool:
    """For a category, whose threshold is -inf, this holds unless the level is listed."""
    return (x > threshold) | ((not x <= threshold) & (missing_right != 0))


@inlined
def _bit(word: Any, level: Any) -> Any:
    return np.uint32(word >> np.uint64(level & np.uint32(63))) & np.uint32(1)


@inlined
def _is_listed(bitsets: Ints, level: Any) -> Any:
    return _bit(bitsets[level >> np.uint32(6)], level)


@inlined
def _is_hot(nodes: Records, at: int) -> bool:
    speedup = CATEGORY_SPEEDUP if nodes[at].n_words > FEW_WORDS else BLOCK_SPEEDUP
    return nodes[at].left != 0 and nodes[at].rows * speedup >= nodes[0].rows


@inlined
def _leftmost(nodes: Records, at: Any) -> Any:
    """Where a row ends up if it goes left at every hot node."""
    while _is_hot(nodes, at):
        at = nodes[at].left
    return np.uint32(at)


@helper
def _traverse_hot(
    nodes: Records, bitsets: Ints, columns: Floats, start: int, at: Ints, scratch: Ints
) -> bool:
    """Move the rows past the hot nodes. Returns whether every row has reached a leaf.

    All rows start at the leftmost node. Then each hot node, top down, moves those that go right.
    """
    stack, listed = scratch[1], scratch[2]
    stack[0], count, done = 0, 1, True
    fill(at, _leftmost(nodes, stack[0]))
    while count:
        count -= 1
        here = stack[count]
        end = _leftmost(nodes, here)
        done &= nodes[end].left == 0
        while here != end:
            node = nodes[here]
            right = np.uint32(node.left + 1)
            moved: Any = right
            if count < len(stack):
                moved, stack[count], count = _leftmost(nodes, right), right, count + 1
            else:
                done = False
            _move_right(node, bitsets, columns[node.feature, start:], at, end, moved, listed)
            here = node.left
    return done


@inlined
def _move_right(
    node: Any, bitsets: Ints, x: Floats, at: Ints, here: int, there: int, listed: Ints
) -> None:
    threshold, missing_right, end = node.threshold, node.missing_right, 64.0 * node.n_words
    if node.n_words:
        bitset = bitsets[node.first_word :]
        for i in range(len(at)):
            listed[i] = np.int32(x[i] if x[i] < end else 0.0)
        if node.n_words <= FEW_WORDS:
            # In registers, the bits are looked up for a vector of rows at once.
            low, high = bitset[0], bitset[node.n_words - 1]
            for i in range(len(at)):
                listed[i] = _bit(low if listed[i] < 64 else high, listed[i])
        else:
            for i in range(len(at)):
                listed[i] = _is_listed(bitset, listed[i])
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
def _traverse(
    nodes: Records, bitsets: Ints, columns: Floats, start: int, at: Ints, scratch: Ints
) -> None:
    if len(at) < MIN_BLOCK_ROWS:
        fill(at, 0)
    elif _traverse_hot(nodes, bitsets, columns, start, at, scratch):
        return
    active, count = scratch[2], len(at)
    for row in range(count):
        active[row] = row
    while count:
        # Two short loops are faster than one, because no row then depends on another's result.
        kept = np.uint64(0)
        for i in range(count):
            row = active[i]
            active[kept] = row
            kept += np.uint64(nodes[at[row]].left != 0)
        count = np.int64(kept)  # type: ignore[assignment]
        for i in range(count):
            row = active[i]
            node = nodes[at[row]]
            x = columns[node.feature, np.uint64(start + row)]
            side = _goes_right(x, node.threshold, node.missing_right)
            if node.n_words and x < 64.0 * node.n_words:
                side = _is_listed(bitsets[node.first_word :], np.uint32(np.int32(x))) == 0
            at[row] = node.left + side


@kernel
def _find_leaves(
    nodes: Records, bitsets: Ints, columns: Floats, leaves: Ints, scratch: Ints
) -> None:
    for start in range(0, len(leaves), BLOCK):
        _traverse(nodes, bitsets, columns, start, leaves[start : start + BLOCK], scratch)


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
    bitsets: Ints,
    starts: Ints,
    used: Ints,
    X: Floats,
    columns: Floats,
    sums: Floats,
    scratch: Ints,
) -> bool:
    """Add every tree to `sums`, or return False at an infinity. Rows are in `X`, or else `columns`."""
    width = values.shape[1]
    for start in range(0, len(sums), BLOCK):
        out = sums[start : start + BLOCK]
        at = scratch[0, : len(out)]
        offset = 0 if len(X) else start
        if not _take_block(X, used, columns, start, start + len(out)):
            return False
        for tree in range(len(starts) - 1):
            root, tree_bitsets = starts[tree, 0], bitsets[starts[tree, 1] : starts[tree + 1, 1]]
            _traverse(nodes[root:], tree_bitsets, columns, offset, at, scratch)
            leaves, first = values[root:], tree * width % sums.shape[1]
            for column in range(width):
                output = np.uint64(first + column)
                for row in range(len(at)):
                    out[row, output] += leaves[at[row], column]
    return True
