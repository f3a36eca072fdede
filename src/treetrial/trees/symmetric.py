"""Growing a symmetric tree: every node of a level takes the same split.

A split is judged on one or more folds of the rows. A plain fold scores it by G² / (W + lambda),
summed over the leaves, where W is the rows' weight. An ordered fold has a body and a tail: the body
proposes each leaf's value, and the score is the cosine between those and the tail's gradients.
"""

from typing import NamedTuple

import numpy as np

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.trees.compiling import helper, kernel
from treetrial.trees.fixed_point import Units, hessian_in, integer_view, new_block_sums, quantise
from treetrial.trees.gain import TIE, children_score, split_gain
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
from treetrial.trees.layout import Layout
from treetrial.trees.team import Member, Team, meet, share
from treetrial.trees.tree import NODE, Tree
from treetrial.trees.vectors import fill, highest, position

ROWS_WORTH_KEEPING = 384  # in each part of a leaf
SPARE = 2
TINY = 1e-300


class Shared(NamedTuple):
    parts: Ints  # first row, end row, and where row 0 would be in `pairs`; bodies and tails in turn
    rows: Ints
    spare_rows: Ints
    bounds: Ints  # of each node's rows; the children of node i are 2i + 1 and 2i + 2
    pool: Ints  # slot by part
    scores: Floats  # for the cut before each bin
    norms: Floats
    block_sums: Floats
    chosen: Ints  # each level's feature and cut
    leaf_of_row: Ints
    reg_lambda: float


class Own(NamedTuple):
    slots: Ints
    sums: Floats  # running G and W of a body, then of a tail
    sides: Ints
    tray: Tray


class SymmetricGrower:
    """With one part the score is plain; with more, parts are bodies and tails in turn."""

    def __init__(
        self, layout: Layout, parts: Ints, depth: int, reg_lambda: float, team: Team
    ) -> None:
        rows, bins, nodes = len(layout.words), len(layout.meanings), 2 ** (depth + 1) - 1
        slots = min(2**depth // 2, affordable(layout) // len(parts))
        self.layout, self.team, self.leaf_of_row = layout, team, np.zeros(rows, np.uint32)
        self._shared = Shared(
            parts,
            np.empty(rows, np.uint32),
            np.empty(rows, np.uint32),
            np.empty((nodes, 2), np.int64),
            new_histograms(layout, (SPARE + slots) * len(parts)).reshape(-1, len(parts), bins, 2),
            np.empty(bins),
            np.empty(bins),
            new_block_sums(int(parts[-1, 1] + parts[-1, 2])),
            np.empty((depth, 2), np.int64),
            self.leaf_of_row,
            float(reg_lambda),
        )
        self._own = [
            Own(np.empty(nodes, np.int64), np.empty((4, 264)), np.empty(256, np.uint8), new_tray())
            for _ in range(team.size)
        ]
        self._level = np.repeat(np.arange(depth), 2 ** np.arange(depth))

    def grow(self, pairs: Floats, features: Ints | None = None) -> Tree:
        """The tree's structure, with values of zero. `pairs` holds (g, w), and is overwritten."""
        shared, allowed = self._shared, np.full(len(self.layout.features), features is None)
        if features is not None:
            allowed[features] = True
        given = self.layout, shared, *integer_view(pairs), allowed
        depth = self.team.together(_grow, [(*given, own) for own in self._own])
        nodes = np.zeros(2 ** (depth + 1) - 1, NODE)
        level, inner = self._level[: 2**depth - 1], nodes[: 2**depth - 1]
        feature, cut = shared.chosen[:depth].T
        edges = self.layout.meanings[self.layout.features["start"][feature] + cut - 1]
        inner["feature"], inner["threshold"] = feature[level], np.where(cut, edges, -np.inf)[level]
        inner["left"] = np.arange(1, 2 * len(inner), 2)
        nodes["rows"] = shared.bounds[: len(nodes), 1] - shared.bounds[: len(nodes), 0]
        return Tree(nodes, np.zeros((len(nodes), 1)), np.empty(0, np.uint64))


@kernel
def _grow(
    member: Member,
    layout: Layout,
    shared: Shared,
    flat: Floats,
    pairs: Ints,
    allowed: Flags,
    own: Own,
) -> int:
    if not meet(member):
        return 0
    for row in range(*share(member, len(shared.rows))):
        shared.rows[row] = row
    shared.bounds[0, 0], shared.bounds[0, 1] = 0, len(shared.rows)
    units = quantise(member, flat, shared.block_sums)
    depth, next_slot = 0, SPARE
    while depth < len(shared.chosen):
        next_slot = _score_level(member, layout, shared, own, pairs, units, depth, next_slot)
        meet(member)
        feature, cut = _best(layout, shared, allowed)
        if feature < 0:
            break
        shared.chosen[depth, 0], shared.chosen[depth, 1] = feature, cut
        _split_level(member, layout, shared, own, depth, feature, cut)
        meet(member)
        depth += 1
    low, high = share(member, 2**depth)
    for node in range(2**depth - 1 + low, 2**depth - 1 + high):
        for row in shared.rows[shared.bounds[node, 0] : shared.bounds[node, 1]]:
            shared.leaf_of_row[row] = node
    return depth


@helper
def _score_level(
    member: Member,
    layout: Layout,
    shared: Shared,
    own: Own,
    pairs: Ints,
    units: Units,
    depth: int,
    next_slot: int,
) -> int:
    """Sum each cut's score over the level's nodes, for this thread's features."""
    low, high = share(member, len(layout.groups))
    if low == high:
        return next_slot
    start, end = layout.groups[low].start, layout.groups[high - 1].end
    fill(shared.scores[start:end], 0.0)
    fill(shared.norms[start:end], 0.0)
    bounds, worth = shared.bounds, ROWS_WORTH_KEEPING * len(shared.parts)
    for left in range(2**depth - 1, 2 ** (depth + 1) - 1, 2):
        small, large, inherited = -1, 0, 0
        if depth:
            right_is_larger = (
                bounds[left, 1] - bounds[left, 0] <= bounds[left + 1, 1] - bounds[left + 1, 0]
            )
            small, large = (left, left + 1) if right_is_larger else (left + 1, left)
            inherited = own.slots[left // 2]
        for spare, node in (0, small), (1, large):
            if node == large and inherited >= SPARE:
                own.slots[node] = inherited
            elif node >= 0:
                keep = bounds[node, 1] - bounds[node, 0] >= worth and next_slot < len(shared.pool)
                keep = keep and depth + 1 < len(shared.chosen)
                own.slots[node], next_slot = (
                    (next_slot, next_slot + 1) if keep else (spare, next_slot)
                )
        for first in range(low, high, BATCH // 2):
            for node in small, large:
                if node >= 0 and bounds[node, 1] > bounds[node, 0]:
                    subtract = node == large and inherited >= SPARE
                    sibling = small if subtract else -1
                    _score_node(
                        layout,
                        shared,
                        own,
                        pairs,
                        units,
                        first,
                        min(first + BATCH // 2, high),
                        node,
                        sibling,
                    )
    if len(shared.parts) > 1:
        products, norms = shared.scores[start:end], shared.norms[start:end]
        for at in range(len(products)):
            products[at] /= np.sqrt(norms[at] + TINY)
    return next_slot


@helper
def _score_node(
    layout: Layout,
    shared: Shared,
    own: Own,
    pairs: Ints,
    units: Units,
    first: int,
    last: int,
    node: int,
    sibling: int,
) -> None:
    """The node's histograms come from its rows, or from its parent's less its `sibling`'s."""
    start, end = layout.groups[first].start, layout.groups[last - 1].end
    histograms, ordered = shared.pool[own.slots[node]], len(shared.parts) > 1
    rows = shared.rows[shared.bounds[node, 0] : shared.bounds[node, 1]]
    for part in range(len(shared.parts)):
        if sibling < 0:
            low, high = _below(rows, shared.parts[part, 0]), _below(rows, shared.parts[part, 1])
            clear(histograms[part, start:end])
            own_pairs = pairs[shared.parts[part, 2] :]
            add_rows(layout, first, last, own_pairs, rows[low:high], own.tray, histograms[part])
        elif shared.bounds[sibling, 1] > shared.bounds[sibling, 0]:
            add_scaled(
                histograms[part, start:end], shared.pool[own.slots[sibling], part, start:end], -1
            )
        if ordered and part % 2 == 0:
            continue
        for index in layout.by_group[layout.groups[first].first : layout.groups[last - 1].last]:
            feature = layout.features[index]
            bins = slice(feature.start, feature.start + feature.size)
            scores = shared.scores[bins][: feature.size - feature.has_missing]
            for each in range(1 + ordered):
                source = histograms[part - ordered + each, bins]
                _running_sums(
                    source, feature.has_missing, units, own.sums[2 * each], own.sums[2 * each + 1]
                )
            if ordered:
                _add_cosine_terms(own.sums, shared.reg_lambda, scores, shared.norms[bins])
            else:
                _add_plain_scores(own.sums, shared.reg_lambda, scores)


@helper
def _below(rows: Ints, limit: int) -> int:
    """How many of the sorted rows are below `limit`."""
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rows[middle] < limit else (low, middle)
    return low


@helper
def _running_sums(bins: Ints, has_missing: int, units: Units, g: Floats, w: Floats) -> None:
    """G and W before each bin, and then in all. Missing values come before everything."""
    left_g, left_w = (bins[-1, 0], bins[-1, 1]) if has_missing else (0, 0)
    ranges = len(bins) - has_missing
    for at in range(ranges):
        g[at], w[at] = np.int64(left_g).view(np.float64), np.int64(left_w).view(np.float64)
        left_g, left_w = left_g + bins[at, 0], left_w + bins[at, 1]
    g[ranges], w[ranges] = np.int64(left_g).view(np.float64), np.int64(left_w).view(np.float64)
    for at in range(ranges + 1):
        g[at] = np.float64(g[at]).view(np.int64) * units.g
        w[at] = hessian_in(np.float64(w[at]).view(np.int64), units)


@helper
def _add_plain_scores(sums: Floats, lam: float, scores: Floats) -> None:
    g, w = sums[0], sums[1]
    all_g, all_w = g[len(scores)], w[len(scores)]
    lam = max(lam, 1e-12 * all_w)  # keeps an empty side from dividing by zero
    for at in range(len(scores)):
        scores[at] += children_score(g[at], w[at], all_g - g[at], all_w - w[at], lam, 0.0)


@helper
def _add_cosine_terms(sums: Floats, lam: float, products: Floats, norms: Floats) -> None:
    body_g, body_w, tail_g, tail_w, end = sums[0], sums[1], sums[2], sums[3], len(products)
    all_body_g, all_body_w, all_tail_g, all_tail_w = (
        body_g[end],
        body_w[end],
        tail_g[end],
        tail_w[end],
    )
    lam = max(lam, TINY)
    for at in range(end):
        left = body_g[at] / (body_w[at] + lam)
        right = (all_body_g - body_g[at]) / (all_body_w - body_w[at] + lam)
        products[at] += left * tail_g[at] + right * (all_tail_g - tail_g[at])
        norms[at] += left * left * tail_w[at] + right * right * (all_tail_w - tail_w[at])


@helper
def _best(layout: Layout, shared: Shared, allowed: Flags) -> tuple[int, int]:
    """The first feature, and its lowest cut, with the best score. Feature -1 if none can cut."""
    best, best_feature, best_cut = -np.inf, -1, 0
    for index in range(len(layout.features)):
        feature = layout.features[index]
        # The cut before the first bin parts the missing from the rest, if there are any.
        first = 1 - feature.has_missing
        scores = shared.scores[
            feature.start + first : feature.start + feature.size - feature.has_missing
        ]
        if allowed[index] and len(scores):
            top = highest(scores)
            if top - TIE * abs(top) > best:
                best, best_feature = top, index
                best_cut = first + position(scores, top - TIE * abs(top), False)
    return best_feature, best_cut


@helper
def _split_level(
    member: Member, layout: Layout, shared: Shared, own: Own, depth: int, index: int, cut: int
) -> None:
    feature, bounds = layout.features[index], shared.bounds
    for code in range(feature.size):
        own.sides[code] = code < cut or code >= feature.size - feature.has_missing
    for node in range(2**depth - 1, 2 ** (depth + 1) - 1):
        start, end = bounds[node, 0], bounds[node, 1]
        # A node belongs to the thread in whose share of the rows its middle lies.
        if (
            min((start + end) // 2 * member.size // len(shared.rows), member.size - 1)
            == member.rank
        ):
            rows, spare = shared.rows[start:end], shared.spare_rows[start:end]
            middle = start + partition(layout, feature, own.sides, rows, spare)
            bounds[2 * node + 1, 0], bounds[2 * node + 1, 1] = start, middle
            bounds[2 * node + 2, 0], bounds[2 * node + 2, 1] = middle, end


@kernel
def weigh_nodes(nodes: Records, sums: Floats, lam: float) -> None:
    """From each leaf's G and H, give every node its weight and every split its gain."""
    for at in range(len(nodes) - 1, -1, -1):
        left = nodes[at].left
        if left:
            gl, hl = sums[left, 0], sums[left, 1]
            sums[at, 0], sums[at, 1] = gl + sums[left + 1, 0], hl + sums[left + 1, 1]
            gain = split_gain(gl, hl, sums[at, 0], sums[at, 1], lam, 0.0)
            nodes[at].gain = gain if 0 < gain < np.inf else 0.0
        nodes[at].weight = sums[at, 1]
