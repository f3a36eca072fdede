"""Replacing each value by the number of its bin."""

from dataclasses import dataclass

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.trees.compiling import kernel
from treetrial.trees.ensemble import as_doubles, chunks
from treetrial.trees.team import Team

SAMPLE_ROWS = 100_000
MISSING = 255  # the bin of a missing number, until its feature is laid out
MOST_LEVELS = 65_000


@dataclass(frozen=True)
class Bins:
    """One feature's bins. A number's are ranges. A category's are levels, after one for the rare."""

    codes: Ints  # each row's bin
    size: int  # counting the bin for missing values, which is the last
    has_missing: bool
    meanings: Floats  # each bin's upper edge, or its level
    categorical: bool


def bin_features(
    X: Floats, n_levels: Ints, max_bins: int, min_level_rows: int, team: Team
) -> list[Bins]:
    # The edges depend on the data alone, and never on the learner's seed.
    rows = (
        np.random.default_rng(0).integers(len(X), size=SAMPLE_ROWS)
        if len(X) > SAMPLE_ROWS
        else None
    )
    if rows is not None:
        rows.sort()
    edges = np.full((X.shape[1], 256), np.inf)

    def find_edges(first: int) -> None:
        # Eight columns share a cache line, so they are fetched together.
        block = X[:, first : first + 8] if rows is None else X[rows, first : first + 8]
        sample = np.array(block.T, float, order="C")
        sample.sort()
        for column, values in enumerate(sample, first):
            if not n_levels[column]:
                _cut_points(values, max_bins, edges[column])

    team.map(find_edges, range(0, X.shape[1], 8))
    codes = np.empty(X.shape[::-1], np.uint8)
    team.map(
        lambda rows: _bin(as_doubles(X[rows]), edges, codes, rows.start),
        chunks(X),
    )
    return [
        _bin_levels(X[:, feature], levels, min_level_rows)
        if levels
        else _ranges(codes[feature], edges[feature])
        for feature, levels in enumerate(n_levels)
    ]


def _ranges(codes: Ints, edges: Floats) -> Bins:
    ranges = int(edges.searchsorted(np.inf)) + 1
    if has_missing := bool(codes.max() == MISSING):
        np.minimum(codes, ranges, out=codes)
    return Bins(codes, ranges + has_missing, has_missing, edges[: ranges + has_missing], False)


def _bin_levels(column: Floats, n_levels: int, min_rows: int) -> Bins:
    levels = np.fmin(column, n_levels).astype(np.int64)
    counts = np.bincount(levels, minlength=n_levels + 1)
    common = np.sort(np.argsort(-counts[:-1], kind="stable")[:MOST_LEVELS])
    common = common[counts[common] >= (1 if n_levels < 255 else min_rows)]
    has_missing = bool(counts[-1])
    size = 1 + len(common) + has_missing
    bin_of_level = np.zeros(n_levels + 1, np.uint8 if size <= 256 else np.uint16)
    bin_of_level[common], bin_of_level[-1] = np.arange(1, len(common) + 1), size - 1
    meanings = np.concatenate([[np.nan], common, [np.nan] * has_missing])
    return Bins(bin_of_level[levels], size, has_missing, meanings, True)


@kernel
def _cut_points(values: Floats, max_bins: int, edges: Floats) -> None:
    """Edges halfway between sorted values, with about as many rows in each bin.

    A value too common for one bin's share gets a bin to itself, and the others share the rest.
    """
    known, distinct = len(values), 1
    while known and values[known - 1] != values[known - 1]:
        known -= 1
    values = values[:known]
    following, common = values[1:], known // max_bins + 1
    for i in range(known - 1):
        distinct += values[i] != following[i]
    rows_left, bins_left, run = known, max_bins, 0
    for i in range(known):
        run += 1
        if i == known - 1 or values[i] != following[i]:
            if run >= common and bins_left > 1:
                rows_left, bins_left = rows_left - run, bins_left - 1
            run = 0
    made = start = 0
    for i in range(known - 1):
        run += 1
        if values[i] == following[i]:
            continue
        next_is_common = i + common < known and values[i + common] == following[i]
        full = (i + 1 - start) * bins_left >= rows_left
        if made < max_bins - 1 and (
            distinct <= max_bins or run >= common or next_is_common or full
        ):
            middle = values[i] / 2 + following[i] / 2
            edges[made] = middle if values[i] <= middle < following[i] else values[i]
            if run < common:
                rows_left, bins_left = rows_left - (i + 1 - start), max(1, bins_left - 1)
            made, start = made + 1, i + 1
        run = 0


@kernel
def _bin(X: Floats, edges: Floats, codes: Ints, first_row: int) -> None:
    """A binary search with no branch, so that the searches of many rows overlap."""
    for start in range(0, len(X), 128):
        block = X[start : start + 128]
        for feature in range(X.shape[1]):
            cuts, out = edges[feature], codes[feature, first_row + start :]
            for row in range(len(block)):
                x, at = block[row, feature], np.uint64(0)
                for power in range(7, -1, -1):
                    step = np.uint64(1 << power)
                    at += np.uint64(x > cuts[at + step - np.uint64(1)]) * step
                out[row] = at if x == x else MISSING
