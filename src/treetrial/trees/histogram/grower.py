"""Growing a tree with the histogram search, leaf by leaf or level by level.

Each thread keeps its own range of rows and searches its own groups of features.
"""

from typing import Any

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, kernel
from treetrial.trees.core.gain import leaf_weight
from treetrial.trees.core.growth import Limits
from treetrial.trees.core.tree import Tree, add_leaf, has_room, new_tree, send_level_left, to_tree
from treetrial.trees.histogram import building, fixed_point, splitting
from treetrial.trees.histogram.building import MIN_ROWS_KEPT, SCRATCH_SLOTS
from treetrial.trees.histogram.duplicates import sum_duplicates
from treetrial.trees.histogram.fixed_point import Units, hessian_in, rows_in
from treetrial.trees.histogram.layout import Layout
from treetrial.trees.histogram.siblings import Local, Shared, enqueue, search_siblings
from treetrial.trees.histogram.splitting import CAT_L2, MAX_CAT_TO_ONEHOT, SPLIT, Splitter
from treetrial.trees.runtime import thread_pool
from treetrial.trees.runtime.heap import new_heap, pop
from treetrial.trees.runtime.thread_pool import ThreadPool, Worker, barrier, work_range
from treetrial.trees.runtime.vectors import fill

WORK_PER_THREAD = 25_000
LEAF = np.dtype([(name, "i8") for name in ("g", "h", "depth", "parent", "slot", "feature")])


class HistogramGrower:
    """Grows one tree after another on the same bins, reusing its memory."""

    def __init__(
        self,
        layout: Layout,
        unique_of_row: Ints,
        limit: Limits,
        smoothing: float,
        min_group_rows: int,
        directions: Ints,
        pool: ThreadPool,
    ) -> None:
        """`unique_of_row` is empty unless the layout holds merged rows."""
        n_unique = len(layout.packed) if len(unique_of_row) else 0
        rows, features = len(unique_of_row) or len(layout.packed), layout.features
        nodes = 2 * limit.max_leaves
        max_bins = max(256, int(features["size"].max()))
        is_level = np.repeat(features["categorical"], features["size"]) > 0
        bins = np.concatenate([np.arange(each["size"]) + each["start"] for each in features])
        max_levels = int(np.nanmax(layout.bin_edges[bins[is_level]], initial=-1)) + 1
        slots = min(limit.max_leaves, rows // MIN_ROWS_KEPT + 1, building.max_histograms(layout))
        threads = min(
            1 if n_unique else pool.size,
            1 + (rows * layout.packed.shape[1] + 8 * len(layout.bin_edges)) // WORK_PER_THREAD,
        )
        self.layout, self.pool, self.leaf_of_row = layout, pool, np.zeros(rows, np.uint32)
        self._shared = Shared(
            np.empty(rows, np.uint32),
            self.leaf_of_row,  # free to use as spare rows until the tree is grown
            np.empty((threads, nodes + 8, 2), np.int64),
            building.new_histograms(layout, SCRATCH_SLOTS + slots),
            building.new_histograms(layout, threads),
            np.empty((2, len(features)), SPLIT),
            fixed_point.new_block_sums(rows),
            np.empty((threads, 2), np.int64),
            unique_of_row,
            np.empty((n_unique, 2), np.int64),
            np.empty(n_unique, np.uint32) if n_unique else self.leaf_of_row,
            max_levels,
        )
        self._workers = []
        for _ in range(threads):
            local = Local(
                new_tree(limit.max_leaves, 1, max_levels),
                np.empty(nodes, LEAF),
                np.empty(nodes, SPLIT),
                np.empty((nodes + 1, len(features)), bool),
                new_heap(limit.max_leaves + 1),
                np.empty(slots + 1, np.int64),
                np.empty(max_bins, np.uint8),
                building.new_buffer(),
                np.empty(2),
            )
            splitter = splitting.new_splitter(
                limit, smoothing, min_group_rows, directions, max_bins
            )
            self._workers.append((local, splitter))

    def grow(self, grad_hess: Floats, rows: Ints | None, features: Ints | None) -> Tree:
        """Grow on these rows and features, or all. `grad_hess` is overwritten."""
        if rows is not None:
            self._shared.rows[: len(rows)] = rows
        for local, _ in self._workers:
            # The last row stands for the root's parent.
            local.splittable[-1] = features is None
            if features is not None:
                local.splittable[-1, features] = True
        sampled = -1 if rows is None else len(rows)
        given = self.layout, self._shared, *fixed_point.integer_view(grad_hess), sampled
        self.pool.run(_grow, [(*given, *worker) for worker in self._workers])
        return to_tree(self._workers[0][0].tree)


@kernel
def _grow(
    worker: Worker,
    layout: Layout,
    shared: Shared,
    flat: Floats,
    grad_hess: Ints,
    sampled: int,
    local: Local,
    splitter: Splitter,
) -> None:
    if not thread_pool.begin(worker):
        return
    units = fixed_point.quantize(worker, flat, shared.block_sums)
    tree, limit = local.tree, splitter.limit
    if len(shared.unique_of_row):
        sum_duplicates(grad_hess, shared.unique_of_row, shared.rows, sampled, shared.unique_sums)
        grad_hess, sampled = shared.unique_sums, -1
    _init_root(worker, shared, local, grad_hess, sampled, units, limit)
    small, large, inherited = -1, 0, -1
    while True:
        search_siblings(
            worker, layout, shared, local, splitter, grad_hess, units, small, large, inherited
        )
        barrier(worker)
        for side, node in (0, small), (1, large):
            if node >= 0:
                enqueue(shared, local, limit, units, node, shared.splits[side])
        if not (local.queue.size[0] and has_room(tree, shared.max_levels)):
            break
        parent = pop(local.queue)
        small, large = _split(worker, layout, shared, local, limit, units, parent)
        inherited = local.leaves[parent].slot
    for node in range(tree.used[0]):
        if tree.nodes[node].left == 0:
            start, end = shared.bounds[worker.rank, node, 0], shared.bounds[worker.rank, node, 1]
            for row in shared.rows[start:end]:
                shared.leaves[row] = node
    for row, unique in enumerate(shared.unique_of_row):
        shared.spare_rows[row] = shared.leaves[unique]
    thread_pool.finish(worker)


@helper
def _init_root(
    worker: Worker,
    shared: Shared,
    local: Local,
    grad_hess: Ints,
    sampled: int,
    units: Units,
    limit: Limits,
) -> None:
    local.tree.used[0] = local.tree.used[1] = local.queue.size[0] = 0
    local.free[0] = len(local.free) - 1
    for at in range(1, len(local.free)):
        local.free[at] = len(shared.histograms) - at
    start, end = work_range(worker, len(grad_hess) if sampled < 0 else sampled)
    rows, g, h = shared.rows[start:end], 0, 0
    for i in range(len(rows) if sampled < 0 else 0):
        rows[i] = start + i
    for row in rows:
        g, h = g + grad_hess[row, 0], h + grad_hess[row, 1]
    shared.totals[worker.rank, 0], shared.totals[worker.rank, 1] = g, h
    shared.bounds[worker.rank, 0, 0], shared.bounds[worker.rank, 0, 1] = start, end
    barrier(worker)
    g = h = 0
    for rank in range(worker.size):
        g, h = g + shared.totals[rank, 0], h + shared.totals[rank, 1]
    _init_leaf(local, units, limit, g, h, 0, -1, limit.reg_lambda)


@helper
def _init_leaf(
    local: Local, units: Units, limit: Limits, g: int, h: int, depth: int, parent: int, lam: float
) -> int:
    node = add_leaf(local.tree, rows_in(h, units))
    leaf, hessian = local.leaves[node], hessian_in(h, units)
    leaf.g, leaf.h, leaf.depth, leaf.parent, leaf.slot = g, h, depth, parent, -1
    local.tree.nodes[node].weight = hessian
    local.tree.values[node, 0] = leaf_weight(g * units.g, hessian, lam, limit.reg_alpha)
    return node


@helper
def _split(
    worker: Worker,
    layout: Layout,
    shared: Shared,
    local: Local,
    limit: Limits,
    units: Units,
    parent: int,
) -> tuple[int, int]:
    """Split a leaf and partition this thread's rows. Returns the smaller child, then the larger."""
    leaf, split, node = local.leaves[parent], local.best[parent], local.tree.nodes[parent]
    feature, bounds = layout.features[leaf.feature], shared.bounds[worker.rank]
    node.feature, node.gain = leaf.feature, split.score
    _write_split(layout, local, feature, split, node)
    start, end = bounds[parent, 0], bounds[parent, 1]
    rows, spare = shared.rows[start:end], shared.spare_rows[start:end]
    middle = start + building.partition(layout, feature, local.sides, rows, spare)
    many_levels = feature.categorical and feature.size > MAX_CAT_TO_ONEHOT + 1
    lam = limit.reg_lambda + CAT_L2 * many_levels
    depth = leaf.depth + 1
    node.left = left = _init_leaf(local, units, limit, split.g, split.h, depth, parent, lam)
    right = _init_leaf(local, units, limit, leaf.g - split.g, leaf.h - split.h, depth, parent, lam)
    bounds[left, 0], bounds[left, 1] = start, middle
    bounds[right, 0], bounds[right, 1] = middle, end
    return (left, right) if 2 * rows_in(split.h, units) <= node.rows else (right, left)


@helper
def _write_split(layout: Layout, local: Local, feature: Any, split: Any, node: Any) -> None:
    """Write a split twice: as a rule for raw values, and as a side for each code of its column."""
    bin_edges = layout.bin_edges[feature.start :]
    sides = local.sides[feature.offset : feature.offset + feature.size]
    if feature.categorical:
        node.threshold, node.missing_right = -np.inf, 1
        fill(sides, 0)
        for i in range(split.bin):
            sides[split.listed[i]] = 1
            if feature.has_missing and split.listed[i] == feature.size - 1:
                node.missing_right = 0
            else:
                send_level_left(local.tree, node, int(bin_edges[split.listed[i]]))
        return
    node.threshold, node.missing_right = bin_edges[split.bin], 1 - split.missing_left
    if feature.default >= 0:
        is_missing = feature.has_missing and feature.default == feature.size - 1
        default_side = split.missing_left if is_missing else int(feature.default <= split.bin)
        fill(local.sides[:256], default_side)
    for code in range(feature.size):
        sides[code] = code <= split.bin
    if feature.has_missing:
        sides[-1] = split.missing_left
