"""Feeding kernels a piece of the input at a time, so that a large one is never copied whole."""

from collections.abc import Iterator

import numpy as np

from treetrial.arrays import Floats
from treetrial.trees.compiling import kernel

# Whole vectors, and no power of two, at which columns would compete for the same cache sets.
BLOCK = 448
CHUNK_CELLS = 1 << 16


def chunks(X: Floats) -> Iterator[slice]:
    step = BLOCK * (CHUNK_CELLS // X.shape[1] // BLOCK | 1)
    return (slice(start, start + step) for start in range(0, len(X), step))


def by_column(X: Floats) -> Floats:
    """The one kind of array that kernels are compiled for: doubles, a row for each column."""
    if len(X) < 32 or X.dtype != np.float64 or not X.flags.carray:
        return np.array(X.T, np.float64, order="C")
    columns = np.empty(X.shape[::-1])
    _transpose(X, columns)
    return columns


@kernel
def _transpose(X: Floats, columns: Floats) -> None:
    """Eight rows at a time, so that each cache line is written whole."""
    for start in range(0, len(X), 8):
        first = np.uint64(min(start, len(X) - 8))
        for column in range(X.shape[1]):
            for row in range(8):
                columns[column, first + np.uint64(row)] = X[first + np.uint64(row), column]
