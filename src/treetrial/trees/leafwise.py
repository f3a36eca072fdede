"""Growing a tree with the histogram search, leaf by leaf or level by level.

Only the smaller child's histogram is built from rows: the larger's is its parent's minus that.
Each thread keeps its own range of rows and searches its own groups of features.
"""

from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.trees.compiling import helper, kernel
from treetrial.trees.fixed_point import (
    Units,
    hessian_in,
    integer_view,
    new_block_sums,
    quantise,
    rows_in,
)
from treetrial.trees.gain import TIE, leaf_score, leaf_weight
from treetrial.trees.growth import Limits, may_split, priority
from treetrial.trees.heap import Heap, new_heap, pop, push
from treetrial.trees.histogram import (
    BATCH,
    Tray,
    add_rows,
    add_scaled,
    affordable,
    clear,
    new_histograms,
    new_tray,
    partition,
)
from treetrial.trees.histogram_search import (
    CATEGORY_LAMBDA,
    CUT,
    ONE_AGAINST_REST,
    Scan,
    best_levels,
    best_threshold,
    new_scan,
    restore_default,
)
from treetrial.trees.layout import Layout
from treetrial.trees.team import Member, Team, meet, share
from treetrial.trees.tree import (
    Sapling,
    Tree,
    add_leaf,
    harvest,
    has_room,
    new_sapling,
    send_level_left,
)
from treetrial.trees.vectors import fill

# Below this, building both children's histograms costs less than fetching the parent's.
WORTH_KEEPING = 384
# From this many rows each, threads divide a histogram by rows rather than by features.
ROWS_EACH = 2048
SPARE = 2  # the first histograms of the pool, for leaves that do not keep theirs
LEAF = np.dtype([(name, "i8") for name in ("g", "h", "depth", "parent", "slot", "feature")])


class Shared(NamedTuple):
    rows: Ints
    spare_rows: Ints
    bounds: Ints  # thread by node: where that thread's rows of the node start and end
    pool: Ints
    partial: Ints  # a histogram of each thread's own rows
    cuts: Records  # the best cut of each feature in each of two sibling leaves
    block_sums: Floats
    totals: Ints
    leaf_of_row: Ints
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


class HistogramGrower:
    """Grows one tree after another on the same bins, reusing its memory."""

    def __init__(
        self, layout: Layout, limit: Limits, smoothing: float, min_group_rows: int, team: Team
    ) -> None:
        rows, features, nodes = len(layout.words), layout.features, 2 * limit.max_leaves
        most_bins = max(256, int(features["size"].max()))
        is_level = np.repeat(features["categorical"], features["size"]) > 0
        bins = np.concatenate([np.arange(each["size"]) + each["start"] for each in features])
        most_levels = int(np.nanmax(layout.meanings[bins[is_level]], initial=-1)) + 1
        slots = min(limit.max_leaves, rows // WORTH_KEEPING + 1, affordable(layout))
        self.layout, self.team, self.leaf_of_row = layout, team, np.zeros(rows, np.uint32)
        self._shared = Shared(
            np.empty(rows, np.uint32),
            np.empty(rows, np.uint32),
            np.empty((team.size, nodes + 8, 2), np.int64),
            new_histograms(layout, SPARE + slots),
            new_histograms(layout, team.size),
            np.empty((2, len(features)), CUT),
            new_block_sums(rows),
            np.empty((team.size, 2), np.int64),
            self.leaf_of_row,
            most_levels,
        )
        self._members = [
            (
                Own(
                    new_sapling(limit.max_leaves, 1, most_levels),
                    np.empty(nodes, LEAF),
                    np.empty(nodes, CUT),
                    np.empty((nodes + 1, len(features)), bool),
                    new_heap(limit.max_leaves + 1),
                    np.empty(slots + 1, np.int64),
                    np.empty(most_bins, np.uint8),
                    new_tray(),
                    np.empty(2),
                ),
                new_scan(limit, smoothing, min_group_rows, most_bins),
            )
            for _ in range(team.size)
        ]

    def grow(self, pairs: Floats, rows: Ints | None = None, features: Ints | None = None) -> Tree:
        """Grow on these rows and features, or all. `pairs` is overwritten."""
        if rows is not None:
            self._shared.rows[: len(rows)] = rows
        for own, _ in self._members:
            # The last row stands for the root's parent.
            own.promising[-1] = features is None
            if features is not None:
                own.promising[-1, features] = True
        given = self.layout, self._shared, *integer_view(pairs), -1 if rows is None else len(rows)
        self.team.together(_grow, [(*given, *member) for member in self._members])
        return harvest(self._members[0][0].sapling)


@kernel
def _grow(
    member: Member,
    layout: Layout,
    shared: Shared,
    flat: Floats,
    pairs: Ints,
    sampled: int,
    own: Own,
    scan: Scan,
) -> None:
    if not meet(member):
        return
    units = quantise(member, flat, shared.block_sums)
    sapling, limit = own.sapling, scan.limit
    _plant(member, shared, own, pairs, sampled, units, limit)
    small, large, inherited = -1, 0, -1
    while True:
        _search(member, layout, shared, own, scan, pairs, units, small, large, inherited)
        meet(member)
        for side, node in (0, small), (1, large):
            if node >= 0:
                _enqueue(shared, own, limit, units, node, shared.cuts[side])
        if not (own.queue.size[0] and has_room(sapling, shared.most_levels)):
            break
        parent = pop(own.queue)
        small, large = _split(member, layout, shared, own, limit, units, parent)
        inherited = own.leaves[parent].slot
    for node in range(sapling.used[0]):
        if sapling.nodes[node].left == 0:
            start, end = shared.bounds[member.rank, node, 0], shared.bounds[member.rank, node, 1]
            for row in shared.rows[start:end]:
                shared.leaf_of_row[row] = node


@helper
def _plant(
    member: Member, shared: Shared, own: Own, pairs: Ints, sampled: int, units: Units, limit: Limits
) -> None:
    own.sapling.used[0] = own.sapling.used[1] = own.queue.size[0] = 0
    own.free[0] = len(own.free) - 1
    for at in range(1, len(own.free)):
        own.free[at] = len(shared.pool) - at
    start, end = share(member, len(pairs) if sampled < 0 else sampled)
    rows, g, h = shared.rows[start:end], 0, 0
    for i in range(len(rows) if sampled < 0 else 0):
        rows[i] = start + i
    for row in rows:
        g, h = g + pairs[row, 0], h + pairs[row, 1]
    shared.totals[member.rank, 0], shared.totals[member.rank, 1] = g, h
    shared.bounds[member.rank, 0, 0], shared.bounds[member.rank, 0, 1] = start, end
    meet(member)
    g = h = 0
    for rank in range(member.size):
        g, h = g + shared.totals[rank, 0], h + shared.totals[rank, 1]
    _open(own, units, limit, g, h, 0, -1, limit.reg_lambda)


@helper
def _open(
    own: Own, units: Units, limit: Limits, g: int, h: int, depth: int, parent: int, lam: float
) -> int:
    node = add_leaf(own.sapling, rows_in(h, units))
    leaf, hessian = own.leaves[node], hessian_in(h, units)
    leaf.g, leaf.h, leaf.depth, leaf.parent, leaf.slot = g, h, depth, parent, -1
    own.sapling.nodes[node].weight = hessian
    own.sapling.values[node, 0] = leaf_weight(g * units.g, hessian, lam, limit.reg_alpha)
    return node


@helper
def _is_open(own: Own, limit: Limits, node: int) -> bool:
    sapling = own.sapling
    return node >= 0 and may_split(
        limit, np.int64(sapling.nodes[node].rows), own.leaves[node].depth, sapling.used[0]
    )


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
def _search(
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
    by_rows = by_rows and own.sapling.nodes[max(small, 0)].rows >= ROWS_EACH * member.size
    if by_rows:
        start, end = (
            shared.bounds[member.rank, max(small, 0), 0],
            shared.bounds[member.rank, max(small, 0), 1],
        )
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
        for side, node in (0, small), (1, large):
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
def _enqueue(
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


@helper
def _split(
    member: Member,
    layout: Layout,
    shared: Shared,
    own: Own,
    limit: Limits,
    units: Units,
    parent: int,
) -> tuple[int, int]:
    """Divide a leaf and this thread's rows of it. Returns the smaller child, then the larger."""
    leaf, cut, node = own.leaves[parent], own.best[parent], own.sapling.nodes[parent]
    feature, bounds = layout.features[leaf.feature], shared.bounds[member.rank]
    node.feature, node.gain = leaf.feature, cut.score
    _describe(layout, own, feature, cut, node)
    start, end = bounds[parent, 0], bounds[parent, 1]
    rows, spare = shared.rows[start:end], shared.spare_rows[start:end]
    middle = start + partition(layout, feature, own.sides, rows, spare)
    many_levels = feature.categorical and feature.size > ONE_AGAINST_REST + 1
    lam = limit.reg_lambda + CATEGORY_LAMBDA * many_levels
    node.left = left = _open(own, units, limit, cut.g, cut.h, leaf.depth + 1, parent, lam)
    right = _open(own, units, limit, leaf.g - cut.g, leaf.h - cut.h, leaf.depth + 1, parent, lam)
    bounds[left, 0], bounds[left, 1], bounds[right, 0], bounds[right, 1] = (
        start,
        middle,
        middle,
        end,
    )
    return (left, right) if 2 * rows_in(cut.h, units) <= node.rows else (right, left)


@helper
def _describe(layout: Layout, own: Own, feature: Any, cut: Any, node: Any) -> None:
    """Write a cut twice: as a rule for raw values, and as a side for each code of its column."""
    meanings = layout.meanings[feature.start :]
    sides = own.sides[feature.offset : feature.offset + feature.size]
    if feature.categorical:
        node.threshold, node.missing_right = -np.inf, 1
        fill(sides, 0)
        for i in range(cut.bin):
            sides[cut.listed[i]] = 1
            if feature.has_missing and cut.listed[i] == feature.size - 1:
                node.missing_right = 0
            else:
                send_level_left(own.sapling, node, int(meanings[cut.listed[i]]))
        return
    node.threshold, node.missing_right = meanings[cut.bin], 1 - cut.missing_left
    if feature.default >= 0:
        missing_by_default = feature.has_missing and feature.default == feature.size - 1
        fill(
            own.sides[:256],
            cut.missing_left if missing_by_default else int(feature.default <= cut.bin),
        )
    for code in range(feature.size):
        sides[code] = code <= cut.bin
    if feature.has_missing:
        sides[-1] = cut.missing_left
