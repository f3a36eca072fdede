"""Scoring every split across a whole level of a symmetric tree.

A split is judged on one or more folds of the rows. A plain fold scores it by G² / (W + lambda),
summed over the leaves, where W is the rows' weight. An ordered fold has a body and a tail: the body
proposes each leaf's value, and the score is the cosine between those and the tail's gradients.
"""

from typing import NamedTuple

import numpy as np

from treetrial.arrays import Flags, Floats, Ints
from treetrial.compiling import helper
from treetrial.trees.core.gain import children_score
from treetrial.trees.core.monotone import goes_against
from treetrial.trees.histogram import building
from treetrial.trees.histogram.building import BATCH, SCRATCH_SLOTS, RowBuffer, Span, add_rows
from treetrial.trees.histogram.fixed_point import Units, hessian_in
from treetrial.trees.histogram.layout import Layout
from treetrial.trees.runtime.vectors import fill

TINY = 1e-300


class Shared(NamedTuple):
    layout: Layout
    allowed: Flags  # the features that this tree may use
    directions: Ints
    parts: Ints  # for each body and tail: its first row, its end row and its offset in `grad_hess`
    rows: Ints
    spare_rows: Ints
    bounds: Ints  # of each node's rows; the children of node i are 2i + 1 and 2i + 2
    histograms: Ints  # slot by part
    scores: Floats  # for the split before each bin
    norms: Floats
    block_sums: Floats
    chosen: Ints  # each level's feature and split
    leaf_of_row: Ints
    reg_lambda: float


class Local(NamedTuple):
    slots: Ints
    sums: Floats  # running G and W of a body, then of a tail
    sides: Ints
    buffer: RowBuffer


@helper
def score_level(
    shared: Shared, local: Local, grad_hess: Ints, units: Units, groups: Span, depth: int, slot: int
) -> int:
    """Sum each split's score over the level's nodes. Takes and returns the next free histogram slot."""
    low, high = groups
    start, end = shared.layout.groups[low].start, shared.layout.groups[high - 1].end
    fill(shared.scores[start:end], 0.0)
    fill(shared.norms[start:end], 0.0)
    bounds, min_rows = shared.bounds, building.MIN_ROWS_KEPT * len(shared.parts)
    for left in range(2**depth - 1, 2 ** (depth + 1) - 1, 2):
        small, large, inherited = -1, 0, 0
        if depth:
            left_rows = bounds[left, 1] - bounds[left, 0]
            right_rows = bounds[left + 1, 1] - bounds[left + 1, 0]
            small, large = (left, left + 1) if left_rows <= right_rows else (left + 1, left)
            inherited = local.slots[left // 2]
        for spare, node in (0, small), (1, large):
            if node == large and inherited >= SCRATCH_SLOTS:
                local.slots[node] = inherited
            elif node >= 0:
                keep = bounds[node, 1] - bounds[node, 0] >= min_rows
                keep = keep and slot < len(shared.histograms) and depth + 1 < len(shared.chosen)
                local.slots[node] = slot if keep else spare
                slot += keep
        for first in range(low, high, BATCH // 2):
            last = min(first + BATCH // 2, high)
            for node in small, large:
                if node >= 0 and bounds[node, 1] > bounds[node, 0]:
                    sibling = small if node == large and inherited >= SCRATCH_SLOTS else -1
                    _score_node(shared, local, grad_hess, units, (first, last), node, sibling)
    return slot


@helper
def _score_node(
    shared: Shared, local: Local, grad_hess: Ints, units: Units, groups: Span, node: int, other: int
) -> None:
    """The node's histograms are its parent's minus those of its sibling `other`, unless that is -1."""
    layout, (first, last) = shared.layout, groups
    start, end = layout.groups[first].start, layout.groups[last - 1].end
    histograms, ordered = shared.histograms[local.slots[node]], len(shared.parts) > 1
    rows, sums = shared.rows[shared.bounds[node, 0] : shared.bounds[node, 1]], local.sums
    for part in range(len(shared.parts)):
        if other < 0:
            low = _count_below(rows, shared.parts[part, 0])
            high = _count_below(rows, shared.parts[part, 1])
            building.clear(histograms[part, start:end])
            gradients = grad_hess[shared.parts[part, 2] :]
            add_rows(layout, groups, gradients, rows[low:high], local.buffer, histograms[part])
        elif shared.bounds[other, 1] > shared.bounds[other, 0]:
            sibling = shared.histograms[local.slots[other], part, start:end]
            building.add_scaled(histograms[part, start:end], sibling, -1)
        if ordered and part % 2 == 0:
            continue
        for index in layout.by_group[layout.groups[first].first : layout.groups[last - 1].last]:
            feature = layout.features[index]
            bins = slice(feature.start, feature.start + feature.size)
            scores = shared.scores[bins][: feature.size - feature.has_missing]
            for each in range(1 + ordered):
                source = histograms[part - ordered + each, bins]
                _running_sums(
                    source, feature.has_missing, units, sums[2 * each], sums[2 * each + 1]
                )
            if shared.directions[index]:
                _drop_violations(sums, len(scores), shared.directions[index], shared.reg_lambda)
            if ordered:
                _add_cosine_terms(sums, shared.reg_lambda, scores, shared.norms[bins])
            else:
                _add_plain_scores(sums, shared.reg_lambda, scores)


@helper
def _count_below(rows: Ints, limit: int) -> int:
    """How many of the sorted rows are below `limit`."""
    low, high = 0, len(rows)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rows[middle] < limit else (low, middle)
    return low


@helper
def _running_sums(bins: Ints, has_missing: int, units: Units, g: Floats, w: Floats) -> None:
    """G and W to the left of each bin, and then their totals. Missing values are always on the left."""
    left_g, left_w = (bins[-1, 0], bins[-1, 1]) if has_missing else (0, 0)
    ranges = len(bins) - has_missing
    for at in range(ranges):
        g[at], w[at] = np.int64(left_g).view(np.float64), np.int64(left_w).view(np.float64)
        left_g, left_w = left_g + bins[at, 0], left_w + bins[at, 1]
    g[ranges], w[ranges] = np.int64(left_g).view(np.float64), np.int64(left_w).view(np.float64)
    for at in range(ranges + 1):
        g[at] = np.float64(g[at]).view(np.int64) * units.g
        w[at] = hessian_in(int(np.float64(w[at]).view(np.int64)), units)


@helper
def _drop_violations(sums: Floats, end: int, direction: int, lam: float) -> None:
    """In a node where a split goes against the direction, it counts as sending nothing left."""
    for at in range(end):
        if goes_against(direction, sums[0, at], sums[1, at], sums[0, end], sums[1, end], lam):
            sums[0, at] = sums[1, at] = sums[2, at] = sums[3, at] = 0.0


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
    all_body_g, all_body_w = body_g[end], body_w[end]
    all_tail_g, all_tail_w = tail_g[end], tail_w[end]
    lam = max(lam, TINY)
    for at in range(end):
        left = body_g[at] / (body_w[at] + lam)
        right = (all_body_g - body_g[at]) / (all_body_w - body_w[at] + lam)
        products[at] += left * tail_g[at] + right * (all_tail_g - tail_g[at])
        norms[at] += left * left * tail_w[at] + right * right * (all_tail_w - tail_w[at])
