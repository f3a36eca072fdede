"""Building a histogram from rows, and partitioning a node's rows by their bins."""

from typing import Any, NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple

from treetrial.arrays import Ints
from treetrial.compiling import helper, inlined
from treetrial.trees.histogram.layout import LANES, Layout
from treetrial.trees.runtime.intrinsics import add_pair, load_pair, prefetch, store_pair
from treetrial.trees.runtime.partitioning import partition_by
from treetrial.trees.runtime.vectors import aligned

BLOCK = 2048
BATCH = 8  # feature groups, whose packed codes fill one cache line
PREFETCH_DISTANCE = 128  # rows; with 24, deep trees on a million rows take a fifth longer
MAX_KEPT_BYTES = 1 << 28
SCRATCH_SLOTS = 2  # The first histograms are for leaves that do not keep theirs.
# Below so many rows, building both children's histograms costs less than fetching the parent's.
MIN_ROWS_KEPT = 384
type Span = tuple[int, int]  # a start and an end


class RowBuffer(NamedTuple):
    """A block of rows, gathered so that each group can then be added in one tight loop."""

    packed: Ints
    grad_hess: Ints


def new_buffer() -> RowBuffer:
    # The padding keeps the groups' lines from competing for the same cache sets.
    return RowBuffer(np.empty((BATCH, BLOCK + 8), np.uint64), np.empty((BLOCK, 2), np.int64))


def new_histograms(layout: Layout, count: int) -> Ints:
    return aligned((count, len(layout.bin_edges), 2), np.int64)


def max_histograms(layout: Layout) -> int:
    """How many histograms may be kept for later subtraction."""
    return MAX_KEPT_BYTES // (16 * len(layout.bin_edges))


@helper
def clear(histogram: Ints) -> None:
    for at in range(len(histogram)):
        store_pair(histogram, at, (0, 0))


@helper
def add_scaled(histogram: Ints, other: Ints, sign: int) -> None:
    sums, added = histogram.reshape(histogram.size), other.reshape(other.size)
    for i in range(len(sums)):
        sums[i] += added[i] if sign > 0 else -added[i]


@helper
def add_rows(
    layout: Layout, groups: Span, grad_hess: Ints, rows: Ints, buffer: RowBuffer, histogram: Ints
) -> None:
    """Add these rows to the bins of these feature groups."""
    narrow, (low, high) = layout.packed.shape[1], groups
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        for first in range(low, high, BATCH):
            last = min(first + BATCH, high)
            _gather(layout.packed, first, min(last, narrow), grad_hess, rows[start:], buffer)
            for group in range(first, last):
                starts, lanes = layout.lane_starts[group], layout.groups[group].lanes
                if lanes:
                    packed = buffer.packed[group - first, : len(block)]
                    _add_group(packed, lanes, starts, buffer.grad_hess, histogram)
                else:
                    codes = layout.wide[group - narrow]
                    for i in range(len(block)):
                        pair = load_pair(buffer.grad_hess, i)
                        add_pair(histogram, starts[0] + codes[block[i]], pair)


@helper
def _gather(
    packed: Ints, first: int, last: int, grad_hess: Ints, rows: Ints, buffer: RowBuffer
) -> None:
    final, width, count = len(rows) - 1, packed.shape[1], last - first
    for i in range(min(len(rows), BLOCK)):
        row, coming = rows[i], np.int64(rows[np.uint64(min(i + PREFETCH_DISTANCE, final))])
        prefetch(packed, coming * width + first)
        prefetch(packed, coming * width + last - 1)
        prefetch(grad_hess, 2 * coming)
        store_pair(buffer.grad_hess, i, load_pair(grad_hess, row))
        for group in range(BATCH):
            if group < count:
                buffer.packed[group, i] = packed[row, np.uint64(first + group)]


@helper
def _add_group(packed: Ints, lanes: int, starts: Ints, grad_hess: Ints, histogram: Ints) -> None:
    # A loop compiled for a known number of lanes is a fifth faster.
    if lanes == 8:
        _add_packed(packed, 8, starts, grad_hess, histogram)
    elif lanes == 7:
        _add_packed(packed, 7, starts, grad_hess, histogram)
    elif lanes == 6:
        _add_packed(packed, 6, starts, grad_hess, histogram)
    elif lanes == 5:
        _add_packed(packed, 5, starts, grad_hess, histogram)
    else:
        _add_packed(packed, lanes, starts, grad_hess, histogram)


@inlined
def _add_packed(packed: Ints, lanes: int, offsets: Ints, grad_hess: Ints, histogram: Ints) -> None:
    starts = to_fixed_tuple(offsets, LANES)
    for i in range(len(packed)):
        word, pair = packed[i], load_pair(grad_hess, i)
        for lane in range(LANES):
            if lane < lanes:
                code = (word >> np.uint64(8 * lane)) & np.uint64(255)
                add_pair(histogram, starts[lane] + code, pair)


@helper
def partition(layout: Layout, feature: Any, sides: Ints, rows: Ints, spare: Ints) -> int:
    """Move the rows whose code has side 1 to the front, keeping their order, and count them."""
    if layout.groups[feature.group].lanes:
        return _partition((layout.narrow[feature.column], sides), rows, spare)
    return _partition((layout.wide[feature.column], sides), rows, spare)


@inlined
def _side_of_code(rule: tuple[Ints, Ints], row: int) -> Any:
    codes, sides = rule
    return np.int64(sides[codes[row]])


_partition = partition_by(_side_of_code)
