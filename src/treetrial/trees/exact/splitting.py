"""The exact split search: every cut through one feature of one node.

A cut divides a line of rows in two, and each kind of split is a way of lining them up:

    a number     by value with the missing last, and again with the missing first
    a category   by each level's mean residual
"""

from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, inlined
from treetrial.trees.core.gain import TIE
from treetrial.trees.core.growth import Limits
from treetrial.trees.core.tree import Sapling, between, send_level_left
from treetrial.trees.exact.criteria import Sweep, cut_gains, rank_of, residual, row_of
from treetrial.trees.exact.presorting import MISSING_RANK
from treetrial.trees.runtime.heap import pop, push
from treetrial.trees.runtime.vectors import copy, highest, position

CUT = np.dtype([("gain", "f8"), ("feature", "i8"), ("lineup", "i8"), ("n_left", "i8")])
EVIDENCE = 3.0  # A level stands out when its squared z-score reaches this x log(levels / 2).
POOLED_RANK = MISSING_RANK - 1


class Search(NamedTuple):
    pairs: Floats
    n_levels: Ints
    sweep: Sweep
    limit: Limits
    line: Ints  # working space for rows in a new order
    highest_tie: bool  # of tied cuts take the highest, as XGBoost does, not the lowest


@inlined
def count_lineups(search: Search, feature: int, entries: Ints, width: int) -> int:
    if search.n_levels[feature]:
        # Two classes give one order of levels; with more, each class gives its own.
        return width if width > 2 else 1
    return 2 if rank_of(entries[-1]) == MISSING_RANK else 1


@inlined
def line_up(
    search: Search, feature: int, entries: Ints, lineup: int, value: Floats
) -> tuple[Ints, int]:
    """A node's entries in the order of one lineup, and for a category, where a new level would be."""
    if search.n_levels[feature]:
        return search.line[: len(entries)], _line_up_levels(search, feature, entries, lineup, value)
    if lineup == 0:
        return entries, len(entries)
    known = len(entries)
    while rank_of(entries[known - 1]) == MISSING_RANK:
        known -= 1
    copy(entries[known:], search.line)
    copy(entries[:known], search.line[len(entries) - known :])
    return search.line[: len(entries)], len(entries)


@helper
def _line_up_levels(search: Search, feature: int, entries: Ints, label: int, value: Floats) -> int:
    """Levels above the node's value fill the line from the left, and those below from the right.

    A level whose mean is too close to the node's to tell apart joins a pool in the middle.
    """
    sweep, line, limit = search.sweep, search.line, search.limit
    ends, pulls, weights = sweep.upper.items, sweep.first, sweep.second
    # A running total, stored again and again, costs less than a branch at each new level.
    levels, previous, pull, weight, squares = np.uint64(0), rank_of(entries[0]), 0.0, 0.0, 0.0
    for i in range(len(entries)):
        row = row_of(entries[i])
        own = residual(sweep.criterion, search.pairs, row, value, label)
        levels += np.uint64(rank_of(entries[i]) != previous)
        previous, pull, weight = rank_of(entries[i]), pull + own, weight + search.pairs[row, 1]
        squares += own * own
        ends[levels], pulls[levels], weights[levels] = i + 1, pull, weight
    count = np.int64(levels) + 1
    # The more levels there are, the further the luckiest of them strays by chance alone.
    guarded = search.n_levels[feature] > limit.unguarded_levels
    bar = EVIDENCE * np.log(count / 2) * squares / weight if guarded else 0.0
    fewest = limit.min_level_rows if guarded else 1
    queue = sweep.lower
    queue.size[0] = 0
    for level in range(count - 1, 0, -1):
        pulls[level] -= pulls[level - 1]
        weights[level] -= weights[level - 1]
    for level in range(count):
        rows = ends[level] - (ends[level - 1] if level else 0)
        if rows >= fewest and pulls[level] ** 2 >= bar * weights[level] and weights[level] > 0:
            push(queue, abs(pulls[level]) / weights[level], level)
            weights[level] = -1.0
    left, right = 0, len(entries)
    while queue.size[0]:
        level = pop(queue)
        run = entries[ends[level - 1] if level else 0 : ends[level]]
        if pulls[level] > 0:
            copy(run, line[left:])
            left += len(run)
        else:
            right -= len(run)
            copy(run, line[right:])
    middle = left
    for level in range(count):
        if weights[level] >= 0:
            for entry in entries[ends[level - 1] if level else 0 : ends[level]]:
                line[left] = row_of(entry) | np.uint64(POOLED_RANK) << np.uint64(32)
                left += 1
    return middle


@helper
def best_cut(
    search: Search, feature: int, entries: Ints, leaf: Any, value: Floats, cut: Any
) -> None:
    """Write the feature's best cut. The feature must vary within the node."""
    cut.gain, cut.feature = -np.inf, feature
    for lineup in range(count_lineups(search, feature, entries, len(value))):
        line, _ = line_up(search, feature, entries, lineup, value)
        cut_gains(search.sweep, search.limit, search.pairs, line, leaf.g, leaf.weight)
        gains = search.sweep.gains[: len(entries) - 1]
        top = highest(gains)
        tie = TIE * (abs(top) + leaf.size)
        if top > cut.gain + tie:
            cut.gain, cut.lineup = top, lineup
            cut.n_left = position(gains, top - tie, search.highest_tie) + 1


@helper
def list_levels(X: Floats, sapling: Sapling, node: Any, left: Ints) -> None:
    node.threshold, node.missing_right = -np.inf, 1
    for entry in left:
        if rank_of(entry) == MISSING_RANK:
            node.missing_right = 0
        else:
            send_level_left(sapling, node, int(X[row_of(entry), node.feature]))


@helper
def set_threshold(X: Floats, node: Any, left: Ints, right: Ints, halfway_right: bool) -> None:
    below, above = X[row_of(left[-1]), node.feature], X[row_of(right[0]), node.feature]
    if below != below or above != above:
        node.threshold = -np.inf if below != below else np.inf
    else:
        node.threshold = between(below, above)
        if halfway_right:
            node.threshold = max(below, np.nextafter(node.threshold, -np.inf))
    if rank_of(left[0]) == MISSING_RANK or rank_of(right[-1]) == MISSING_RANK:
        node.missing_right = rank_of(right[-1]) == MISSING_RANK
    else:
        node.missing_right = len(right) > len(left)
