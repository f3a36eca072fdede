"""Feeding kernels a piece of the input at a time, so that a large one is never copied whole."""

from collections.abc import Iterator

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import inlined, kernel
from treetrial.trees.runtime.intrinsics import prefetch
from treetrial.trees.runtime.vectors import aligned

# Rows: a multiple of the vector width, but not a power of two, where columns would share cache sets.
BLOCK = 448
CHUNK_CELLS = 1 << 16
PREFETCH_DISTANCE, FEW_ROWS = 256, 32


def chunks(X: Floats, cells: int = CHUNK_CELLS) -> Iterator[slice]:
    step = BLOCK * (cells // X.shape[1] // BLOCK | 1)
    return (slice(start, start + step) for start in range(0, len(X), step))


def column_chunks(X: Floats, threads: int) -> Iterator[slice]:
    """Columns in chunks of one to four cache lines, small enough to give every thread several."""
    step = 8 * min(max(X.shape[1] // (24 * threads), 1), 4)
    return (slice(start, start + step) for start in range(0, X.shape[1], step))


def is_row_major(X: Floats) -> bool:
    """Whether `transpose` can take it."""
    return len(X) >= FEW_ROWS and X.dtype == np.float64 and X.flags.c_contiguous and X.flags.behaved


def column_major(X: Floats) -> Floats:
    """The one kind of array that kernels are compiled for: doubles, a row for each column."""
    if len(X) < FEW_ROWS or X.flags.f_contiguous:
        return np.require(X.T, np.float64, ["C", "W", "E"])
    columns = aligned(X.shape[::-1], float)
    if is_row_major(X):
        _transpose_all(X, np.arange(X.shape[1], dtype=np.uint32), columns)
    else:
        columns[:] = X.T
    return columns


@inlined
def transpose(rows: Floats, used: Ints, columns: Floats, at: int) -> None:
    """Copy up to eight rows, which fill a cache line of each column, and prefetch the next rows."""
    for line, column in enumerate(used):
        prefetch(rows, rows.size + 8 * line + PREFETCH_DISTANCE)
        for row in range(8):
            if row < len(rows):
                columns[column, np.uint64(at + row)] = rows[row, column]


@kernel
def _transpose_all(X: Floats, used: Ints, columns: Floats) -> None:
    for start in range(0, len(X), 8):
        transpose(X[start : start + 8], used, columns, start)
