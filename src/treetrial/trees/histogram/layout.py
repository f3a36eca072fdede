"""Binned features, arranged for building histograms.

A column holds one feature, or a bundle. Up to eight one-byte columns form a group, stored as one
word in each row: its slice of the histogram then fits the L1 cache. A category with
more than 256 bins is a group by itself. All the bins of all columns share one flat histogram.
"""

from typing import NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints, Records
from treetrial.compiling import kernel
from treetrial.trees.histogram.binning import Bins
from treetrial.trees.histogram.bundling import Bundle, bundled_codes
from treetrial.trees.runtime.vectors import aligned

LANES = 8
FEATURE = np.dtype(
    [
        ("start", "i8"),  # of its bins in the histogram
        ("size", "i8"),
        ("group", "i8"),
        ("column", "i8"),  # in `narrow`, or in `wide`
        ("offset", "i8"),  # of its bins in that column
        ("default", "i8"),  # in a bundle, the bin that the column leaves out; otherwise -1
        ("has_missing", "i8"),
        ("categorical", "i8"),
    ]
)
GROUP = np.dtype(
    [
        ("start", "i8"),  # of its bins in the histogram
        ("end", "i8"),
        ("lanes", "i8"),  # 0 for a wide column
        ("first", "i8"),  # of its features in `by_group`
        ("last", "i8"),
    ]
)


class Layout(NamedTuple):
    packed: Ints  # row by group, for histograms
    narrow: Ints  # column by row, for partitions
    wide: Ints
    features: Records
    groups: Records
    lane_starts: Ints
    by_group: Ints
    bin_edges: Floats  # each bin's upper edge, or for a category its level


def lay_out(codes: Ints, bins: list[Bins], bundles: list[Bundle], threads: int) -> Layout:
    """Each bundle takes over its first feature's row of `codes`."""
    for bundle in bundles:
        codes[bundle.features[0]] = bundled_codes(bundle, bins)
    bundled = {feature for bundle in bundles for feature in bundle.features}
    alone = [Bundle([f], [-1], each.size) for f, each in enumerate(bins) if f not in bundled]
    narrow = [column for column in alone if column.size <= 256] + bundles
    wide = [column for column in alone if column.size > 256]
    # The number of groups is rounded up so that the threads get equal shares.
    n_groups = min(len(narrow), -(-len(narrow) // (LANES * threads)) * threads)
    numbers = np.array_split(np.arange(len(narrow)), n_groups) if narrow else []
    members = [[(narrow[at].features[0], narrow[at]) for at in group] for group in numbers]
    members += [[each] for each in enumerate(wide)]

    features, groups = np.zeros(len(bins), FEATURE), np.zeros(len(members), GROUP)
    lane_starts = np.zeros((len(members), LANES), np.uint64)
    by_group: list[int] = []
    bin_edges = np.full(sum(column.size for column in narrow + wide), np.nan)
    end = 0
    for group, columns in enumerate(members):
        start, first = end, len(by_group)
        for lane, (number, column) in enumerate(columns):
            lane_starts[group, lane], offset = end, int(len(column.features) > 1)
            for feature, default in zip(column.features, column.defaults, strict=True):
                each = bins[feature]
                place = end + offset, each.size, group, number, offset
                features[feature] = *place, default, each.has_missing, each.categorical
                bin_edges[end + offset : end + offset + each.size] = each.bin_edges
                offset += each.size
            by_group += column.features
            end += column.size
        groups[group] = start, end, len(columns) * (group < n_groups), first, len(by_group)

    wide_codes = np.array([bins[column.features[0]].codes for column in wide], np.uint16, ndmin=2)
    packed = aligned((codes.shape[1], n_groups), np.uint64)
    _pack(codes, np.array([column.features[0] for column in narrow], np.uint64), groups, packed)
    return Layout(
        packed, codes, wide_codes, features, groups, lane_starts, np.array(by_group), bin_edges
    )


@kernel
def _pack(narrow: Ints, columns: Ints, groups: Records, packed: Ints) -> None:
    for start in range(0, len(packed), 256):
        block, column = packed[start : start + 256], 0
        for group in range(packed.shape[1]):
            lanes = groups[group].lanes
            for row in range(len(block)):
                word, at = np.uint64(0), np.uint64(start + row)
                for lane in range(LANES):
                    if lane < lanes:
                        code = narrow[columns[np.uint64(column + lane)], at]
                        word |= np.uint64(code) << np.uint64(8 * lane)
                block[row, group] = word
            column += lanes
