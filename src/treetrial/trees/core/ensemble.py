"""Many trees, concatenated into one set of arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from treetrial.arrays import Floats, Ints, Records
from treetrial.trees.core.predictor import add_predictions, new_scratch
from treetrial.trees.core.tree import NODE, Tree
from treetrial.trees.runtime.chunking import BLOCK, CHUNK_CELLS, chunks, column_major, is_row_major
from treetrial.trees.runtime.thread_pool import SERIAL, ThreadPool
from treetrial.trees.runtime.vectors import aligned

NO_ROWS = np.empty((0, 0))
MAX_CELLS = 1 << 20
LAYOUT = [(NODE, 1), (np.dtype(float), 2), (np.dtype(np.uint64), 1), (np.dtype(np.int64), 2)]


@dataclass(frozen=True)
class Ensemble:
    """Tree t adds its leaf's values to the outputs, from output `t * width % n_outputs` on."""

    nodes: Records
    values: Floats
    bitsets: Ints
    starts: Ints  # each tree's first node and first word of `bitsets`, and then the totals

    @classmethod
    def of(cls, trees: Sequence[Tree]) -> Self:
        sizes = np.array([(0, 0)] + [(len(tree.nodes), len(tree.bitsets)) for tree in trees])
        return cls(
            np.concatenate([tree.nodes.view(np.uint8) for tree in trees]).view(NODE),
            np.concatenate([tree.values for tree in trees]),
            np.concatenate([tree.bitsets for tree in trees]),
            sizes.cumsum(axis=0),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Tree:
        index = range(len(self))[index]
        (node, word), (node_end, word_end) = self.starts[index : index + 2]
        return Tree(
            self.nodes[node:node_end], self.values[node:node_end], self.bitsets[word:word_end]
        )

    @cached_property
    def _used(self) -> Ints:
        return np.flatnonzero(np.bincount(self.nodes["feature"])).astype(np.uint32)

    def add_to(
        self, sums: Floats, X: Floats, pool: ThreadPool = SERIAL, trees: int | None = None
    ) -> None:
        """Add the predictions of the first `trees` trees to `sums`, which has a row for each row."""
        starts = self.starts if trees is None else self.starts[: trees + 1]

        def add(rows: slice) -> None:
            arrays, part = (self.nodes, self.values, self.bitsets, starts, self._used), X[rows]
            if is_row_major(part):
                by_row, columns = part, aligned((X.shape[1], BLOCK), float)
            else:
                by_row, columns = NO_ROWS, column_major(part)
            if not add_predictions(*arrays, by_row, columns, sums[rows], new_scratch()):
                row, column = np.argwhere(np.isinf(X))[0]
                raise ValueError(f"X contains infinity, in column {column}, row {row}")

        # Other layouts are copied first, in pieces that fit the cache.
        most = MAX_CELLS if is_row_major(X) else CHUNK_CELLS
        pool.map(add, chunks(X, min(X.size // pool.size, most)))

    def gains(self, n_features: int) -> Floats:
        return np.bincount(self.nodes["feature"], self.nodes["gain"], n_features)

    def is_valid(self, n_levels: Ints, n_outputs: int) -> bool:
        """Whether every index stays in bounds, and every path ends in a leaf. Kernels do not check.

        `n_levels` has each feature's number of levels, which is 0 for a number.
        """
        arrays = self.nodes, self.values, self.bitsets, self.starts
        starts, width = self.starts, self.values.shape[-1]
        return bool(
            [(each.dtype, each.ndim) for each in arrays] == LAYOUT
            and len(self) > 0
            and starts[0].tolist() == [0, 0]
            and starts[-1].tolist() == [len(self.nodes), len(self.bitsets)]
            and (starts >= 0).all()
            and (np.diff(starts, axis=0) >= [1, 0]).all()
            and len(self.values) == len(self.nodes)
            and n_outputs > 0
            and width in (1, n_outputs)
            and (self.nodes["feature"] < len(n_levels)).all()
            and all(
                _is_tree(self[at]) and _has_levels(self[at], n_levels) for at in range(len(self))
            )
        )


def _is_tree(tree: Tree) -> bool:
    """Whether each node but the root has one parent, which comes before it."""
    inner = np.flatnonzero(~tree.is_leaf)
    left = tree.nodes["left"][inner]
    siblings = np.arange(1, len(tree.nodes), 2)
    in_order = len(tree.nodes) % 2 and (left > inner).all()
    return bool(in_order and np.array_equal(np.sort(left), siblings))


def _has_levels(tree: Tree, n_levels: Ints) -> bool:
    """Whether each set of levels lies within the bitsets, and names only levels of its feature."""
    nodes = tree.nodes[~tree.is_leaf & (tree.nodes["n_words"] > 0)]
    sizes = nodes["n_words"].astype(np.int64)
    last, room = nodes["first_word"] + sizes - 1, n_levels[nodes["feature"]] - 64 * (sizes - 1)
    if (last >= len(tree.bitsets)).any() or (room <= 0).any():
        return False
    return not (tree.bitsets[last[room < 64]] >> room[room < 64].astype(np.uint64)).any()
