"""The one representation of a binary tree: flat arrays, with the root first."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.compiling import helper, inlined

NODE = np.dtype(
    [
        ("threshold", "<f8"),  # a number goes left when it is at most this
        ("feature", "<u4"),
        ("left", "<u4"),  # the right child comes next; 0 marks a leaf
        ("first_word", "<u4"),  # a category goes left when its bit is set in these words
        ("n_words", "<u4"),
        ("missing_right", "<u4"),
        ("rows", "<u4"),
        ("weight", "<f8"),  # the rows' total weight, or hessian
        ("gain", "<f8"),
    ],
    align=True,
)


@dataclass(frozen=True)
class Tree:
    nodes: Records
    values: Floats  # a row for each node
    words: Ints  # the sets of categories, as bits

    @property
    def is_leaf(self) -> Flags:
        return self.nodes["left"] == 0

    def left_levels(self, node: int) -> Ints:
        first, count = self.nodes["first_word"][node], self.nodes["n_words"][node]
        bits = np.unpackbits(self.words[first : first + count].view(np.uint8), bitorder="little")
        return np.flatnonzero(bits)


class Sapling(NamedTuple):
    """Room for a tree that is being grown."""

    nodes: Records
    values: Floats
    words: Ints
    used: Ints  # nodes, words


def new_sapling(max_leaves: int, width: int, most_levels: int) -> Sapling:
    # Memory that is never touched costs nothing, so room for the worst case is cheap.
    words = min(max_leaves * -(-most_levels // 64), 1 << 27)
    nodes = np.empty(2 * max_leaves, NODE)
    values = np.empty((2 * max_leaves, width))
    return Sapling(nodes, values, np.empty(words, np.uint64), np.zeros(2, np.int64))


def harvest(sapling: Sapling) -> Tree:
    nodes, words = sapling.used.tolist()
    # NumPy copies records field by field, and bytes at full speed.
    copied = sapling.nodes[:nodes].view(np.uint8).copy().view(NODE)
    return Tree(copied, sapling.values[:nodes].copy(), sapling.words[:words].copy())


@helper
def add_leaf(sapling: Sapling, rows: int) -> int:
    index = sapling.used[0]
    sapling.used[0] += 1
    node = sapling.nodes[index]
    node.threshold, node.feature, node.left, node.gain = 0.0, 0, 0, 0.0
    node.first_word, node.n_words, node.missing_right = 0, 0, 0
    node.rows, node.weight = rows, 0.0
    return index


@helper
def send_level_left(sapling: Sapling, node: Any, level: int) -> None:
    """Add a level to the set of the node that is being split."""
    if node.n_words == 0:
        node.first_word = sapling.used[1]
    while node.n_words <= level >> 6:
        sapling.words[sapling.used[1]] = 0
        sapling.used[1] += 1
        node.n_words += 1
    sapling.words[node.first_word + (level >> 6)] |= np.uint64(1) << np.uint64(level & 63)


@inlined
def has_room(sapling: Sapling, most_levels: int) -> bool:
    """Whether one more split fits."""
    words = sapling.used[1] + (most_levels + 63) // 64
    return sapling.used[0] + 2 <= len(sapling.nodes) and words <= len(sapling.words)


@inlined
def between(below: float, above: float) -> float:
    """A threshold that parts two values: halfway, unless they are too close for that."""
    middle = below / 2 + above / 2
    return middle if below <= middle < above else below
