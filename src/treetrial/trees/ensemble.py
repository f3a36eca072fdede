"""Trees laid end to end, and the walk that sends rows down them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from treetrial.arrays import Floats, Ints, Records
from treetrial.trees.compiling import helper, kernel
from treetrial.trees.team import ALONE, Team
from treetrial.trees.tree import NODE, Tree, goes_right

BLOCK = 256
CHUNK_CELLS = 1 << 18


@dataclass(frozen=True)
class Ensemble:
    """Tree t adds its leaf's values to the outputs, from output `t * width % n_outputs` on."""

    nodes: Records
    values: Floats
    words: Ints
    starts: Ints  # each tree's first node and first word, and then the ends

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Self:
        sizes = np.array([(0, 0)] + [(len(tree.nodes), len(tree.words)) for tree in trees])
        return cls(
            np.concatenate([tree.nodes.view(np.uint8) for tree in trees]).view(NODE),
            np.concatenate([tree.values for tree in trees]),
            np.concatenate([tree.words for tree in trees]),
            sizes.cumsum(axis=0),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Tree:
        index = range(len(self))[index]
        (node, word), (node_end, word_end) = self.starts[index : index + 2]
        return Tree(
            self.nodes[node:node_end], self.values[node:node_end], self.words[word:word_end]
        )

    def add_to(self, sums: Floats, X: Floats, team: Team = ALONE, trees: int | None = None) -> None:
        """Add the predictions of the first `trees` trees to `sums`, which has a row for each row."""
        starts = self.starts if trees is None else self.starts[: trees + 1]

        def add(rows: slice) -> None:
            scratch = np.empty((2, BLOCK), np.uint32)
            arrays = self.nodes, self.values, self.words, starts
            _add_predictions(*arrays, as_doubles(X[rows]), sums[rows], scratch)

        team.map(add, chunks(X))

    def gains(self, n_features: int) -> Floats:
        return np.bincount(self.nodes["feature"], self.nodes["gain"], n_features)

    def is_sound(self, n_features: int, n_outputs: int) -> bool:
        """Whether every index stays in bounds, and every walk ends. Kernels take this on trust."""
        starts, width = self.starts, self.values.shape[-1]
        return bool(
            (self.nodes.dtype, self.values.dtype, self.words.dtype) == (NODE, float, np.uint64)
            and (starts.dtype, starts.shape[1:]) == (np.int64, (2,))
            and starts[0].tolist() == [0, 0]
            and starts[-1].tolist() == [len(self.nodes), len(self.words)]
            and (np.diff(starts, axis=0) >= [1, 0]).all()
            and self.values.shape == (len(self.nodes), width)
            and width in (1, n_outputs)
            and (self.nodes["feature"] < n_features).all()
            and all(map(_is_sound, map(self.__getitem__, range(len(self)))))
        )


def _is_sound(tree: Tree) -> bool:
    left = tree.nodes["left"].astype(np.int64)
    onward = (left > np.arange(len(left))) & (left + 1 < len(left))
    words = tree.nodes["first_word"].astype(np.int64) + tree.nodes["n_words"]
    return bool((tree.is_leaf | onward).all() and words.max() <= len(tree.words))


def chunks(X: Floats) -> Iterator[slice]:
    """Row ranges small enough to convert on the fly, so a large input is never copied whole."""
    step = max(BLOCK, CHUNK_CELLS // X.shape[1] // BLOCK * BLOCK)
    return (slice(start, start + step) for start in range(0, len(X), step))


def as_doubles(X: Floats) -> Floats:
    """The one kind of array that kernels are compiled for."""
    ready = X.dtype == np.float64 and X.flags.carray
    return X if ready else np.array(X, np.float64, order="C")


def leaves_of(tree: Tree, X: Floats) -> Ints:
    """The leaf that each row falls in."""
    leaves, scratch = np.empty(len(X), np.uint32), np.empty(BLOCK, np.uint32)
    for rows in chunks(X):
        _find_leaves(tree.nodes, tree.words, as_doubles(X[rows]), leaves[rows], scratch)
    return leaves


@helper
def _walk(nodes: Records, words: Ints, X: Floats, at: Ints, walking: Ints) -> None:
    """Rows step down together, so that none waits on memory or a mispredicted branch."""
    for row in range(len(X)):
        at[row], walking[row] = 0, row
    count = len(X) if nodes[0].left else 0
    while count:
        kept = np.uint64(0)
        for i in range(count):
            row = walking[i]
            node = nodes[at[row]]
            child = np.uint64(node.left) + np.uint64(goes_right(node, words, X[row, node.feature]))
            at[row], walking[kept] = child, row
            kept += np.uint64(nodes[child].left != 0)
        count = np.int64(kept)  # type: ignore[assignment]


@kernel
def _find_leaves(nodes: Records, words: Ints, X: Floats, leaves: Ints, scratch: Ints) -> None:
    for start in range(0, len(X), BLOCK):
        _walk(nodes, words, X[start : start + BLOCK], leaves[start:], scratch)


@kernel
def _add_predictions(
    nodes: Records,
    values: Floats,
    words: Ints,
    starts: Ints,
    X: Floats,
    sums: Floats,
    scratch: Ints,
) -> None:
    width, at = values.shape[1], scratch[0]
    for start in range(0, len(X), BLOCK):
        block, out = X[start : start + BLOCK], sums[start : start + BLOCK]
        for tree in range(len(starts) - 1):
            _walk(nodes[starts[tree, 0] :], words[starts[tree, 1] :], block, at, scratch[1])
            leaves, first = values[starts[tree, 0] :], tree * width % sums.shape[1]
            for column in range(width):
                output = np.uint64(first + column)
                for row in range(len(block)):
                    out[row, output] += leaves[at[row], column]
