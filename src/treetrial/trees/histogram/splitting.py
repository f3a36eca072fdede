"""The histogram split search: every split between the bins of one feature of one node."""

import math
from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, inlined
from treetrial.trees.core.gain import TIE, children_score
from treetrial.trees.core.growth import Limits
from treetrial.trees.core.monotone import goes_against
from treetrial.trees.histogram.fixed_point import Units, hessian_in, rows_in
from treetrial.trees.runtime.intrinsics import load_pair
from treetrial.trees.runtime.vectors import aligned, find_at_least

# Categories follow LightGBM's defaults, which keep a many-level split from fitting noise.
MAX_CAT_TO_ONEHOT = 4
MAX_CAT_THRESHOLD = 32
CAT_L2 = 10.0

ONE = np.uint64(1)
STRIDE = 32  # the most elements that one iteration of a vectorised loop handles
SPLIT = np.dtype(
    [
        ("score", "f8"),  # of the two children; 0 when there is no split
        ("g", "i8"),  # on the left
        ("h", "i8"),
        ("bin", "i4"),  # the last that goes left; for a category, how many are listed
        ("missing_left", "i4"),
        ("listed", "u2", MAX_CAT_THRESHOLD),
    ],
    align=True,
)


class Splitter(NamedTuple):
    """Settings, and one thread's working space."""

    limit: Limits
    smoothing: float
    min_group_rows: int
    directions: Ints
    g: Ints
    h: Ints
    scores: Floats
    levels: Ints
    keys: Floats
    order: Ints


def new_splitter(
    limit: Limits, smoothing: float, min_group_rows: int, directions: Ints, max_bins: int
) -> Splitter:
    g, h, scores, levels = aligned((4, (max_bins // STRIDE + 2) * STRIDE), np.int64)
    keys, order = np.empty(MAX_CAT_THRESHOLD + 1), np.empty(MAX_CAT_THRESHOLD + 1, np.int64)
    space = g, h, scores.view(float), levels, keys, order
    return Splitter(limit, float(smoothing), int(min_group_rows), directions, *space)


@inlined
def restore_default(bins: Ints, default: int, g: int, h: int) -> None:
    """A bundle does not record a feature's default bin. It holds whatever the other bins do not."""
    for at in range(len(bins)):
        g, h = g - bins[at, 0], h - bins[at, 1]
    bins[default, 0] += g
    bins[default, 1] += h


@inlined
def _score(gl: int, hl: int, g: int, h: int, units: Units, limit: Limits, lam: float) -> float:
    """The children's score, or 0 if either is too small."""
    left, right = hessian_in(hl, units), hessian_in(h - hl, units)
    score = children_score(gl * units.g, left, (g - gl) * units.g, right, lam, limit.reg_alpha)
    enough = min(rows_in(hl, units), rows_in(h - hl, units)) >= limit.min_rows
    return score if enough & (left >= limit.min_weight) & (right >= limit.min_weight) else 0.0


@inlined
def best_threshold(
    splitter: Splitter,
    units: Units,
    bins: Ints,
    has_missing: int,
    direction: int,
    g: int,
    h: int,
    best_score: float,
    split: Any,
) -> None:
    """Write the feature's best score, and its split unless that is clearly below `best_score`."""
    ranges = len(bins) - has_missing
    gl, hl, sums = 0, 0, bins.reshape(bins.size)
    filled = np.uint64(0)
    for at in range(ranges):
        gl, hl = gl + sums[2 * at], hl + sums[2 * at + 1]
        splitter.g[filled], splitter.h[filled] = gl, hl
        filled += np.uint64(sums[2 * at + 1] != 0)
    split.score, count = 0.0, np.int64(filled)
    if count > 4:
        # Repeat the last split up to a multiple of STRIDE, so that no slow scalar loop is left over.
        for i in range(STRIDE):
            splitter.g[np.uint64(count + i)], splitter.h[np.uint64(count + i)] = gl, hl
        count = (count + STRIDE - 1) & -STRIDE
    scores, limit = splitter.scores[:count], splitter.limit
    for missing_left in range(2 if hl != h else 1):
        missing_g, missing_h = missing_left * (g - gl), missing_left * (h - hl)
        top_bits: Any = 0
        for i in range(len(scores)):
            left_g, left_h = splitter.g[i] + missing_g, splitter.h[i] + missing_h
            score = scores[i] = _score(left_g, left_h, g, h, units, limit, limit.reg_lambda)
            # Scores are not negative, so they sort as their bits do; this maximum vectorises.
            top_bits = max(top_bits, np.float64(score).view(np.int64))
        top: Any = np.int64(top_bits).view(np.float64)
        if direction:
            top = _drop_violations(splitter, units, scores, direction, missing_g, missing_h, g, h)
        if top > split.score * (1 + TIE):
            split.score = top
            if top >= best_score * (1 - 4 * TIE):
                best = find_at_least(scores, top * (1 - TIE), True)
                split.g, split.h = splitter.g[best] + missing_g, splitter.h[best] + missing_h
                split.bin = _last_bin_within(bins[:ranges], splitter.h[best])
                larger_left = 2 * rows_in(split.h, units) >= rows_in(h, units)
                split.missing_left = missing_left if hl != h else larger_left


@helper
def _drop_violations(
    splitter: Splitter,
    units: Units,
    scores: Floats,
    direction: int,
    missing_g: int,
    missing_h: int,
    g: int,
    h: int,
) -> float:
    """Clear the score of each split that goes against the direction. Returns the best that is left."""
    top, hessian, lam = 0.0, hessian_in(h, units), splitter.limit.reg_lambda
    for i in range(len(scores)):
        gl, hl = splitter.g[i] + missing_g, hessian_in(splitter.h[i] + missing_h, units)
        if goes_against(direction, gl * units.g, hl, g * units.g, hessian, lam):
            scores[i] = 0.0
        top = max(top, scores[i])
    return top


@helper
def _last_bin_within(bins: Ints, h: int) -> int:
    """Empty bins after a split go left with it, as in LightGBM."""
    at = 0
    while at < len(bins) and bins[at, 1] <= h:
        h -= bins[at, 1]
        at += 1
    return at - 1


@helper
def best_categories(
    splitter: Splitter, units: Units, bins: Ints, g: int, h: int, split: Any
) -> None:
    """Sort the levels by their smoothed leaf weight, and try sending those at either end left."""
    split.score, limit = 0.0, splitter.limit
    if len(bins) <= MAX_CAT_TO_ONEHOT + 1:
        for at in range(1, len(bins)):
            score = _score(bins[at, 0], bins[at, 1], g, h, units, limit, limit.reg_lambda)
            if score > split.score * (1 + TIE):
                split.score, split.g, split.h, split.bin = score, bins[at, 0], bins[at, 1], 1
                split.listed[0] = at
        return
    # As in LightGBM, a level's number of rows is estimated from its share of the hessian.
    eligible, rows_per_unit = 0, rows_in(h, units) / h
    # Bin 0 pools the rarest levels, and always goes right, with levels never seen.
    min_hessian = math.ceil(min((limit.min_level_rows - 0.5) / rows_per_unit, 2.0**62))
    for at in range(1, len(bins)):
        splitter.levels[np.uint64(eligible)] = at
        eligible += bins[at, 1] >= min_hessian
    for i in range(eligible):
        level_g, level_h = load_pair(bins, splitter.levels[i])
        splitter.scores[i] = level_g * units.g / (hessian_in(level_h, units) + splitter.smoothing)
    order = splitter.order[: min(MAX_CAT_THRESHOLD, (eligible + 1) // 2)]
    for sign in -1.0, 1.0:
        _top_k(splitter.scores[:eligible], sign, splitter.keys, order)
        gl = hl = since_last_try = 0
        for count in range(1, len(order) + 1):
            at = splitter.levels[order[count - 1]]
            gl, hl = gl + bins[at, 0], hl + bins[at, 1]
            since_last_try += round(bins[at, 1] * rows_per_unit)
            if min(since_last_try, round((h - hl) * rows_per_unit)) < splitter.min_group_rows:
                continue
            since_last_try = 0
            score = _score(gl, hl, g, h, units, limit, limit.reg_lambda + CAT_L2)
            if score > split.score * (1 + TIE):
                split.score, split.g, split.h, split.bin = score, gl, hl, count
                for i in range(count):
                    split.listed[i] = splitter.levels[order[i]]


@helper
def _top_k(values: Floats, sign: float, keys: Floats, order: Ints) -> None:
    """Fill `order` with the places of the highest signed values, best first, by insertion.

    A value that does not make it falls into a spare slot past the end.
    """
    full = np.uint64(len(order))
    for place in range(len(values)):
        key, at = sign * values[place], min(np.uint64(place), full)
        while at and keys[at - ONE] < key:
            keys[at], order[at] = keys[at - ONE], order[at - ONE]
            at -= ONE
        keys[at], order[at] = key, place
