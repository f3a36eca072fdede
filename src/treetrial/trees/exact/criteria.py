"""The impurity of a set of rows under each criterion, and the gain of each split of them.

Rows arrive as 64-bit entries: the row's number in the low half, and its value's rank in the high.
`grad_hess[row]` holds two numbers, whose meaning depends on the criterion:

    NEWTON             gradient, hessian
    SQUARED, POISSON   minus the weighted target, weight
    ABSOLUTE           target, weight
    GINI, ENTROPY      class number, weight
"""

import math
from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, inlined
from treetrial.trees.core.gain import leaf_score, leaf_weight, split_gain
from treetrial.trees.core.growth import Limits
from treetrial.trees.runtime.heap import Heap, new_heap, pop, push
from treetrial.trees.runtime.vectors import fill

NEWTON, SQUARED, POISSON, ABSOLUTE, GINI, ENTROPY = range(6)
CRITERIA = {
    "squared_error": SQUARED,
    "poisson": POISSON,
    "absolute_error": ABSOLUTE,
    "gini": GINI,
    "entropy": ENTROPY,
}
# Subtracting from a total leaves a relative error of this size, which must not count as weight.
EPSILON = 1e-13


class Workspace(NamedTuple):
    """A criterion and one thread's working space."""

    criterion: int
    gains: Floats
    first: (
        Floats  # running sums of each column of `grad_hess`, or the costs of prefixes and suffixes
    )
    second: Floats
    counts: Floats
    lower: Heap
    upper: Heap


def new_workspace(criterion: int, rows: int, classes: int) -> Workspace:
    gains, first, second = np.empty((3, rows))
    return Workspace(
        criterion, gains, first, second, np.empty(classes), new_heap(rows + 1), new_heap(rows + 1)
    )


def to_grad_hess(criterion: int, target: Floats, weights: Floats) -> Floats:
    first = -weights * target if criterion in (SQUARED, POISSON) else target
    return np.column_stack([first, weights]).astype(float, copy=False)


@inlined
def row_of(entry: Any) -> Any:
    return entry & np.uint64(0xFFFFFFFF)


@inlined
def rank_of(entry: Any) -> Any:
    return entry >> np.uint64(32)


@inlined
def x_log2_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


@helper
def class_costs(
    work: Workspace, grad_hess: Floats, entries: Ints, backward: bool, costs: Floats
) -> None:
    """Weight times impurity of each prefix, or suffix: W - sum(c²)/W, or W log W - sum(c log c)."""
    counts, last = work.counts, len(entries) - 1
    fill(counts, 0.0)
    weight = terms = 0.0
    for i in range(len(entries)):
        at = np.uint64(last - i if backward else i)
        row = row_of(entries[at])
        label, added = np.uint32(grad_hess[row, 0]), grad_hess[row, 1]
        before = counts[label]
        counts[label] = before + added
        weight += added
        if work.criterion == GINI:
            terms += added * (2 * before + added)
            costs[at] = weight - terms / weight
        else:
            terms += x_log2_x(before + added) - x_log2_x(before)
            costs[at] = x_log2_x(weight) - terms


@helper
def _absolute_costs(
    work: Workspace, grad_hess: Floats, entries: Ints, backward: bool, costs: Floats
) -> float:
    """Absolute error of each prefix, or suffix, about its median. Returns the median of all.

    The lower half of the weight is in one heap and the rest in another, so the median is on top.
    """
    lower, upper = work.lower, work.upper
    lower.size[0] = upper.size[0] = 0
    # `excess` is the lower heap's weight minus the upper's. `gap` is the upper's sum minus the lower's.
    excess = gap = weight = 0.0
    for i in range(len(entries)):
        at = len(entries) - 1 - i if backward else i
        row = np.int64(row_of(entries[at]))
        weight += grad_hess[row, 1]
        side = 1.0 if lower.size[0] == 0 or grad_hess[row, 0] <= lower.keys[0] else -1.0
        moved = grad_hess[row, 1]
        while True:
            push(lower if side > 0 else upper, side * grad_hess[row, 0], row)  # type: ignore[arg-type]
            excess, gap = excess + side * moved, gap - side * moved * grad_hess[row, 0]
            tolerance = -EPSILON * weight
            if excess < tolerance and upper.size[0]:
                side, row = 1.0, pop(upper)  # type: ignore[assignment]
            elif excess - 2 * grad_hess[lower.items[0], 1] >= tolerance and lower.size[0] > 1:
                side, row = -1.0, pop(lower)  # type: ignore[assignment]
            else:
                break
            moved = 2 * grad_hess[row, 1]
        costs[at] = gap + excess * lower.keys[0]
    balanced = upper.size[0] and excess <= EPSILON * weight
    return (lower.keys[0] - upper.keys[0]) / 2 if balanced else lower.keys[0]


@helper
def evaluate_node(
    work: Workspace, limit: Limits, grad_hess: Floats, entries: Ints, value: Floats
) -> tuple[float, float, float]:
    """Write a node's value. Returns its weight, its G, and the size of its gains (0 if pure)."""
    summed = work.criterion <= POISSON
    g = weight = zeros = ones = 0.0
    low, high = np.inf, -np.inf
    for entry in entries:
        first, second = grad_hess[row_of(entry), 0], grad_hess[row_of(entry), 1]
        target = first / second if summed else first
        g, weight = g + first, weight + second
        zeros, ones = zeros + (1 - first) * second, ones + first * second
        low, high = min(low, target), max(high, target)
    if summed:
        value[0] = leaf_weight(g, weight, limit.reg_lambda, limit.reg_alpha)
        squares = leaf_score(g, weight, limit.reg_lambda, limit.reg_alpha)
        size = weight * (high - low) ** 2 / len(entries) if work.criterion == SQUARED else squares
        size = -g if work.criterion == POISSON else size
    elif work.criterion == ABSOLUTE:
        value[0] = _absolute_costs(work, grad_hess, entries, False, work.first)
        size = work.first[len(entries) - 1]
    else:
        if len(value) == 2:
            value[0], value[1] = zeros / weight, ones / weight
        else:
            fill(value, 0.0)
            for entry in entries:
                row = row_of(entry)
                value[np.uint32(grad_hess[row, 0])] += grad_hess[row, 1] / weight
        g, size = weight * value[-1], weight
    pure = high - low <= 1e-15 * max(abs(low), abs(high)) and high < np.inf and low > -np.inf
    return weight, g, 0.0 if pure else max(size, 1e-300)


@helper
def split_gains(
    work: Workspace, limit: Limits, grad_hess: Floats, entries: Ints, g: float, weight: float
) -> None:
    """Fill `work.gains` for a split after each entry but the last; -inf where none is allowed."""
    n_splits = len(entries) - 1
    gains = work.gains[:n_splits]
    if work.criterion <= POISSON or (work.criterion == GINI and len(work.counts) == 2):
        _summed_gains(work, limit, grad_hess, entries[:n_splits], g, weight)
    else:
        for backward, costs in (False, work.first), (True, work.second):
            if work.criterion == ABSOLUTE:
                _absolute_costs(work, grad_hess, entries, backward, costs)
            else:
                class_costs(work, grad_hess, entries, backward, costs)
        parent, left, right = work.second[0], work.first, work.second[1:]
        for i in range(n_splits):
            gains[i] = parent - left[i] - right[i]
    following, min_rows = entries[1:], limit.min_rows
    for i in range(n_splits):
        allowed = (rank_of(entries[i]) != rank_of(following[i])) & (i + 1 >= min_rows)
        allowed &= (n_splits - i >= min_rows) & (gains[i] < np.inf)
        gains[i] = gains[i] if allowed else -np.inf
    # Newton's gains, which nearly always have a least weight, allow for it in their own loop.
    if limit.min_weight > 0 and work.criterion != NEWTON:
        before, least = 0.0, limit.min_weight * (1 - EPSILON)
        for i in range(n_splits):
            before += grad_hess[row_of(entries[i]), 1]
            gains[i] = gains[i] if min(before, weight - before) >= least else -np.inf


@helper
def _summed_gains(
    work: Workspace, limit: Limits, grad_hess: Floats, entries: Ints, g: float, weight: float
) -> None:
    gains, lefts, weights = work.gains, work.first, work.second
    # A shift leaves squared error unchanged, so the node's mean is subtracted to keep precision.
    # For two classes, Gini impurity is twice the squared error of their numbers, 0 and 1.
    gini = work.criterion == GINI
    shift = g / weight if gini or work.criterion == SQUARED else 0.0
    left = left_weight = 0.0
    for i in range(len(entries)):
        row = row_of(entries[i])
        left += grad_hess[row, 0] * (grad_hess[row, 1] if gini else 1.0) - shift * grad_hess[row, 1]
        left_weight += grad_hess[row, 1]
        lefts[i], weights[i] = left, left_weight
    if work.criterion == POISSON:
        for i in range(len(entries)):
            gl, gr, wl, wr = -lefts[i], lefts[i] - g, weights[i], weight - weights[i]
            gain = gl * math.log(gl / wl) + gr * math.log(gr / wr) + g * math.log(-g / weight)
            gains[i] = gain if min(gl, gr) > EPSILON * -g else -np.inf
        return
    factor, parent = (1.0, g) if work.criterion == NEWTON else (4.0 if gini else 2.0, 0.0)
    lam, alpha, least = limit.reg_lambda, limit.reg_alpha, limit.min_weight * (1 - EPSILON)
    least_right = max(least, EPSILON * weight)
    for i in range(len(entries)):
        gain = factor * split_gain(lefts[i], weights[i], parent, weight, lam, alpha)
        allowed = (weights[i] >= least) & (weight - weights[i] >= least_right)
        gains[i] = gain if allowed else -np.inf


@inlined
def residual(criterion: int, grad_hess: Floats, row: int, value: Floats, label: int) -> float:
    """A row's weighted residual from its node's value, by which a category's levels are ordered."""
    first, weight = grad_hess[row, 0], grad_hess[row, 1]
    if criterion <= POISSON:
        return -first - weight * value[0]
    if criterion == ABSOLUTE:
        return weight * (int(first > value[0]) - int(first < value[0]))
    return weight * ((first == label) - value[label])
