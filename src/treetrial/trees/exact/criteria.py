"""What a set of rows costs under each criterion, and so what each cut through them gains.

Rows arrive as entries: a row number in the low half, and in the high half the rank of its value.
`pairs[row]` holds two numbers, whose meaning depends on the criterion:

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
# Subtracting from a total leaves noise of this relative size, which must not pass for a leaf.
NOISE = 1e-13


class Sweep(NamedTuple):
    """A criterion and one thread's working space."""

    criterion: int
    gains: Floats
    first: Floats
    second: Floats
    counts: Floats
    lower: Heap
    upper: Heap


def new_sweep(criterion: int, rows: int, classes: int) -> Sweep:
    gains, first, second = np.empty((3, rows))
    return Sweep(
        criterion, gains, first, second, np.empty(classes), new_heap(rows + 1), new_heap(rows + 1)
    )


def pairs_for(criterion: int, target: Floats, weights: Floats) -> Floats:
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
def class_costs(sweep: Sweep, pairs: Floats, entries: Ints, backward: bool, costs: Floats) -> None:
    """Weight times impurity of each prefix, or suffix: W - sum(c²)/W, or W log W - sum(c log c)."""
    counts, last = sweep.counts, len(entries) - 1
    fill(counts, 0.0)
    weight = terms = 0.0
    for i in range(len(entries)):
        at = np.uint64(last - i if backward else i)
        row = row_of(entries[at])
        label, added = np.uint32(pairs[row, 0]), pairs[row, 1]
        before = counts[label]
        counts[label] = before + added
        weight += added
        if sweep.criterion == GINI:
            terms += added * (2 * before + added)
            costs[at] = weight - terms / weight
        else:
            terms += x_log2_x(before + added) - x_log2_x(before)
            costs[at] = x_log2_x(weight) - terms


@helper
def _absolute_costs(
    sweep: Sweep, pairs: Floats, entries: Ints, backward: bool, costs: Floats
) -> float:
    """Absolute error of each prefix, or suffix, about its median. Returns the median of all.

    The lower half of the weight is in one heap and the rest in another, so the median is on top.
    """
    lower, upper = sweep.lower, sweep.upper
    lower.size[0] = upper.size[0] = 0
    # The excess is the lower heap's weight less the upper's; the gap, upper's sum less lower's.
    excess = gap = weight = 0.0
    for i in range(len(entries)):
        at = len(entries) - 1 - i if backward else i
        row = np.int64(row_of(entries[at]))
        weight += pairs[row, 1]
        side = 1.0 if lower.size[0] == 0 or pairs[row, 0] <= lower.keys[0] else -1.0
        moved = pairs[row, 1]
        while True:
            push(lower if side > 0 else upper, side * pairs[row, 0], row)  # type: ignore[arg-type]
            excess, gap = excess + side * moved, gap - side * moved * pairs[row, 0]
            if excess < -NOISE * weight and upper.size[0]:
                side, row = 1.0, pop(upper)  # type: ignore[assignment]
            elif excess - 2 * pairs[lower.items[0], 1] >= -NOISE * weight and lower.size[0] > 1:
                side, row = -1.0, pop(lower)  # type: ignore[assignment]
            else:
                break
            moved = 2 * pairs[row, 1]
        costs[at] = gap + excess * lower.keys[0]
    balanced = upper.size[0] and excess <= NOISE * weight
    return (lower.keys[0] - upper.keys[0]) / 2 if balanced else lower.keys[0]


@helper
def summarise(
    sweep: Sweep, limit: Limits, pairs: Floats, entries: Ints, value: Floats
) -> tuple[float, float, float]:
    """Write a node's value. Returns its weight, its G, and the size of its gains (0 if pure)."""
    summed = sweep.criterion <= POISSON
    g = weight = zeros = ones = 0.0
    low, high = np.inf, -np.inf
    for entry in entries:
        first, second = pairs[row_of(entry), 0], pairs[row_of(entry), 1]
        target = first / second if summed else first
        g, weight = g + first, weight + second
        zeros, ones = zeros + (1 - first) * second, ones + first * second
        low, high = min(low, target), max(high, target)
    if summed:
        value[0] = leaf_weight(g, weight, limit.reg_lambda, limit.reg_alpha)
        squares = leaf_score(g, weight, limit.reg_lambda, limit.reg_alpha)
        size = weight * (high - low) ** 2 / len(entries) if sweep.criterion == SQUARED else squares
        size = -g if sweep.criterion == POISSON else size
    elif sweep.criterion == ABSOLUTE:
        value[0] = _absolute_costs(sweep, pairs, entries, False, sweep.first)
        size = sweep.first[len(entries) - 1]
    else:
        if len(value) == 2:
            value[0], value[1] = zeros / weight, ones / weight
        else:
            fill(value, 0.0)
            for entry in entries:
                value[np.uint32(pairs[row_of(entry), 0])] += pairs[row_of(entry), 1] / weight
        g, size = weight * value[-1], weight
    pure = high - low <= 1e-15 * max(abs(low), abs(high)) and high < np.inf and low > -np.inf
    return weight, g, 0.0 if pure else max(size, 1e-300)


@helper
def cut_gains(
    sweep: Sweep, limit: Limits, pairs: Floats, entries: Ints, g: float, weight: float
) -> None:
    """Fill `sweep.gains` for a cut after each entry but the last; -inf where none is allowed."""
    cuts = len(entries) - 1
    gains = sweep.gains[:cuts]
    if sweep.criterion <= POISSON or (sweep.criterion == GINI and len(sweep.counts) == 2):
        _summed_gains(sweep, limit, pairs, entries[:cuts], g, weight)
    else:
        for backward, costs in (False, sweep.first), (True, sweep.second):
            if sweep.criterion == ABSOLUTE:
                _absolute_costs(sweep, pairs, entries, backward, costs)
            else:
                class_costs(sweep, pairs, entries, backward, costs)
        whole, left, right = sweep.second[0], sweep.first, sweep.second[1:]
        for i in range(cuts):
            gains[i] = whole - left[i] - right[i]
    following, fewest = entries[1:], limit.min_rows
    for i in range(cuts):
        allowed = (rank_of(entries[i]) != rank_of(following[i])) & (i + 1 >= fewest)
        gains[i] = gains[i] if allowed & (cuts - i >= fewest) & (gains[i] < np.inf) else -np.inf


@helper
def _summed_gains(
    sweep: Sweep, limit: Limits, pairs: Floats, entries: Ints, g: float, weight: float
) -> None:
    gains, lefts, weights = sweep.gains, sweep.first, sweep.second
    # Squared error ignores a shift, and about the node's own mean no digits are lost.
    # And for two classes, Gini impurity is twice the squared error of their numbers, 0 and 1.
    gini = sweep.criterion == GINI
    shift = g / weight if gini or sweep.criterion == SQUARED else 0.0
    left = left_weight = 0.0
    for i in range(len(entries)):
        row = row_of(entries[i])
        left += pairs[row, 0] * (pairs[row, 1] if gini else 1.0) - shift * pairs[row, 1]
        left_weight += pairs[row, 1]
        lefts[i], weights[i] = left, left_weight
    if sweep.criterion == POISSON:
        for i in range(len(entries)):
            gl, gr, wl, wr = -lefts[i], lefts[i] - g, weights[i], weight - weights[i]
            fall = gl * math.log(gl / wl) + gr * math.log(gr / wr) + g * math.log(-g / weight)
            gains[i] = fall if min(gl, gr) > NOISE * -g else -np.inf
        return
    factor, whole = (1.0, g) if sweep.criterion == NEWTON else (4.0 if gini else 2.0, 0.0)
    lam, alpha, least = limit.reg_lambda, limit.reg_alpha, limit.min_weight * (1 - NOISE)
    least_right = max(least, NOISE * weight)
    for i in range(len(entries)):
        gain = factor * split_gain(lefts[i], weights[i], whole, weight, lam, alpha)
        allowed = (weights[i] >= least) & (weight - weights[i] >= least_right)
        gains[i] = gain if allowed else -np.inf


@inlined
def residual(criterion: int, pairs: Floats, row: int, value: Floats, label: int) -> float:
    """A row's weighted pull away from its node's value, by which a category's levels are ordered."""
    first, weight = pairs[row, 0], pairs[row, 1]
    if criterion <= POISSON:
        return -first - weight * value[0]
    if criterion == ABSOLUTE:
        return weight * (int(first > value[0]) - int(first < value[0]))
    return weight * ((first == label) - value[label])
