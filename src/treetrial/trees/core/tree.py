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
        (
            "first_word",
            "<u4",
        ),  # a category goes left when its bit is set in these words of `bitsets`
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
    bitsets: Ints  # the sets of categories, as bits

    @property
    def is_leaf(self) -> Flags:
        return self.nodes["left"] == 0

    def left_levels(self, node: int) -> Ints:
        first, count = self.nodes["first_word"][node], self.nodes["n_words"][node]
        bits = np.unpackbits(self.bitsets[first : first + count].view(np.uint8), bitorder="little")
        return np.flatnonzero(bits)


class TreeBuffer(NamedTuple):
    """Preallocated arrays for a tree that is being grown."""

    nodes: Records
    values: Floats
    bitsets: Ints
    used: Ints  # how many nodes, and how many words of `bitsets`


def new_tree(max_leaves: int, width: int, max_levels: int) -> TreeBuffer:
    # Memory that is never touched costs nothing, so room for the worst case is cheap.
    n_words = min(max_leaves * -(-max_levels // 64), 1 << 27)
    nodes = np.empty(2 * max_leaves, NODE)
    values = np.empty((2 * max_leaves, width))
    return TreeBuffer(nodes, values, np.empty(n_words, np.uint64), np.zeros(2, np.int64))


def to_tree(tree: TreeBuffer) -> Tree:
    nodes, n_words = tree.used.tolist()
    # NumPy copies records field by field, and bytes at full speed.
    copied = tree.nodes[:nodes].view(np.uint8).copy().view(NODE)
    return Tree(copied, tree.values[:nodes].copy(), tree.bitsets[:n_words].copy())


@helper
def add_leaf(tree: TreeBuffer, rows: int) -> int:
    index = tree.used[0]
    tree.used[0] += 1
    node = tree.nodes[index]
    node.threshold, node.feature, node.left, node.gain = 0.0, 0, 0, 0.0
    node.first_word, node.n_words, node.missing_right = 0, 0, 0
    node.rows, node.weight = rows, 0.0
    return index


@helper
def send_level_left(tree: TreeBuffer, node: Any, level: int) -> None:
    """Add a level to the set of the node that is being split."""
    if node.n_words == 0:
        node.first_word = tree.used[1]
    while node.n_words <= level >> 6:
        tree.bitsets[tree.used[1]] = 0
        tree.used[1] += 1
        node.n_words += 1
    tree.bitsets[node.first_word + (level >> 6)] |= np.uint64(1) << np.uint64(level & 63)


@inlined
def has_room(tree: TreeBuffer, max_levels: int) -> bool:
    """Whether one more split fits."""
    n_words = tree.used[1] + (max_levels + 63) // 64
    return tree.used[0] + 2 <= len(tree.nodes) and n_words <= len(tree.bitsets)


@inlined
def midpoint(below: float, above: float) -> float:
    """A threshold that separates two values: halfway, unless they are too close for that."""
    middle = below / 2 + above / 2
    return middle if below <= middle < above else below
