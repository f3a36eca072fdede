"""Feeding kernels a piece of the input at a time, so that a large one is never copied whole."""

from collections.abc import Iterator

import numpy as np

from treetrial.arrays import Floats
from treetrial.trees.compiling import helper, kernel
from treetrial.trees.machine import prefetch
from treetrial.trees.vectors import copy

# Whole vectors, and no power of two, at which columns would compete for the same cache sets.
BLOCK = 448
CHUNK_CELLS = 1 << 16
AHEAD = 256


def chunks(X: Floats, cells: int = CHUNK_CELLS) -> Iterator[slice]:
    step = BLOCK * (cells // X.shape[1] // BLOCK | 1)
    return (slice(start, start + step) for start in range(0, len(X), step))


def is_row_major(X: Floats) -> bool:
    """Whether `transpose` can take it."""
    return len(X) >= 32 and X.dtype == np.float64 and X.flags.c_contiguous and X.flags.behaved


def by_column(X: Floats) -> Floats:
    """The one kind of array that kernels are compiled for: doubles, a row for each column."""
    if not is_row_major(X):
        return np.require(X.T, np.float64, ["C", "W", "E"])
    columns = np.empty(X.shape[::-1])
    _transpose_all(X, columns)
    return columns


@helper
def transpose(X: Floats, columns: Floats) -> None:
    """Eight rows at a time, so that each cache line is written whole, while the next are fetched."""
    width, whole = X.shape[1], len(X) // 8 * 8
    for start in range(0, whole, 8):
        for column in range(width):
            prefetch(X, (start + 8) * width + 8 * column + AHEAD)
            for row in range(8):
                columns[column, np.uint64(start + row)] = X[np.uint64(start + row), column]
    for row in range(whole, len(X)):
        copy(X[row], columns[:, row])


@kernel
def _transpose_all(X: Floats, columns: Floats) -> None:
    transpose(X, columns)
