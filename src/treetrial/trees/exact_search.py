"""The exact split search: every cut through one feature of one node.

A cut divides a line of rows in two, and each kind of split is a way of lining them up:

    a number     by value with the missing last, and again with the missing first
    a category   by each level's mean residual, from the top and again from the bottom
"""

from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.trees.compiling import helper
from treetrial.trees.criteria import Sweep, cut_gains, rank_of, residual, row_of
from treetrial.trees.gain import TIE
from treetrial.trees.growth import Limits
from treetrial.trees.heap import pop, push
from treetrial.trees.presorting import MISSING_RANK
from treetrial.trees.vectors import copy, highest, position

CUT = np.dtype([("gain", "f8"), ("feature", "i8"), ("lineup", "i8"), ("n_left", "i8")])


class Search(NamedTuple):
    pairs: Floats
    n_levels: Ints
    sweep: Sweep
    limit: Limits
    line: Ints  # working space for rows in a new order
    highest_tie: bool  # of tied cuts take the highest, as XGBoost does, not the lowest


@helper
def count_lineups(search: Search, feature: int, entries: Ints, width: int) -> int:
    if search.n_levels[feature]:
        # Two classes give one order of levels; with more, each class gives its own.
        return 2 * width if width > 2 else 2
    return 2 if rank_of(entries[-1]) == MISSING_RANK else 1


@helper
def line_up(
    search: Search, feature: int, entries: Ints, lineup: int, value: Floats
) -> tuple[Ints, int]:
    """A node's entries in the order of one lineup, and how many of them may go left."""
    if search.n_levels[feature]:
        return search.line[: len(entries)], _line_up_levels(search, entries, lineup, value)
    if lineup == 0:
        return entries, len(entries) - 1
    known = len(entries)
    while rank_of(entries[known - 1]) == MISSING_RANK:
        known -= 1
    copy(entries[known:], search.line)
    copy(entries[:known], search.line[len(entries) - known :])
    return search.line[: len(entries)], len(entries) - 1


@helper
def _line_up_levels(search: Search, entries: Ints, lineup: int, value: Floats) -> int:
    """Rare levels stay at the right end, and so does the larger half, which unseen levels join."""
    queue, line, fewest = search.sweep.lower, search.line, search.limit.min_level_rows
    queue.size[0] = 0
    start, rare_start = 0, len(entries)
    while start < len(entries):
        end, pull, weight = start, 0.0, 0.0
        while end < len(entries) and rank_of(entries[end]) == rank_of(entries[start]):
            row = row_of(entries[end])
            pull += residual(search.sweep.criterion, search.pairs, row, value, lineup // 2)
            weight += search.pairs[row, 1]
            end += 1
        rows = end - start
        if rows >= fewest and weight > 0:
            smoothed = pull / weight * rows / (rows + fewest - 1)
            push(queue, smoothed if lineup % 2 else -smoothed, start << 32 | end)
        else:
            rare_start -= rows
            copy(entries[start:end], line[rare_start:])
        start = end
    filled = 0
    while queue.size[0]:
        run = pop(queue)
        copy(entries[run >> 32 : run & 0xFFFFFFFF], line[filled:])
        filled += (run & 0xFFFFFFFF) - (run >> 32)
    return min(filled, len(entries) // 2)


@helper
def best_cut(
    search: Search, feature: int, entries: Ints, leaf: Any, value: Floats, cut: Any
) -> None:
    """Write the feature's best cut. The feature must vary within the node."""
    cut.gain, cut.feature = -np.inf, feature
    for lineup in range(count_lineups(search, feature, entries, len(value))):
        line, most_left = line_up(search, feature, entries, lineup, value)
        cut_gains(search.sweep, search.limit, search.pairs, line, leaf.g, leaf.weight)
        gains = search.sweep.gains[:most_left]
        top = highest(gains)
        tie = TIE * (abs(top) + leaf.size)
        if top > cut.gain + tie:
            cut.gain, cut.lineup = top, lineup
            cut.n_left = position(gains, top - tie, search.highest_tie) + 1
