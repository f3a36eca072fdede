"""Rows that share every bin share every leaf, so a tree can be grown on their sums.

Integer sums are exact, and the tree is the same. It pays where few columns have few values.
"""

import math
from dataclasses import replace

import numpy as np

from treetrial.arrays import Ints
from treetrial.compiling import helper
from treetrial.trees.histogram.binning import Bins
from treetrial.trees.histogram.building import clear
from treetrial.trees.runtime.intrinsics import add_pair, load_pair

MAX_UNIQUE_ROWS = 1 << 16
ROWS_PER_UNIQUE = 4


def merge_duplicates(codes: Ints, bins: list[Bins]) -> tuple[Ints, list[Bins], Ints]:
    """The codes and bins of the unique rows, and each row's index among them (empty if not merged)."""
    sizes = [each.size for each in bins]
    if math.prod(sizes) > min(MAX_UNIQUE_ROWS, codes.shape[1] // ROWS_PER_UNIQUE):
        return codes, bins, np.empty(0, np.uint16)
    key = np.zeros(codes.shape[1], np.int64)
    for each in bins:
        key = key * each.size + each.codes
    example = np.full(math.prod(sizes), -1)
    example[key] = np.arange(len(key))
    kept, place = example[example >= 0], np.cumsum(example >= 0) - 1
    merged = [replace(each, codes=each.codes[kept]) for each in bins]
    return codes.take(kept, axis=1), merged, place[key].astype(np.uint16)


@helper
def sum_duplicates(
    grad_hess: Ints, unique_of_row: Ints, rows: Ints, sampled: int, sums: Ints
) -> None:
    """Sum by unique row, over the first `sampled` of `rows`, or over every row if that is negative."""
    clear(sums)
    for i in range(len(grad_hess) if sampled < 0 else sampled):
        row = np.uint32(i) if sampled < 0 else rows[i]
        add_pair(sums, unique_of_row[row], load_pair(grad_hess, row))
