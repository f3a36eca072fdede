"""Replacing each value by the number of its bin."""

from dataclasses import dataclass

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.trees.chunking import by_column, chunks, column_chunks
from treetrial.trees.compiling import kernel
from treetrial.trees.machine import count_below
from treetrial.trees.team import Team
from treetrial.trees.tree import between

SAMPLE_ROWS = 50_000
MISSING = 255  # the bin of a missing number, until its feature is laid out
RARE = 3  # Of very many levels, those with fewer rows share one bin.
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
) -> tuple[Ints, list[Bins]]:
    """A byte for each feature and row, and each feature's bins, whose codes are its row of those."""
    edges, codes = _find_edges(X, n_levels, int(max_bins), team), np.empty(X.shape[::-1], np.uint8)
    coarse = edges[:, 15::16].copy()
    team.map(lambda rows: _bin(by_column(X[rows]), coarse, edges, codes, rows.start), chunks(X))
    return codes, [
        _bin_levels(X[:, feature], levels, min_level_rows, codes[feature])
        if levels
        else _ranges(codes[feature], edges[feature])
        for feature, levels in enumerate(n_levels)
    ]


def _find_edges(X: Floats, n_levels: Ints, max_bins: int, team: Team) -> Floats:
    rows: slice | Ints = slice(None)
    if len(X) > SAMPLE_ROWS:
        # The edges depend on the data alone, and never on the learner's seed.
        rows = np.sort(np.random.default_rng(0).choice(len(X), SAMPLE_ROWS, replace=False))
    edges = np.full((X.shape[1], 256), np.inf)

    def find(some: slice) -> None:
        sample = by_column(np.array(X[rows, some]))
        sample.sort()
        ends = np.empty(sample.shape[1] + 2, np.int64)
        for column, values in enumerate(sample, some.start):
            if not n_levels[column]:
                _cut_points(values, max_bins, ends, edges[column])

    team.map(find, column_chunks(X, team.size))
    return edges


def _ranges(codes: Ints, edges: Floats) -> Bins:
    ranges = int(edges.searchsorted(np.inf)) + 1
    if has_missing := bool(codes.max() == MISSING):
        np.minimum(codes, ranges, out=codes)
    return Bins(codes, ranges + has_missing, has_missing, edges[: ranges + has_missing], False)


def _bin_levels(column: Floats, n_levels: int, min_rows: int, room: Ints) -> Bins:
    levels = np.fmin(column, n_levels).astype(np.int64)
    counts = np.bincount(levels, minlength=n_levels + 1)
    common = np.sort(np.argsort(-counts[:-1], kind="stable")[:MOST_LEVELS])
    common = common[counts[common] >= (1 if n_levels < 255 else min(min_rows, RARE))]
    has_missing = bool(counts[-1])
    size = 1 + len(common) + has_missing
    bin_of_level = np.zeros(n_levels + 1, np.uint8 if size <= 256 else np.uint16)
    bin_of_level[common], bin_of_level[-1] = np.arange(1, len(common) + 1), size - 1
    meanings = np.concatenate([[np.nan], common, [np.nan] * has_missing])
    codes = bin_of_level.take(levels, out=room if size <= 256 else None)
    return Bins(codes, size, has_missing, meanings, True)


@kernel
def _cut_points(values: Floats, max_bins: int, ends: Ints, edges: Floats) -> None:
    """Edges halfway between sorted values, with about as many rows in each bin.

    A value too common for one bin's share gets a bin to itself, and the others share the rest.
    """
    known = len(values)
    while known and values[known - 1] != values[known - 1]:
        known -= 1
    # The rows of the k-th distinct value run from ends[k] to ends[k + 1].
    ends[0], found, following = 0, np.uint64(1), values[1:known]
    for i in range(known - 1):
        ends[found] = i + 1
        found += np.uint64(values[i] != following[i])
    ends[found], distinct = known, np.int64(found)
    rows_left, bins_left, common = known, max_bins, known // max_bins + 1
    for k in range(distinct):
        if ends[k + 1] - ends[k] >= common and bins_left > 1:
            rows_left, bins_left = rows_left - (ends[k + 1] - ends[k]), bins_left - 1
    made = start = 0
    for k in range(1, distinct):
        end, is_common = ends[k], ends[k] - ends[k - 1] >= common
        full = (end - start) * bins_left >= rows_left or ends[k + 1] - end >= common
        if (full or is_common or distinct <= max_bins) and made < max_bins - 1:
            edges[made] = between(values[end - 1], values[end])
            if not is_common:
                rows_left, bins_left = rows_left - (end - start), max(1, bins_left - 1)
            made, start = made + 1, end


@kernel
def _bin(columns: Floats, coarse: Floats, edges: Floats, codes: Ints, first_row: int) -> None:
    """A search in two steps of sixteen: first among every sixteenth edge, then among the edges."""
    for feature in range(len(columns)):
        x, out, own = columns[feature], codes[feature, first_row:], edges[feature]
        if own[1] == np.inf:
            edge = own[0]
            for i in range(len(x)):
                out[i] = x[i] > edge if x[i] == x[i] else MISSING
            continue
        for i in range(len(x)):
            at = 16 * count_below(coarse, 16 * feature, x[i])
            out[i] = at + count_below(own, at, x[i]) if x[i] == x[i] else MISSING
