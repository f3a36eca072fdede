"""Growing a tree with the histogram search, leaf by leaf or level by level.

Each thread keeps its own range of rows and searches its own groups of features.
"""

from typing import Any

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, kernel
from treetrial.trees.core.gain import leaf_weight
from treetrial.trees.core.growth import Limits
from treetrial.trees.core.tree import (
    Tree,
    add_leaf,
    harvest,
    has_room,
    new_sapling,
    send_level_left,
)
from treetrial.trees.histogram.building import (
    SPARE,
    WORTH_KEEPING,
    affordable,
    new_histograms,
    new_tray,
    partition,
)
from treetrial.trees.histogram.duplicates import add_by_cell
from treetrial.trees.histogram.fixed_point import (
    Units,
    hessian_in,
    integer_view,
    new_block_sums,
    quantise,
    rows_in,
)
from treetrial.trees.histogram.layout import Layout
from treetrial.trees.histogram.siblings import Own, Shared, enqueue, search_siblings
from treetrial.trees.histogram.splitting import (
    CATEGORY_LAMBDA,
    CUT,
    ONE_AGAINST_REST,
    Scan,
    new_scan,
)
from treetrial.trees.runtime.heap import new_heap, pop
from treetrial.trees.runtime.thread_pool import Member, Team, begin, finish, meet, share
from treetrial.trees.runtime.vectors import fill

WORK_PER_THREAD = 25_000
LEAF = np.dtype([(name, "i8") for name in ("g", "h", "depth", "parent", "slot", "feature")])


class HistogramGrower:
    """Grows one tree after another on the same bins, reusing its memory."""

    def __init__(
        self,
        layout: Layout,
        cell_of_row: Ints,
        limit: Limits,
        smoothing: float,
        min_group_rows: int,
        team: Team,
    ) -> None:
        """`cell_of_row` is empty unless the layout holds merged rows."""
        cells = len(layout.words) if len(cell_of_row) else 0
        rows, features = len(cell_of_row) or len(layout.words), layout.features
        nodes = 2 * limit.max_leaves
        most_bins = max(256, int(features["size"].max()))
        is_level = np.repeat(features["categorical"], features["size"]) > 0
        bins = np.concatenate([np.arange(each["size"]) + each["start"] for each in features])
        most_levels = int(np.nanmax(layout.meanings[bins[is_level]], initial=-1)) + 1
        slots = min(limit.max_leaves, rows // WORTH_KEEPING + 1, affordable(layout))
        threads = min(
            1 if cells else team.size,
            1 + (rows * layout.words.shape[1] + 8 * len(layout.meanings)) // WORK_PER_THREAD,
        )
        self.layout, self.team, self.leaf_of_row = layout, team, np.zeros(rows, np.uint32)
        self._shared = Shared(
            np.empty(rows, np.uint32),
            self.leaf_of_row,  # which holds nothing until the tree is grown
            np.empty((threads, nodes + 8, 2), np.int64),
            new_histograms(layout, SPARE + slots),
            new_histograms(layout, threads),
            np.empty((2, len(features)), CUT),
            new_block_sums(rows),
            np.empty((threads, 2), np.int64),
            cell_of_row,
            np.empty((cells, 2), np.int64),
            np.empty(cells, np.uint32) if cells else self.leaf_of_row,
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
            for _ in range(threads)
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
    if not begin(member):
        return
    units = quantise(member, flat, shared.block_sums)
    sapling, limit = own.sapling, scan.limit
    if len(shared.cell_of_row):
        add_by_cell(pairs, shared.cell_of_row, shared.rows, sampled, shared.cell_sums)
        pairs, sampled = shared.cell_sums, -1
    _plant(member, shared, own, pairs, sampled, units, limit)
    small, large, inherited = -1, 0, -1
    while True:
        search_siblings(member, layout, shared, own, scan, pairs, units, small, large, inherited)
        meet(member)
        for side, node in (0, small), (1, large):
            if node >= 0:
                enqueue(shared, own, limit, units, node, shared.cuts[side])
        if not (own.queue.size[0] and has_room(sapling, shared.most_levels)):
            break
        parent = pop(own.queue)
        small, large = _split(member, layout, shared, own, limit, units, parent)
        inherited = own.leaves[parent].slot
    for node in range(sapling.used[0]):
        if sapling.nodes[node].left == 0:
            start, end = shared.bounds[member.rank, node, 0], shared.bounds[member.rank, node, 1]
            for row in shared.rows[start:end]:
                shared.leaves[row] = node
    for row, cell in enumerate(shared.cell_of_row):
        shared.spare_rows[row] = shared.leaves[cell]
    finish(member)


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
    bounds[left, 0], bounds[left, 1] = start, middle
    bounds[right, 0], bounds[right, 1] = middle, end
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
        usual_side = cut.missing_left if missing_by_default else int(feature.default <= cut.bin)
        fill(own.sides[:256], usual_side)
    for code in range(feature.size):
        sides[code] = code <= cut.bin
    if feature.has_missing:
        sides[-1] = cut.missing_left
