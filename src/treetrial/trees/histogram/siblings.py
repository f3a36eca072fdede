"""Finding the best split of two sibling leaves, for the leaf-wise grower.

Only the smaller child's histogram is built from rows: the larger's is its parent's minus that.
"""

from typing import Any, NamedTuple

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.compiling import helper
from treetrial.trees.core.gain import TIE, leaf_score
from treetrial.trees.core.growth import Limits, may_split, priority
from treetrial.trees.core.tree import TreeBuffer
from treetrial.trees.histogram import building, splitting
from treetrial.trees.histogram.building import BATCH, SCRATCH_SLOTS, RowBuffer, add_rows
from treetrial.trees.histogram.fixed_point import Units, hessian_in
from treetrial.trees.histogram.layout import Layout
from treetrial.trees.histogram.splitting import Splitter, best_categories, best_threshold
from treetrial.trees.runtime.heap import Heap, push
from treetrial.trees.runtime.thread_pool import Worker, barrier, work_range

# Threads share a histogram's work by rows, not by features, if each has a row for this many bins.
BINS_PER_ROW = 8


class Shared(NamedTuple):
    rows: Ints
    spare_rows: Ints
    bounds: Ints  # thread by node: where that thread's rows of the node start and end
    histograms: Ints
    partial: Ints  # a histogram of each thread's own rows
    splits: Records  # the best split of each feature in each of two sibling leaves
    block_sums: Floats
    totals: Ints
    unique_of_row: Ints
    unique_sums: Ints
    leaves: Ints  # the leaf of each row, or of each unique row
    max_levels: int


class Local(NamedTuple):
    tree: TreeBuffer
    leaves: Records
    best: Records  # each leaf's best split
    splittable: Flags  # node by feature: whether the feature had a split with any gain
    queue: Heap
    free: Ints  # the number of free slots in `histograms`, and then those slots
    sides: Ints
    buffer: RowBuffer
    best_scores: Floats  # the best score so far in each of two sibling leaves


@helper
def _can_split(local: Local, limit: Limits, node: int) -> bool:
    tree, rows = local.tree, local.tree.nodes[max(node, 0)].rows
    return node >= 0 and may_split(limit, rows, local.leaves[node].depth, tree.used[0])


@helper
def _release(local: Local, slot: int) -> None:
    if slot >= SCRATCH_SLOTS:
        local.free[0] += 1
        local.free[local.free[0]] = slot


@helper
def _acquire(local: Local, node: int, spare: int) -> int:
    if local.tree.nodes[node].rows < building.MIN_ROWS_KEPT or local.free[0] == 0:
        return spare
    local.free[0] -= 1
    return local.free[local.free[0] + 1]


@helper
def search_siblings(
    worker: Worker,
    layout: Layout,
    shared: Shared,
    local: Local,
    splitter: Splitter,
    grad_hess: Ints,
    units: Units,
    small: int,
    large: int,
    inherited: int,
) -> None:
    """Build two siblings' histograms, and find the best split of each of this thread's features."""
    barrier(worker)
    if not _can_split(local, splitter.limit, large):
        _release(local, inherited)
        return
    subtract = inherited >= SCRATCH_SLOTS
    local.leaves[large].slot = inherited if subtract else _acquire(local, large, 1)
    if subtract or _can_split(local, splitter.limit, small):
        local.leaves[small].slot = _acquire(local, small, 0)
    by_rows = worker.size > 1 and (small < 0 or subtract)
    rows_each = local.tree.nodes[max(small, 0)].rows // worker.size
    by_rows = by_rows and rows_each * BINS_PER_ROW >= len(layout.bin_edges)
    if by_rows:
        start = shared.bounds[worker.rank, max(small, 0), 0]
        end = shared.bounds[worker.rank, max(small, 0), 1]
        partial, rows = shared.partial[worker.rank], shared.rows[start:end]
        building.clear(partial)
        add_rows(layout, (0, len(layout.groups)), grad_hess, rows, local.buffer, partial)
        barrier(worker)
    low, high = work_range(worker, len(layout.groups))
    best_scores = local.best_scores
    best_scores[0] = best_scores[1] = 0.0
    for first in range(low, high, BATCH // 2):
        last = min(first + BATCH // 2, high)
        start, end = layout.groups[first].start, layout.groups[last - 1].end
        for node in small, large:
            if node < 0 or local.leaves[node].slot < 0:
                continue
            histogram = shared.histograms[local.leaves[node].slot]
            if subtract and node == large:
                sibling = shared.histograms[local.leaves[small].slot, start:end]
                building.add_scaled(histogram[start:end], sibling, -1)
                continue
            building.clear(histogram[start:end])
            for rank in range(worker.size):
                if by_rows:
                    building.add_scaled(histogram[start:end], shared.partial[rank, start:end], 1)
                else:
                    rows = shared.rows[shared.bounds[rank, node, 0] : shared.bounds[rank, node, 1]]
                    add_rows(layout, (first, last), grad_hess, rows, local.buffer, histogram)
        features = layout.by_group[layout.groups[first].first : layout.groups[last - 1].last]
        for side, node in (0, small), (1, large):
            if _can_split(local, splitter.limit, node):
                histogram, splits = shared.histograms[local.leaves[node].slot], shared.splits[side]
                best_scores[side] = _find_splits(
                    layout,
                    local,
                    splitter,
                    units,
                    node,
                    histogram,
                    features,
                    best_scores[side],
                    splits,
                )


@helper
def _find_splits(
    layout: Layout,
    local: Local,
    splitter: Splitter,
    units: Units,
    node: int,
    histogram: Ints,
    features: Ints,
    best_score: float,
    splits: Records,
) -> float:
    leaf = local.leaves[node]
    min_score = _min_score(leaf, units, splitter.limit)
    for index in features:
        feature, split = layout.features[index], splits[index]
        bins = histogram[feature.start : feature.start + feature.size]
        split.score, direction = 0.0, splitter.directions[index]
        # As in LightGBM, a feature that cannot split a node is not tried in the node's children.
        if local.splittable[leaf.parent, index]:
            if feature.default >= 0:
                splitting.restore_default(bins, feature.default, leaf.g, leaf.h)
            if feature.categorical:
                best_categories(splitter, units, bins, leaf.g, leaf.h, split)
            else:
                missing = feature.has_missing
                best_threshold(
                    splitter, units, bins, missing, direction, leaf.g, leaf.h, best_score, split
                )
        hopeful = direction != 0 and local.splittable[leaf.parent, index]
        local.splittable[node, index] = split.score > min_score or hopeful
        best_score = max(best_score, split.score)
    return best_score


@helper
def _min_score(leaf: Any, units: Units, limit: Limits) -> float:
    """The score that a leaf's children must beat."""
    hessian = hessian_in(leaf.h, units)
    unsplit = leaf_score(leaf.g * units.g, hessian, limit.reg_lambda, limit.reg_alpha)
    return unsplit * (1 + TIE) + limit.min_gain


@helper
def enqueue(
    shared: Shared, local: Local, limit: Limits, units: Units, node: int, splits: Records
) -> None:
    """Queue the leaf with its best split. A tie goes to the first feature."""
    leaf, top = local.leaves[node], 0.0
    for feature in range(len(splits) if _can_split(local, limit, node) else 0):
        top = max(top, splits[feature].score)
    min_score = _min_score(leaf, units, limit)
    if top <= min_score:
        _release(local, leaf.slot)
        return
    leaf.feature = 0
    while splits[leaf.feature].score < top * (1 - TIE):
        leaf.feature += 1
    local.best[node] = splits[leaf.feature]
    local.best[node].score += limit.min_gain - min_score
    push(local.queue, priority(limit.order, node, local.best[node].score), node)
