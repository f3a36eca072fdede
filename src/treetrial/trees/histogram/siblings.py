"""Finding the best split of two sibling leaves, for the leaf-wise grower.

Only the smaller child's histogram is built from rows: the larger's is its parent's minus that.
"""

from typing import Any, NamedTuple

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.compiling import helper
from treetrial.trees.core.gain import TIE, leaf_score
from treetrial.trees.core.growth import Limits, may_split, priority
from treetrial.trees.core.tree import Sapling
from treetrial.trees.histogram.building import (
    BATCH,
    SPARE,
    WORTH_KEEPING,
    Tray,
    add_rows,
    add_scaled,
    clear,
)
from treetrial.trees.histogram.fixed_point import Units, hessian_in
from treetrial.trees.histogram.layout import Layout
from treetrial.trees.histogram.splitting import Scan, best_levels, best_threshold, restore_default
from treetrial.trees.runtime.heap import Heap, push
from treetrial.trees.runtime.thread_pool import Member, meet, share

# Threads divide a histogram by rows, not features, if each has a row for every so many bins.
BINS_PER_ROW = 8


class Shared(NamedTuple):
    rows: Ints
    spare_rows: Ints
    bounds: Ints  # thread by node: where that thread's rows of the node start and end
    pool: Ints
    partial: Ints  # a histogram of each thread's own rows
    cuts: Records  # the best cut of each feature in each of two sibling leaves
    block_sums: Floats
    totals: Ints
    cell_of_row: Ints
    cell_sums: Ints
    leaves: Ints  # of each row, or of each cell
    most_levels: int


class Own(NamedTuple):
    sapling: Sapling
    leaves: Records
    best: Records  # each leaf's best cut
    promising: Flags  # node by feature: whether the feature had a split to offer
    queue: Heap
    free: Ints  # a count, then the free slots of the pool
    sides: Ints
    tray: Tray
    rivals: Floats  # the best score so far in each of two sibling leaves


@helper
def _is_open(own: Own, limit: Limits, node: int) -> bool:
    sapling, rows = own.sapling, own.sapling.nodes[max(node, 0)].rows
    return node >= 0 and may_split(limit, rows, own.leaves[node].depth, sapling.used[0])


@helper
def _release(own: Own, slot: int) -> None:
    if slot >= SPARE:
        own.free[0] += 1
        own.free[own.free[0]] = slot


@helper
def _claim(own: Own, node: int, spare: int) -> int:
    if own.sapling.nodes[node].rows < WORTH_KEEPING or own.free[0] == 0:
        return spare
    own.free[0] -= 1
    return own.free[own.free[0] + 1]


@helper
def search_siblings(
    member: Member,
    layout: Layout,
    shared: Shared,
    own: Own,
    scan: Scan,
    pairs: Ints,
    units: Units,
    small: int,
    large: int,
    inherited: int,
) -> None:
    """Build two siblings' histograms, and find the best cut of each of this thread's features."""
    meet(member)
    if not _is_open(own, scan.limit, large):
        _release(own, inherited)
        return
    subtract = inherited >= SPARE
    own.leaves[large].slot = inherited if subtract else _claim(own, large, 1)
    if subtract or _is_open(own, scan.limit, small):
        own.leaves[small].slot = _claim(own, small, 0)
    by_rows = member.size > 1 and (small < 0 or subtract)
    rows_each = own.sapling.nodes[max(small, 0)].rows // member.size
    by_rows = by_rows and rows_each * BINS_PER_ROW >= len(layout.meanings)
    if by_rows:
        start = shared.bounds[member.rank, max(small, 0), 0]
        end = shared.bounds[member.rank, max(small, 0), 1]
        partial = shared.partial[member.rank]
        clear(partial)
        add_rows(layout, 0, len(layout.groups), pairs, shared.rows[start:end], own.tray, partial)
        meet(member)
    low, high = share(member, len(layout.groups))
    rivals = own.rivals
    rivals[0] = rivals[1] = 0.0
    for first in range(low, high, BATCH // 2):
        last = min(first + BATCH // 2, high)
        start, end = layout.groups[first].start, layout.groups[last - 1].end
        for node in small, large:
            if node < 0 or own.leaves[node].slot < 0:
                continue
            histogram = shared.pool[own.leaves[node].slot]
            if subtract and node == large:
                add_scaled(histogram[start:end], shared.pool[own.leaves[small].slot, start:end], -1)
                continue
            clear(histogram[start:end])
            for rank in range(member.size):
                if by_rows:
                    add_scaled(histogram[start:end], shared.partial[rank, start:end], 1)
                else:
                    rows = shared.rows[shared.bounds[rank, node, 0] : shared.bounds[rank, node, 1]]
                    add_rows(layout, first, last, pairs, rows, own.tray, histogram)
        features = layout.by_group[layout.groups[first].first : layout.groups[last - 1].last]
        for side, node in (0, small), (1, large):
            if _is_open(own, scan.limit, node):
                histogram = shared.pool[own.leaves[node].slot]
                rivals[side] = _scan(
                    layout,
                    own,
                    scan,
                    units,
                    node,
                    histogram,
                    features,
                    rivals[side],
                    shared.cuts[side],
                )


@helper
def _scan(
    layout: Layout,
    own: Own,
    scan: Scan,
    units: Units,
    node: int,
    histogram: Ints,
    features: Ints,
    rival: float,
    cuts: Records,
) -> float:
    leaf = own.leaves[node]
    floor = _floor(leaf, units, scan.limit)
    for index in features:
        feature, cut = layout.features[index], cuts[index]
        bins = histogram[feature.start : feature.start + feature.size]
        cut.score = 0.0
        # As in LightGBM, a feature with nothing to offer a node is not asked again below it.
        if own.promising[leaf.parent, index]:
            if feature.default >= 0:
                restore_default(bins, feature.default, leaf.g, leaf.h)
            if feature.categorical:
                best_levels(scan, units, bins, leaf.g, leaf.h, cut)
            else:
                best_threshold(scan, units, bins, feature.has_missing, leaf.g, leaf.h, rival, cut)
        own.promising[node, index] = cut.score > floor
        rival = max(rival, cut.score)
    return rival


@helper
def _floor(leaf: Any, units: Units, limit: Limits) -> float:
    """The score that a leaf's children must beat."""
    hessian = hessian_in(leaf.h, units)
    unsplit = leaf_score(leaf.g * units.g, hessian, limit.reg_lambda, limit.reg_alpha)
    return unsplit * (1 + TIE) + limit.min_gain


@helper
def enqueue(
    shared: Shared, own: Own, limit: Limits, units: Units, node: int, cuts: Records
) -> None:
    """Keep the best cut, which of several tied is the first feature's."""
    leaf, top = own.leaves[node], 0.0
    for feature in range(len(cuts) if _is_open(own, limit, node) else 0):
        top = max(top, cuts[feature].score)
    floor = _floor(leaf, units, limit)
    if top <= floor:
        _release(own, leaf.slot)
        return
    leaf.feature = 0
    while cuts[leaf.feature].score < top * (1 - TIE):
        leaf.feature += 1
    own.best[node] = cuts[leaf.feature]
    own.best[node].score += limit.min_gain - floor
    push(own.queue, priority(limit.order, node, own.best[node].score), node)
