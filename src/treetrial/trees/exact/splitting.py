"""The exact split search: every split of one feature in one node.

The node's rows are put in an order, and each position in that order is a candidate split:

    a number     by value with the missing last, and again with the missing first
    a category   by each level's mean residual
"""

from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, inlined
from treetrial.trees.core.gain import TIE
from treetrial.trees.core.growth import Limits
from treetrial.trees.core.monotone import goes_against
from treetrial.trees.core.tree import TreeBuffer, midpoint, send_level_left
from treetrial.trees.exact.criteria import Workspace, rank_of, residual, row_of, split_gains
from treetrial.trees.exact.presorting import MISSING_RANK
from treetrial.trees.runtime.heap import pop, push
from treetrial.trees.runtime.vectors import copy, find_at_least, maximum

SPLIT = np.dtype([("gain", "f8"), ("feature", "i8"), ("ordering", "i8"), ("n_left", "i8")])
Z_SCORE_FACTOR = 3.0  # A level stands out when its squared z-score reaches this x log(levels / 2).
POOLED_RANK = MISSING_RANK - 1


class Splitter(NamedTuple):
    grad_hess: Floats
    n_levels: Ints
    directions: Ints
    work: Workspace
    limit: Limits
    ordered: Ints  # working space for rows in a new order
    last_tie: bool  # take the last of tied splits, as XGBoost does, rather than the first


@inlined
def count_orderings(splitter: Splitter, feature: int, entries: Ints, width: int) -> int:
    if splitter.n_levels[feature]:
        # Two classes give one order of levels; with more, each class gives its own.
        return width if width > 2 else 1
    return 2 if rank_of(entries[-1]) == MISSING_RANK else 1


@inlined
def order_entries(
    splitter: Splitter, feature: int, entries: Ints, ordering: int, value: Floats
) -> tuple[Ints, int]:
    """A node's entries in one of its orderings, and for a category, where the pooled levels start."""
    if splitter.n_levels[feature]:
        pool_start = _order_levels(splitter, feature, entries, ordering, value)
        return splitter.ordered[: len(entries)], pool_start
    if ordering == 0:
        return entries, len(entries)
    known = len(entries)
    while rank_of(entries[known - 1]) == MISSING_RANK:
        known -= 1
    copy(entries[known:], splitter.ordered)
    copy(entries[:known], splitter.ordered[len(entries) - known :])
    return splitter.ordered[: len(entries)], len(entries)


@helper
def _order_levels(
    splitter: Splitter, feature: int, entries: Ints, label: int, value: Floats
) -> int:
    """Order the levels by mean residual, from the highest to the lowest.

    A level whose mean is too close to the node's to tell apart joins a pool in the middle.
    """
    work, ordered, limit = splitter.work, splitter.ordered, splitter.limit
    ends, totals, weights = work.upper.items, work.first, work.second
    # Storing the running totals at every row is faster than branching at each new level.
    levels, previous, total, weight, squares = np.uint64(0), rank_of(entries[0]), 0.0, 0.0, 0.0
    for i in range(len(entries)):
        row = row_of(entries[i])
        error = residual(work.criterion, splitter.grad_hess, row, value, label)
        levels += np.uint64(rank_of(entries[i]) != previous)
        previous, total = rank_of(entries[i]), total + error
        weight += splitter.grad_hess[row, 1]
        squares += error * error
        ends[levels], totals[levels], weights[levels] = i + 1, total, weight
    count = np.int64(levels) + 1
    # With more levels, the largest z-score that arises by chance is larger, so the cutoff rises.
    guarded = splitter.n_levels[feature] > limit.unguarded_levels
    cutoff = Z_SCORE_FACTOR * np.log(count / 2) * squares / weight if guarded else 0.0
    min_rows = limit.min_level_rows if guarded else 1
    queue = work.lower
    queue.size[0] = 0
    for level in range(count - 1, 0, -1):
        totals[level] -= totals[level - 1]
        weights[level] -= weights[level - 1]
    for level in range(count):
        rows, weight = ends[level] - (ends[level - 1] if level else 0), weights[level]
        if rows >= min_rows and totals[level] ** 2 >= cutoff * weight and weight > 0:
            push(queue, abs(totals[level]) / weight, level)
            weights[level] = -1.0  # marks the level as not pooled
    left, right = 0, len(entries)
    while queue.size[0]:
        level = pop(queue)
        run = entries[ends[level - 1] if level else 0 : ends[level]]
        if totals[level] > 0:
            copy(run, ordered[left:])
            left += len(run)
        else:
            right -= len(run)
            copy(run, ordered[right:])
    middle = left
    for level in range(count):
        if weights[level] >= 0:
            for entry in entries[ends[level - 1] if level else 0 : ends[level]]:
                ordered[left] = row_of(entry) | np.uint64(POOLED_RANK) << np.uint64(32)
                left += 1
    return middle


@helper
def best_split(
    splitter: Splitter, feature: int, entries: Ints, leaf: Any, value: Floats, split: Any
) -> None:
    """Write the feature's best split. The feature must vary within the node."""
    split.gain, split.feature = -np.inf, feature
    for ordering in range(count_orderings(splitter, feature, entries, len(value))):
        ordered, _ = order_entries(splitter, feature, entries, ordering, value)
        split_gains(splitter.work, splitter.limit, splitter.grad_hess, ordered, leaf.g, leaf.weight)
        gains = splitter.work.gains[: len(entries) - 1]
        if splitter.directions[feature]:
            _drop_violations(splitter, splitter.directions[feature], ordered, gains)
        top = maximum(gains)
        tie = TIE * (abs(top) + leaf.size)
        if top > split.gain + tie:
            split.gain, split.ordering = top, ordering
            split.n_left = find_at_least(gains, top - tie, splitter.last_tie) + 1


@helper
def _drop_violations(splitter: Splitter, direction: int, ordered: Ints, gains: Floats) -> None:
    g = h = gl = hl = 0.0
    for entry in ordered:
        g, h = g + splitter.grad_hess[row_of(entry), 0], h + splitter.grad_hess[row_of(entry), 1]
    for i in range(len(gains)):
        row = row_of(ordered[i])
        gl, hl = gl + splitter.grad_hess[row, 0], hl + splitter.grad_hess[row, 1]
        if goes_against(direction, gl, hl, g, h, splitter.limit.reg_lambda):
            gains[i] = -np.inf


@helper
def set_categories(X: Floats, tree: TreeBuffer, node: Any, left: Ints) -> None:
    node.threshold, node.missing_right = -np.inf, 1
    for entry in left:
        if rank_of(entry) == MISSING_RANK:
            node.missing_right = 0
        else:
            send_level_left(tree, node, int(X[row_of(entry), node.feature]))


@helper
def set_threshold(X: Floats, node: Any, left: Ints, right: Ints, last_tie: bool) -> None:
    below, above = X[row_of(left[-1]), node.feature], X[row_of(right[0]), node.feature]
    if below != below or above != above:
        node.threshold = -np.inf if below != below else np.inf
    else:
        node.threshold = midpoint(below, above)
        if last_tie:
            node.threshold = max(below, np.nextafter(node.threshold, -np.inf))
    if rank_of(left[0]) == MISSING_RANK or rank_of(right[-1]) == MISSING_RANK:
        node.missing_right = rank_of(right[-1]) == MISSING_RANK
    else:
        node.missing_right = len(right) > len(left)
