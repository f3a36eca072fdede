"""Adding rows into a histogram, and dividing a node's rows by their bins."""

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
BATCH = 8  # groups; their words fill one cache line
AHEAD = 128  # rows; with 24, deep trees on a million rows take a fifth longer
POOL_BYTES = 1 << 28
SPARE = 2  # the first histograms of a pool, for leaves that do not keep theirs
# Below so many rows, building both children's histograms costs less than fetching the parent's.
WORTH_KEEPING = 384


class Tray(NamedTuple):
    """A block of rows, gathered so that each group can then be added in one tight loop."""

    words: Ints
    pairs: Ints


def new_tray() -> Tray:
    # The padding keeps the groups' lines from competing for the same cache sets.
    return Tray(np.empty((BATCH, BLOCK + 8), np.uint64), np.empty((BLOCK, 2), np.int64))


def new_histograms(layout: Layout, count: int) -> Ints:
    return aligned((count, len(layout.meanings), 2), np.int64)


def affordable(layout: Layout) -> int:
    """How many histograms may be kept for later subtraction."""
    return POOL_BYTES // (16 * len(layout.meanings))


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
    layout: Layout, low: int, high: int, pairs: Ints, rows: Ints, tray: Tray, histogram: Ints
) -> None:
    """Add these rows to the bins of groups `low` to `high`."""
    narrow = layout.words.shape[1]
    for start in range(0, len(rows), BLOCK):
        block = rows[start : start + BLOCK]
        for first in range(low, high, BATCH):
            last = min(first + BATCH, high)
            _gather(layout.words, first, min(last, narrow), pairs, rows[start:], tray)
            for group in range(first, last):
                starts, lanes = layout.lane_starts[group], layout.groups[group].lanes
                if lanes:
                    words = tray.words[group - first, : len(block)]
                    _add_group(words, lanes, starts, tray.pairs, histogram)
                else:
                    codes = layout.wide[group - narrow]
                    for i in range(len(block)):
                        add_pair(histogram, starts[0] + codes[block[i]], load_pair(tray.pairs, i))


@helper
def _gather(words: Ints, first: int, last: int, pairs: Ints, rows: Ints, tray: Tray) -> None:
    final, width, count = len(rows) - 1, words.shape[1], last - first
    for i in range(min(len(rows), BLOCK)):
        row, coming = rows[i], np.int64(rows[np.uint64(min(i + AHEAD, final))])
        prefetch(words, coming * width + first)
        prefetch(words, coming * width + last - 1)
        prefetch(pairs, 2 * coming)
        store_pair(tray.pairs, i, load_pair(pairs, row))
        for group in range(BATCH):
            if group < count:
                tray.words[group, i] = words[row, np.uint64(first + group)]


@helper
def _add_group(words: Ints, lanes: int, starts: Ints, pairs: Ints, histogram: Ints) -> None:
    # A loop compiled for a known number of lanes is a fifth faster.
    if lanes == 8:
        _add_words(words, 8, starts, pairs, histogram)
    elif lanes == 7:
        _add_words(words, 7, starts, pairs, histogram)
    elif lanes == 6:
        _add_words(words, 6, starts, pairs, histogram)
    elif lanes == 5:
        _add_words(words, 5, starts, pairs, histogram)
    else:
        _add_words(words, lanes, starts, pairs, histogram)


@inlined
def _add_words(words: Ints, lanes: int, lane_starts: Ints, pairs: Ints, histogram: Ints) -> None:
    starts = to_fixed_tuple(lane_starts, LANES)
    for i in range(len(words)):
        word, pair = words[i], load_pair(pairs, i)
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
