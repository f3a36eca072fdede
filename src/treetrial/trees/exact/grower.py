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
from treetrial.trees.core.tree import Sapling, Tree, add_leaf, harvest, has_room, new_sapling
from treetrial.trees.exact.criteria import new_sweep, rank_of, row_of, summarise
from treetrial.trees.exact.presorting import DIGIT_BITS, Presorted, sort_rows
from treetrial.trees.exact.splitting import (
    CUT,
    POOLED_RANK,
    Search,
    best_cut,
    line_up,
    list_levels,
    set_threshold,
)
from treetrial.trees.runtime.heap import Heap, new_heap, pop, push
from treetrial.trees.runtime.partitioning import partition_by
from treetrial.trees.runtime.thread_pool import ALONE, Member, Team, begin, finish, meet, share
from treetrial.trees.runtime.vectors import copy

SORTING_COST = 8  # in partitions
CELLS_PER_THREAD = 20_000
LEAF = np.dtype(
    [(name, "i8") for name in ("start", "end", "depth")]
    + [(name, "f8") for name in ("g", "weight", "size")]
    + CUT.descr
)


class Shared(NamedTuple):
    X: Floats
    presorted: Ints
    ranks: Ints  # empty unless columns are sorted on demand
    entries: Ints  # a row for each feature in `features`
    features: Ints
    in_bag: Flags
    cuts: Records  # the best cut of each feature in each of two sibling leaves
    leaf_of_row: Ints
    per_node: int  # how many features a node may look at
    most_levels: int


class Own(NamedTuple):
    sapling: Sapling
    leaves: Records
    queue: Heap
    sides: Ints  # 1 for a row that goes left
    deck: Ints  # features, shuffled as they are drawn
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
        highest_tie: bool = False,
        team: Team = ALONE,
    ) -> None:
        columns, rows = data.entries.shape
        self.data, self.team, self.per_node = data, team, per_node or columns
        self.leaf_of_row = np.zeros(rows, np.uint32)
        self._entries, self._cuts = np.empty_like(data.entries), np.empty((2, columns), CUT)
        self._everything = np.ones(rows, bool), np.arange(columns)
        self._most_levels = int(data.n_levels.max())
        on_demand = self.per_node * SORTING_COST < columns
        self._ranks = data.ranks if on_demand else np.empty((0, 0), np.uint32)
        threads = range(
            min(1 if on_demand else team.size, columns, 1 + rows * columns // CELLS_PER_THREAD)
        )
        self._searches = [
            (
                data.n_levels,
                new_sweep(criterion, rows, width),
                limit,
                np.empty(rows, np.uint64),
                highest_tie,
            )
            for _ in threads
        ]
        self._own = [
            Own(
                new_sapling(limit.max_leaves, width, self._most_levels),
                np.empty(2 * limit.max_leaves, LEAF),
                new_heap(limit.max_leaves + 1),
                np.empty(rows, np.uint8),
                np.empty(columns, np.int64),
                np.empty(1, np.uint64),
                np.empty(rows, np.uint64),
                np.empty(1 << DIGIT_BITS, np.uint32),
            )
            for _ in threads
        ]

    def grow(
        self, pairs: Floats, rows: Ints | None = None, features: Ints | None = None, seed: int = 0
    ) -> Tree:
        """Grow on these rows and features, or all. `leaf_of_row` then holds those rows' leaves."""
        in_bag, every_feature = self._everything
        if rows is not None:
            in_bag = np.zeros_like(in_bag)
            in_bag[rows] = True
        shared = Shared(
            self.data.X,
            self.data.entries,
            self._ranks,
            self._entries,
            every_feature if features is None else features,
            in_bag,
            self._cuts,
            self.leaf_of_row,
            int(self.per_node),
            self._most_levels,
        )
        members = zip(self._searches, self._own, strict=True)
        arguments = [(shared, own, Search(pairs, *search), int(seed)) for search, own in members]
        self.team.together(_grow, arguments)
        return harvest(self._own[0].sapling)


@kernel
def _grow(member: Member, shared: Shared, own: Own, search: Search, seed: int) -> None:
    if not begin(member):
        return
    sapling, leaves = own.sapling, own.leaves
    sapling.used[0] = sapling.used[1] = own.queue.size[0] = 0
    own.random[0] = seed
    rows = _take_rows(member, shared, own)
    _open(leaves[add_leaf(sapling, rows)], 0, rows, 0)
    first = 0
    while True:
        meet(member)
        for node in range(first, sapling.used[0]):
            _search(member, shared, own, search, node, shared.cuts[node - first])
        meet(member)
        for node in range(first, sapling.used[0]):
            _enqueue(shared, own, search.limit, node, shared.cuts[node - first])
        if not (own.queue.size[0] and has_room(sapling, shared.most_levels)):
            break
        first = sapling.used[0]
        _split(member, shared, own, search, pop(own.queue))
    low, high = share(member, sapling.used[0])
    for node in range(low, high):
        if sapling.nodes[node].left == 0:
            for entry in shared.entries[0, leaves[node].start : leaves[node].end]:
                shared.leaf_of_row[row_of(entry)] = node
    finish(member)


@helper
def _take_rows(member: Member, shared: Shared, own: Own) -> int:
    """Copy the sorted entries of the rows in the bag, and count them."""
    rows = 0
    for taken in shared.in_bag:
        rows += taken
    for place in range(len(shared.features)):
        own.deck[place] = place
    for place in range(*share(member, 1 if len(shared.ranks) else len(shared.features))):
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
def _open(leaf: Any, start: int, end: int, depth: int) -> None:
    leaf.start, leaf.end, leaf.depth = start, end, depth


@inlined
def _sorted(shared: Shared, own: Own, search: Search, leaf: Any, place: int) -> tuple[Ints]:
    """A leaf's entries in the order of one feature. A helper can return a view only in a tuple."""
    if len(shared.ranks) == 0:
        return (shared.entries[place, leaf.start : leaf.end],)
    rows, ranks = shared.entries[0, leaf.start : leaf.end], shared.ranks[shared.features[place]]
    sort_rows(rows, ranks, own.drawn, search.line, own.digits)
    return (own.drawn[: len(rows)],)


@helper
def _search(
    member: Member, shared: Shared, own: Own, search: Search, node: int, cuts: Records
) -> None:
    leaf, value, count = own.leaves[node], own.sapling.values[node], len(shared.features)
    leaf.weight, leaf.g, leaf.size = summarise(
        search.sweep, search.limit, search.pairs, shared.entries[0, leaf.start : leaf.end], value
    )
    own.sapling.nodes[node].weight = leaf.weight
    if not may_split(search.limit, leaf.end - leaf.start, leaf.depth, own.sapling.used[0]):
        leaf.size = 0.0
    if leaf.size == 0:
        return
    low, high = share(member, count)
    for place in range(low, high):
        cuts[place].gain = -np.inf
    drawn = varied = 0
    # Draw on past the limit while no feature has been found that varies within this node.
    while drawn < count and (drawn < shared.per_node or not varied):
        if shared.per_node < count:
            swap = drawn + random_below(own.random, count - drawn)
            own.deck[drawn], own.deck[swap] = own.deck[swap], own.deck[drawn]
        place, drawn = own.deck[drawn], drawn + 1
        entries, mine = _sorted(shared, own, search, leaf, place)[0], low <= place < high
        if (mine or shared.per_node < count) and rank_of(entries[0]) != rank_of(entries[-1]):
            varied += 1
            if mine:
                best_cut(search, shared.features[place], entries, leaf, value, cuts[place])


@helper
def _enqueue(shared: Shared, own: Own, limit: Limits, node: int, cuts: Records) -> None:
    """Keep the best cut, which of several tied is the first feature's."""
    leaf, top = own.leaves[node], -np.inf
    for place in range(len(shared.features) if leaf.size else 0):
        top = max(top, cuts[place].gain)
    tie = TIE * (abs(top) + leaf.size)
    if top > -np.inf and top > limit.min_gain + tie:
        place = 0
        while cuts[place].gain < top - tie:
            place += 1
        cut = cuts[place]
        leaf.gain, leaf.feature, leaf.lineup, leaf.n_left = cut.gain, place, cut.lineup, cut.n_left
        push(own.queue, priority(limit.order, node, cut.gain), node)


@helper
def _split(member: Member, shared: Shared, own: Own, search: Search, parent: int) -> None:
    sapling, leaf, node = own.sapling, own.leaves[parent], own.sapling.nodes[parent]
    feature = shared.features[leaf.feature]
    node.feature, node.gain = feature, max(leaf.gain, 0.0)
    entries = _sorted(shared, own, search, leaf, leaf.feature)[0]
    line, neutral = line_up(search, feature, entries, leaf.lineup, sapling.values[parent])
    left, right = line[: leaf.n_left], line[leaf.n_left :]
    if search.n_levels[feature]:
        # Only the levels that stand out are listed, so that rare and new ones go the other way.
        pooled = neutral < len(line) and rank_of(line[neutral]) == POOLED_RANK
        if len(left) > neutral if pooled else len(left) > len(right):
            left, right = right, left
        list_levels(shared.X, sapling, node, left)
    else:
        set_threshold(shared.X, node, left, right, search.highest_tie)
    for side, rows in (1, left), (0, right):
        for entry in rows:
            own.sides[row_of(entry)] = side
    middle = leaf.start + len(left)
    node.left = sapling.used[0]
    for start, end in (leaf.start, middle), (middle, leaf.end):
        _open(own.leaves[add_leaf(sapling, end - start)], start, end, leaf.depth + 1)
    meet(member)
    # Leaves that will never be searched need only one list of their rows.
    larger = max(len(left), len(right))
    final = not may_split(search.limit, larger, leaf.depth + 1, sapling.used[0])
    for place in range(*share(member, len(shared.features))):
        entries = shared.entries[place, leaf.start : leaf.end]
        # A column that is constant here is never searched below, so its order no longer matters.
        if place == 0 or not (
            final or len(shared.ranks) or rank_of(entries[0]) == rank_of(entries[-1])
        ):
            _partition(own.sides, entries, search.line)


@inlined
def _side_of_entry(sides: Ints, entry: int) -> Any:
    return np.int64(sides[row_of(entry)])


_partition = partition_by(_side_of_entry)
