"""Feeding kernels a piece of the input at a time, so that a large one is never copied whole."""

from collections.abc import Iterator

import numpy as np

from treetrial.arrays import Floats

# Whole vectors, and no power of two, at which columns would compete for the same cache sets.
BLOCK = 448
CHUNK_CELLS = 1 << 16


def chunks(X: Floats) -> Iterator[slice]:
    step = BLOCK * (CHUNK_CELLS // X.shape[1] // BLOCK | 1)
    return (slice(start, start + step) for start in range(0, len(X), step))


def by_column(X: Floats) -> Floats:
    """The one kind of array that kernels are compiled for: doubles, a row for each column."""
    return np.array(X.T, np.float64, order="C")
