"""Growing a tree with the exact search.

Every column is kept sorted within each node, so a split costs one pass and no sort. Each thread
searches and partitions its own columns, and all take the same decisions. Where a node looks at only
a few of many columns, it is cheaper to keep none sorted, and to sort those few when they are drawn.
"""

from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.compiling import helper, inlined, kernel
from treetrial.trees.core.gain import TIE
from treetrial.trees.core.growth import Limits, may_split, priority
from treetrial.trees.core.sampling import random_below
from treetrial.trees.core.tree import Tree, TreeBuffer, add_leaf, has_room, new_tree, to_tree
from treetrial.trees.exact import splitting
from treetrial.trees.exact.criteria import evaluate_node, new_workspace, rank_of, row_of
from treetrial.trees.exact.presorting import DIGIT_BITS, Presorted, sort_rows
from treetrial.trees.exact.splitting import POOLED_RANK, SPLIT, Splitter, best_split, order_entries
from treetrial.trees.runtime import thread_pool
from treetrial.trees.runtime.heap import Heap, new_heap, pop, push
from treetrial.trees.runtime.partitioning import partition_by
from treetrial.trees.runtime.thread_pool import SERIAL, ThreadPool, Worker, barrier, work_range
from treetrial.trees.runtime.vectors import copy

SORTING_COST = 8  # Sorting a column costs about as much as partitioning this many.
CELLS_PER_THREAD = 20_000
LEAF = np.dtype(
    [(name, "i8") for name in ("start", "end", "depth")]
    + [(name, "f8") for name in ("g", "weight", "size")]
    + SPLIT.descr
)


class Shared(NamedTuple):
    X: Floats
    presorted: Ints
    ranks: Ints  # empty unless columns are sorted on demand
    entries: Ints  # a row for each feature in `features`
    features: Ints
    in_bag: Flags
    splits: Records  # the best split of each feature in each of two sibling leaves
    leaf_of_row: Ints
    per_node: int  # how many features a node may look at
    max_levels: int


class Local(NamedTuple):
    tree: TreeBuffer
    leaves: Records
    queue: Heap
    sides: Ints  # 1 for a row that goes left
    shuffled: Ints  # features, shuffled as they are drawn
    random: Ints
    drawn: Ints  # a node's entries for a column sorted on demand
    digits: Ints


class ExactGrower:
    """Grows one tree after another on the same columns, reusing its memory."""

    def __init__(
        self,
        data: Presorted,
        criterion: int,
        limit: Limits,
        *,
        width: int = 1,
        per_node: int | None = None,
        last_tie: bool = False,
        directions: Ints | None = None,
        pool: ThreadPool = SERIAL,
    ) -> None:
        columns, rows = data.entries.shape
        per_node, max_levels = int(per_node or columns), int(data.n_levels.max())
        on_demand = per_node * SORTING_COST < columns
        threads = min(pool.size, columns, 1 + rows * columns // CELLS_PER_THREAD)
        self.pool, self.leaf_of_row = pool, np.zeros(rows, np.uint32)
        self._shared = Shared(
            data.X,
            data.entries,
            data.ranks if on_demand else np.empty((0, 0), np.uint32),
            np.empty_like(data.entries),
            np.arange(columns),
            np.ones(rows, bool),
            np.empty((2, columns), SPLIT),
            self.leaf_of_row,
            per_node,
            max_levels,
        )
        self._workers = []
        kinds = data.n_levels, np.zeros(columns, int) if directions is None else directions
        for _ in range(1 if on_demand else threads):
            local = Local(
                new_tree(limit.max_leaves, width, max_levels),
                np.empty(2 * limit.max_leaves, LEAF),
                new_heap(limit.max_leaves + 1),
                np.empty(rows, np.uint8),
                np.empty(columns, np.int64),
                np.empty(1, np.uint64),
                np.empty(rows, np.uint64),
                np.empty(1 << DIGIT_BITS, np.uint32),
            )
            work, ordered = new_workspace(criterion, rows, width), np.empty(rows, np.uint64)
            self._workers.append((local, (*kinds, work, limit, ordered, last_tie)))

    def grow(
        self, grad_hess: Floats, rows: Ints | None, features: Ints | None = None, seed: int = 0
    ) -> Tree:
        """Grow on these rows and features, or all. `leaf_of_row` then holds those rows' leaves."""
        shared = self._shared if features is None else self._shared._replace(features=features)
        if rows is not None:
            shared = shared._replace(in_bag=np.zeros_like(shared.in_bag))
            shared.in_bag[rows] = True
        workers = [(local, Splitter(grad_hess, *rest)) for local, rest in self._workers]
        self.pool.run(_grow, [(shared, *worker, int(seed)) for worker in workers])
        return to_tree(workers[0][0].tree)


@kernel
def _grow(worker: Worker, shared: Shared, local: Local, splitter: Splitter, seed: int) -> None:
    if not thread_pool.begin(worker):
        return
    tree, leaves = local.tree, local.leaves
    tree.used[0] = tree.used[1] = local.queue.size[0] = 0
    local.random[0] = seed
    rows = _copy_in_bag(worker, shared, local)
    _init_leaf(leaves[add_leaf(tree, rows)], 0, rows, 0)
    first = 0
    while True:
        barrier(worker)
        for node in range(first, tree.used[0]):
            _find_splits(worker, shared, local, splitter, node, shared.splits[node - first])
        barrier(worker)
        for node in range(first, tree.used[0]):
            _enqueue(shared, local, splitter.limit, node, shared.splits[node - first])
        if not (local.queue.size[0] and has_room(tree, shared.max_levels)):
            break
        first = tree.used[0]
        _split(worker, shared, local, splitter, pop(local.queue))
    low, high = work_range(worker, tree.used[0])
    for node in range(low, high):
        if tree.nodes[node].left == 0:
            for entry in shared.entries[0, leaves[node].start : leaves[node].end]:
                shared.leaf_of_row[row_of(entry)] = node
    thread_pool.finish(worker)


@helper
def _copy_in_bag(worker: Worker, shared: Shared, local: Local) -> int:
    """Copy the sorted entries of the rows in the bag, and count them."""
    rows = 0
    for taken in shared.in_bag:
        rows += taken
    for place in range(len(shared.features)):
        local.shuffled[place] = place
    for place in range(*work_range(worker, 1 if len(shared.ranks) else len(shared.features))):
        source, target = shared.presorted[shared.features[place]], shared.entries[place]
        if rows == len(source):
            copy(source, target)
            continue
        kept = np.uint64(0)
        for entry in source:
            target[kept] = entry
            kept += np.uint64(shared.in_bag[row_of(entry)])
    return rows


@helper
def _init_leaf(leaf: Any, start: int, end: int, depth: int) -> None:
    leaf.start, leaf.end, leaf.depth = start, end, depth


@inlined
def _sorted(shared: Shared, local: Local, splitter: Splitter, leaf: Any, place: int) -> tuple[Ints]:
    """A leaf's entries in the order of one feature. A helper can return a view only in a tuple."""
    if len(shared.ranks) == 0:
        return (shared.entries[place, leaf.start : leaf.end],)
    rows, ranks = shared.entries[0, leaf.start : leaf.end], shared.ranks[shared.features[place]]
    sort_rows(rows, ranks, local.drawn, splitter.ordered, local.digits)
    return (local.drawn[: len(rows)],)


@helper
def _find_splits(
    worker: Worker, shared: Shared, local: Local, splitter: Splitter, node: int, splits: Records
) -> None:
    leaf, value, count = local.leaves[node], local.tree.values[node], len(shared.features)
    work, limit, rows = splitter.work, splitter.limit, shared.entries[0, leaf.start : leaf.end]
    leaf.weight, leaf.g, leaf.size = evaluate_node(work, limit, splitter.grad_hess, rows, value)
    local.tree.nodes[node].weight = leaf.weight
    if not may_split(limit, leaf.end - leaf.start, leaf.depth, local.tree.used[0]):
        leaf.size = 0.0
    if leaf.size == 0:
        return
    low, high = work_range(worker, count)
    for place in range(low, high):
        splits[place].gain = -np.inf
    drawn, varied, shuffled = 0, 0, local.shuffled
    # Keep drawing features past the limit until one of them varies within this node.
    while drawn < count and (drawn < shared.per_node or not varied):
        if shared.per_node < count:
            swap = drawn + random_below(local.random, count - drawn)
            shuffled[drawn], shuffled[swap] = shuffled[swap], shuffled[drawn]
        place, drawn = shuffled[drawn], drawn + 1
        entries, mine = _sorted(shared, local, splitter, leaf, place)[0], low <= place < high
        if (mine or shared.per_node < count) and rank_of(entries[0]) != rank_of(entries[-1]):
            varied += 1
            if mine:
                best_split(splitter, shared.features[place], entries, leaf, value, splits[place])


@helper
def _enqueue(shared: Shared, local: Local, limit: Limits, node: int, splits: Records) -> None:
    """Queue the leaf with its best split. A tie goes to the first feature."""
    leaf, top = local.leaves[node], -np.inf
    for place in range(len(shared.features) if leaf.size else 0):
        top = max(top, splits[place].gain)
    tie = TIE * (abs(top) + leaf.size)
    if top > -np.inf and top > limit.min_gain + tie:
        place = 0
        while splits[place].gain < top - tie:
            place += 1
        split = splits[place]
        leaf.gain, leaf.feature = split.gain, place
        leaf.ordering, leaf.n_left = split.ordering, split.n_left
        push(local.queue, priority(limit.order, node, split.gain), node)


@helper
def _split(worker: Worker, shared: Shared, local: Local, splitter: Splitter, parent: int) -> None:
    tree, leaf, node = local.tree, local.leaves[parent], local.tree.nodes[parent]
    feature, value = shared.features[leaf.feature], tree.values[parent]
    node.feature, node.gain = feature, max(leaf.gain, 0.0)
    entries = _sorted(shared, local, splitter, leaf, leaf.feature)[0]
    ordered, pool_start = order_entries(splitter, feature, entries, leaf.ordering, value)
    left, right = ordered[: leaf.n_left], ordered[leaf.n_left :]
    if splitter.n_levels[feature]:
        # Only the levels that stand out are listed, so that rare and new ones go the other way.
        pooled = pool_start < len(ordered) and rank_of(ordered[pool_start]) == POOLED_RANK
        if len(left) > pool_start if pooled else len(left) > len(right):
            left, right = right, left
        splitting.set_categories(shared.X, tree, node, left)
    else:
        splitting.set_threshold(shared.X, node, left, right, splitter.last_tie)
    for side, rows in (1, left), (0, right):
        for entry in rows:
            local.sides[row_of(entry)] = side
    middle = leaf.start + len(left)
    node.left = tree.used[0]
    for start, end in (leaf.start, middle), (middle, leaf.end):
        _init_leaf(local.leaves[add_leaf(tree, end - start)], start, end, leaf.depth + 1)
    barrier(worker)
    # Leaves that will never be searched need only one list of their rows.
    larger = max(len(left), len(right))
    final = not may_split(splitter.limit, larger, leaf.depth + 1, tree.used[0])
    for place in range(*work_range(worker, len(shared.features))):
        entries = shared.entries[place, leaf.start : leaf.end]
        # A column that is constant here is never searched below, so its order no longer matters.
        if place == 0 or not (
            final or len(shared.ranks) or rank_of(entries[0]) == rank_of(entries[-1])
        ):
            _partition(local.sides, entries, splitter.ordered)


@inlined
def _side_of_entry(sides: Ints, entry: int) -> Any:
    return np.int64(sides[row_of(entry)])


_partition = partition_by(_side_of_entry)
