"""Trees laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from treetrial.arrays import Floats, Ints, Records
from treetrial.trees.chunking import BLOCK, CHUNK_CELLS, by_column, chunks, is_row_major
from treetrial.trees.team import ALONE, Team
from treetrial.trees.tree import NODE, Tree
from treetrial.trees.vectors import aligned
from treetrial.trees.walking import add_predictions, new_scratch

NO_ROWS = np.empty((0, 0))
MOST_CELLS = 1 << 20
DTYPES = [NODE, np.dtype(float), np.dtype(np.uint64), np.dtype(np.int64)]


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

    @cached_property
    def _used(self) -> Ints:
        return np.flatnonzero(np.bincount(self.nodes["feature"])).astype(np.uint32)

    def add_to(self, sums: Floats, X: Floats, team: Team = ALONE, trees: int | None = None) -> None:
        """Add the predictions of the first `trees` trees to `sums`, which has a row for each row."""
        starts = self.starts if trees is None else self.starts[: trees + 1]

        def add(rows: slice) -> None:
            arrays, part = (self.nodes, self.values, self.words, starts, self._used), X[rows]
            if is_row_major(part):
                waiting, columns = part, aligned((X.shape[1], BLOCK), float)
            else:
                waiting, columns = NO_ROWS, by_column(part)
            if not add_predictions(*arrays, waiting, columns, sums[rows], new_scratch()):
                row, column = np.argwhere(np.isinf(X))[0]
                raise ValueError(f"X contains infinity, in column {column}, row {row}")

        # Other layouts are copied first, in pieces that fit the cache.
        most = MOST_CELLS if is_row_major(X) else CHUNK_CELLS
        team.map(add, chunks(X, min(X.size // team.size, most)))

    def gains(self, n_features: int) -> Floats:
        return np.bincount(self.nodes["feature"], self.nodes["gain"], n_features)

    def is_sound(self, n_features: int, n_outputs: int) -> bool:
        """Whether every index stays in bounds, and every walk ends. Kernels take this on trust."""
        starts, width = self.starts, self.values.shape[-1]
        return bool(
            [each.dtype for each in (self.nodes, self.values, self.words, starts)] == DTYPES
            and starts.shape[1:] == (2,)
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
