"""Growing a symmetric tree: every node of a level takes the same split."""

import numpy as np

from treetrial.arrays import Floats, Ints, Records
from treetrial.compiling import helper, kernel
from treetrial.trees.core.gain import TIE, split_gain
from treetrial.trees.core.tree import NODE, Tree
from treetrial.trees.histogram import building
from treetrial.trees.histogram.building import SCRATCH_SLOTS, new_buffer
from treetrial.trees.histogram.fixed_point import integer_view, new_block_sums, quantize
from treetrial.trees.histogram.layout import Layout
from treetrial.trees.runtime import thread_pool
from treetrial.trees.runtime.thread_pool import ThreadPool, Worker, barrier, work_range
from treetrial.trees.runtime.vectors import find_at_least, maximum
from treetrial.trees.symmetric.splitting import TINY, Local, Shared, score_level


class SymmetricGrower:
    """`parts` are ranges of rows: one for plain boosting, or each fold's body and tail for ordered."""

    def __init__(
        self,
        layout: Layout,
        parts: Ints,
        depth: int,
        reg_lambda: float,
        directions: Ints,
        pool: ThreadPool,
    ) -> None:
        rows, bins, nodes = len(layout.packed), len(layout.bin_edges), 2 ** (depth + 1) - 1
        slots = min(2**depth // 2, building.max_histograms(layout) // len(parts))
        histograms = building.new_histograms(layout, (SCRATCH_SLOTS + slots) * len(parts))
        self.pool, self.leaf_of_row = pool, np.zeros(rows, np.uint32)
        self._shared = Shared(
            layout,
            np.empty(len(layout.features), bool),
            directions,
            parts,
            np.empty(rows, np.uint32),
            np.empty(rows, np.uint32),
            np.empty((nodes, 2), np.int64),
            histograms.reshape(-1, len(parts), bins, 2),
            np.empty(bins),
            np.empty(bins),
            new_block_sums(int(parts[-1, 1] + parts[-1, 2])),
            np.empty((depth, 2), np.int64),
            self.leaf_of_row,
            float(reg_lambda),
        )
        self._locals = []
        for _ in range(pool.size):
            sums, sides = np.empty((4, 264)), np.empty(256, np.uint8)
            self._locals.append(Local(np.empty(nodes, np.int64), sums, sides, new_buffer()))
        self._level = np.repeat(np.arange(depth), 2 ** np.arange(depth))

    def grow(self, grad_hess: Floats, features: Ints | None, noise: Floats) -> Tree:
        """The tree's structure, with values of zero. `grad_hess` holds (g, w), and is overwritten.

        `noise` is added to the ordered score of each split: it has a row for each level.
        """
        shared, layout = self._shared, self._shared.layout
        shared.allowed[:] = features is None
        if features is not None:
            shared.allowed[features] = True
        given = shared, *integer_view(grad_hess), noise
        depth = self.pool.run(_grow, [(*given, local) for local in self._locals])
        nodes = np.zeros(2 ** (depth + 1) - 1, NODE)
        level, inner = self._level[: 2**depth - 1], nodes[: 2**depth - 1]
        feature, split = shared.chosen[:depth].T
        edges = layout.bin_edges[layout.features["start"][feature] + split - 1]
        inner["feature"] = feature[level]
        inner["threshold"] = np.where(split, edges, -np.inf)[level]
        inner["left"] = np.arange(1, 2 * len(inner), 2)
        nodes["rows"] = shared.bounds[: len(nodes), 1] - shared.bounds[: len(nodes), 0]
        return Tree(nodes, np.zeros((len(nodes), 1)), np.empty(0, np.uint64))


@kernel
def _grow(
    worker: Worker, shared: Shared, flat: Floats, grad_hess: Ints, noise: Floats, local: Local
) -> int:
    if not thread_pool.begin(worker):
        return 0
    for row in range(*work_range(worker, len(shared.rows))):
        shared.rows[row] = row
    shared.bounds[0, 0], shared.bounds[0, 1] = 0, len(shared.rows)
    units = quantize(worker, flat, shared.block_sums)
    layout, depth, next_slot = shared.layout, 0, SCRATCH_SLOTS
    while depth < len(shared.chosen):
        low, high = work_range(worker, len(layout.groups))
        if low < high:
            next_slot = score_level(shared, local, grad_hess, units, (low, high), depth, next_slot)
            start, end = layout.groups[low].start, layout.groups[high - 1].end
            for at in range(start, end if len(noise) else 0):
                cosine = shared.scores[at] / np.sqrt(shared.norms[at] + TINY)
                shared.scores[at] = cosine + noise[depth, at]
        barrier(worker)
        feature, split = _best_split(shared)
        if feature < 0:
            break
        shared.chosen[depth, 0], shared.chosen[depth, 1] = feature, split
        _split_level(worker, shared, local, depth, feature, split)
        barrier(worker)
        depth += 1
    low, high = work_range(worker, 2**depth)
    for node in range(2**depth - 1 + low, 2**depth - 1 + high):
        for row in shared.rows[shared.bounds[node, 0] : shared.bounds[node, 1]]:
            shared.leaf_of_row[row] = node
    thread_pool.finish(worker)
    return depth


@helper
def _best_split(shared: Shared) -> tuple[int, int]:
    """The best feature and bin, the first of each in a tie. The feature is -1 if none can split."""
    best, best_feature, best_bin = -np.inf, -1, 0
    for index in range(len(shared.allowed)):
        feature = shared.layout.features[index]
        # The split before the first bin separates the missing values from the rest, if there are any.
        first = 1 - feature.has_missing
        scores = shared.scores[feature.start :][first : feature.size - feature.has_missing]
        if shared.allowed[index] and len(scores):
            top = maximum(scores)
            if top - TIE * abs(top) > best:
                best, best_feature = top, index
                best_bin = first + find_at_least(scores, top - TIE * abs(top), False)
    return best_feature, best_bin


@helper
def _split_level(
    worker: Worker, shared: Shared, local: Local, depth: int, index: int, split: int
) -> None:
    layout, feature, bounds = shared.layout, shared.layout.features[index], shared.bounds
    for code in range(feature.size):
        local.sides[code] = code < split or code >= feature.size - feature.has_missing
    for node in range(2**depth - 1, 2 ** (depth + 1) - 1):
        start, end = bounds[node, 0], bounds[node, 1]
        # A node belongs to the thread in whose share of the rows its middle lies.
        owner = (start + end) // 2 * worker.size // len(shared.rows)
        if min(owner, worker.size - 1) == worker.rank:
            rows, spare = shared.rows[start:end], shared.spare_rows[start:end]
            middle = start + building.partition(layout, feature, local.sides, rows, spare)
            bounds[2 * node + 1, 0], bounds[2 * node + 1, 1] = start, middle
            bounds[2 * node + 2, 0], bounds[2 * node + 2, 1] = middle, end


@kernel
def set_weights_and_gains(nodes: Records, sums: Floats, lam: float) -> None:
    """From each leaf's G and H, give every node its weight and every split its gain."""
    for at in range(len(nodes) - 1, -1, -1):
        left = nodes[at].left
        if left:
            gl, hl = sums[left, 0], sums[left, 1]
            sums[at, 0], sums[at, 1] = gl + sums[left + 1, 0], hl + sums[left + 1, 1]
            gain = split_gain(gl, hl, sums[at, 0], sums[at, 1], lam, 0.0)
            nodes[at].gain = gain if 0 < gain < np.inf else 0.0
        nodes[at].weight = sums[at, 1]
