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

MOST_CELLS = 1 << 16
ROWS_PER_CELL = 4


def merge_rows(codes: Ints, bins: list[Bins]) -> tuple[Ints, list[Bins], Ints]:
    """The codes and bins of the distinct rows, and each row's place among them, or nothing."""
    sizes = [each.size for each in bins]
    if math.prod(sizes) > min(MOST_CELLS, codes.shape[1] // ROWS_PER_CELL):
        return codes, bins, np.empty(0, np.uint16)
    cell = np.zeros(codes.shape[1], np.int64)
    for each in bins:
        cell = cell * each.size + each.codes
    example = np.full(math.prod(sizes), -1)
    example[cell] = np.arange(len(cell))
    kept, place = example[example >= 0], np.cumsum(example >= 0) - 1
    merged = [replace(each, codes=each.codes[kept]) for each in bins]
    return codes.take(kept, axis=1), merged, place[cell].astype(np.uint16)


@helper
def add_by_cell(pairs: Ints, cell_of_row: Ints, rows: Ints, sampled: int, sums: Ints) -> None:
    """Over the first `sampled` of `rows`, or over every row if that is negative."""
    clear(sums)
    for i in range(len(pairs) if sampled < 0 else sampled):
        row = np.uint32(i) if sampled < 0 else rows[i]
        add_pair(sums, cell_of_row[row], load_pair(pairs, row))
