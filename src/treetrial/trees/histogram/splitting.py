"""The histogram split search: every cut between the bins of one feature of one node."""

import math
from typing import Any, NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, inlined
from treetrial.trees.core.gain import TIE, children_score
from treetrial.trees.core.growth import Limits
from treetrial.trees.histogram.fixed_point import Units, hessian_in, rows_in
from treetrial.trees.runtime.intrinsics import load_pair
from treetrial.trees.runtime.vectors import aligned, position

# Categories follow LightGBM's defaults, which keep a many-level split from fitting noise.
ONE_AGAINST_REST = 4
MOST_LISTED = 32
CATEGORY_LAMBDA = 10.0

ONE = np.uint64(1)
STRIDE = 32  # what one turn of a vectorised loop may cover
CUT = np.dtype(
    [
        ("score", "f8"),  # of the two children; 0 when there is no cut
        ("g", "i8"),  # on the left
        ("h", "i8"),
        ("bin", "i4"),  # the last that goes left; for a category, how many are listed
        ("missing_left", "i4"),
        ("listed", "u2", MOST_LISTED),
    ],
    align=True,
)


class Scan(NamedTuple):
    """Settings, and one thread's working space."""

    limit: Limits
    smoothing: float
    min_group_rows: int
    g: Ints
    h: Ints
    scores: Floats
    levels: Ints
    keys: Floats
    order: Ints


def new_scan(limit: Limits, smoothing: float, min_group_rows: int, most_bins: int) -> Scan:
    g, h, scores, levels = aligned((4, (most_bins // STRIDE + 2) * STRIDE), np.int64)
    keys, order = np.empty(MOST_LISTED + 1), np.empty(MOST_LISTED + 1, np.int64)
    space = g, h, scores.view(float), levels, keys, order
    return Scan(limit, float(smoothing), int(min_group_rows), *space)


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
    scan: Scan, units: Units, bins: Ints, has_missing: int, g: int, h: int, rival: float, cut: Any
) -> None:
    """Write the best score, and unless `rival` clearly beats it, the cut that has it."""
    ranges = len(bins) - has_missing
    gl, hl, sums = 0, 0, bins.reshape(bins.size)
    filled = np.uint64(0)
    for at in range(ranges):
        gl, hl = gl + sums[2 * at], hl + sums[2 * at + 1]
        scan.g[filled], scan.h[filled] = gl, hl
        filled += np.uint64(sums[2 * at + 1] != 0)
    cut.score, count = 0.0, np.int64(filled)
    if count > 4:
        # A whole number of turns leaves nothing for a slow scalar tail. Padding repeats the last cut.
        for i in range(STRIDE):
            scan.g[np.uint64(count + i)], scan.h[np.uint64(count + i)] = gl, hl
        count = (count + STRIDE - 1) & -STRIDE
    scores, limit = scan.scores[:count], scan.limit
    for missing_left in range(2 if hl != h else 1):
        missing_g, missing_h = missing_left * (g - gl), missing_left * (h - hl)
        top_bits: Any = 0
        for i in range(len(scores)):
            left_g, left_h = scan.g[i] + missing_g, scan.h[i] + missing_h
            score = scores[i] = _score(left_g, left_h, g, h, units, limit, limit.reg_lambda)
            # Scores are not negative, so they sort as their bits do; this maximum vectorises.
            top_bits = max(top_bits, np.float64(score).view(np.int64))
        top = np.int64(top_bits).view(np.float64)
        if top > cut.score * (1 + TIE):
            cut.score = top
            if top >= rival * (1 - 4 * TIE):
                best = position(scores, top * (1 - TIE), True)
                cut.g, cut.h = scan.g[best] + missing_g, scan.h[best] + missing_h
                cut.bin = _last_bin_within(bins[:ranges], scan.h[best])
                larger_left = 2 * rows_in(cut.h, units) >= rows_in(h, units)
                cut.missing_left = missing_left if hl != h else larger_left


@helper
def _last_bin_within(bins: Ints, h: int) -> int:
    """Empty bins after a cut go left with it, as in LightGBM."""
    at = 0
    while at < len(bins) and bins[at, 1] <= h:
        h -= bins[at, 1]
        at += 1
    return at - 1


@helper
def best_levels(scan: Scan, units: Units, bins: Ints, g: int, h: int, cut: Any) -> None:
    """Sort the levels by their smoothed leaf weight, and try listing those at either end."""
    cut.score, limit = 0.0, scan.limit
    if len(bins) <= ONE_AGAINST_REST + 1:
        for at in range(1, len(bins)):
            score = _score(bins[at, 0], bins[at, 1], g, h, units, limit, limit.reg_lambda)
            if score > cut.score * (1 + TIE):
                cut.score, cut.g, cut.h, cut.bin = score, bins[at, 0], bins[at, 1], 1
                cut.listed[0] = at
        return
    # A level's size is its share of the hessian, in rows: that is what its mean is worth.
    eligible, rows_per_unit = 0, rows_in(h, units) / h
    # Bin 0 pools the rarest levels, and always goes right, with levels never seen.
    fewest = math.ceil(min((limit.min_level_rows - 0.5) / rows_per_unit, 2.0**62))
    for at in range(1, len(bins)):
        scan.levels[np.uint64(eligible)] = at
        eligible += bins[at, 1] >= fewest
    for i in range(eligible):
        level_g, level_h = load_pair(bins, scan.levels[i])
        scan.scores[i] = level_g * units.g / (hessian_in(level_h, units) + scan.smoothing)
    order = scan.order[: min(MOST_LISTED, (eligible + 1) // 2)]
    for sign in -1.0, 1.0:
        _select(scan.scores[:eligible], sign, scan.keys, order)
        gl = hl = since_last_try = 0
        for count in range(1, len(order) + 1):
            at = scan.levels[order[count - 1]]
            gl, hl = gl + bins[at, 0], hl + bins[at, 1]
            since_last_try += round(bins[at, 1] * rows_per_unit)
            if min(since_last_try, round((h - hl) * rows_per_unit)) < scan.min_group_rows:
                continue
            since_last_try = 0
            score = _score(gl, hl, g, h, units, limit, limit.reg_lambda + CATEGORY_LAMBDA)
            if score > cut.score * (1 + TIE):
                cut.score, cut.g, cut.h, cut.bin = score, gl, hl, count
                for i in range(count):
                    cut.listed[i] = scan.levels[order[i]]


@helper
def _select(values: Floats, sign: float, keys: Floats, order: Ints) -> None:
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
