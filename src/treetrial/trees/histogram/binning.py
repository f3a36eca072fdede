"""Replacing each value by the number of its bin."""

from dataclasses import dataclass

import numpy as np

from treetrial.arrays import Flags, Floats, Ints
from treetrial.compiling import kernel
from treetrial.trees.core.tree import midpoint
from treetrial.trees.runtime.chunking import chunks, column_chunks, column_major
from treetrial.trees.runtime.intrinsics import count_below
from treetrial.trees.runtime.thread_pool import ThreadPool

SAMPLE_ROWS = 50_000
MISSING = 255  # the bin of a missing number, until its feature is laid out
MIN_LEVEL_ROWS = 3  # In a category with very many levels, those with fewer rows share a bin.
MAX_LEVELS = 65_000


@dataclass(frozen=True)
class Bins:
    """A number's bins are ranges. A category has bin 0 for rare levels, and a bin for each other."""

    codes: Ints  # each row's bin
    size: int  # counting the bin for missing values, which is the last
    has_missing: bool
    bin_edges: Floats  # each bin's upper edge, or its level
    categorical: bool


def bin_features(
    X: Floats, n_levels: Ints, max_bins: int, min_level_rows: int, pool: ThreadPool
) -> tuple[Ints, list[Bins]]:
    """The binned matrix, feature by row, and each feature's bins, whose `codes` are a view of it."""
    codes, incomplete = np.empty(X.shape[::-1], np.uint8), np.zeros(X.shape[1], bool)
    max_bins = int(max_bins)
    edges, seen = _find_edges(X, n_levels, max_bins, pool)
    coarse = edges[:, 15::16].copy()
    checked = np.flatnonzero(seen[:, 0] != np.inf)

    def fill(rows: slice) -> None:
        columns = column_major(X[rows])
        _bin(columns, coarse, edges, codes, rows.start)
        _find_unseen(columns, checked, seen, codes, rows.start, incomplete)

    def rebin(feature: int) -> None:
        one = slice(feature, feature + 1)
        column, edges[one] = column_major(X[:, one]), np.inf
        _find_thresholds(np.sort(column[0]), max_bins, np.empty(len(X) + 2, int), edges[feature])
        _bin(column, edges[one, 15::16].copy(), edges[one], codes[one], 0)

    pool.map(fill, chunks(X))
    # A value that the sample missed, such as a rare flag, gets one of the unused bins.
    pool.map(rebin, np.flatnonzero(incomplete).tolist())
    return codes, [
        _bin_levels(X[:, feature], levels, min_level_rows, codes[feature])
        if levels
        else _bin_numbers(codes[feature], edges[feature])
        for feature, levels in enumerate(n_levels)
    ]


def _find_edges(
    X: Floats, n_levels: Ints, max_bins: int, pool: ThreadPool
) -> tuple[Floats, Floats]:
    """The bin edges, and for a feature whose sample has a bin for every value, those values."""
    rows: slice | Ints = slice(None)
    if len(X) > SAMPLE_ROWS:
        # The edges depend on the data alone, and never on the learner's seed.
        rows = np.sort(np.random.default_rng(0).choice(len(X), SAMPLE_ROWS, replace=False))
    edges, seen = np.full((2, X.shape[1], 256), np.inf)

    def find(some: slice) -> None:
        sample = column_major(np.array(X[rows, some]))
        sample.sort()
        ends = np.empty(sample.shape[1] + 2, np.int64)
        for column, values in enumerate(sample, some.start):
            if not n_levels[column]:
                distinct = _find_thresholds(values, max_bins, ends, edges[column])
                if distinct < max_bins and len(values) < len(X):
                    seen[column, :distinct] = values[ends[:distinct]]

    pool.map(find, column_chunks(X, pool.size))
    return edges, seen


def _bin_numbers(codes: Ints, edges: Floats) -> Bins:
    ranges = int(edges.searchsorted(np.inf)) + 1
    if has_missing := bool(codes.max() == MISSING):
        np.minimum(codes, ranges, out=codes)
    return Bins(codes, ranges + has_missing, has_missing, edges[: ranges + has_missing], False)


def _bin_levels(column: Floats, n_levels: int, min_rows: int, out: Ints) -> Bins:
    levels = np.fmin(column, n_levels).astype(np.int64)
    counts = np.bincount(levels, minlength=n_levels + 1)
    common = np.sort(np.argsort(-counts[:-1], kind="stable")[:MAX_LEVELS])
    common = common[counts[common] >= (1 if n_levels < 255 else min(min_rows, MIN_LEVEL_ROWS))]
    has_missing = bool(counts[-1])
    size = 1 + len(common) + has_missing
    bin_of_level = np.zeros(n_levels + 1, np.uint8 if size <= 256 else np.uint16)
    bin_of_level[common], bin_of_level[-1] = np.arange(1, len(common) + 1), size - 1
    bin_edges = np.concatenate([[np.nan], common, [np.nan] * has_missing])
    codes = bin_of_level.take(levels, out=out if size <= 256 else None)
    return Bins(codes, size, has_missing, bin_edges, True)


@kernel
def _find_thresholds(values: Floats, max_bins: int, ends: Ints, edges: Floats) -> int:
    """Edges halfway between sorted values, with about as many rows in each bin.

    A value too common for one bin's share gets a bin to itself, and the others share the rest.
    Returns the number of distinct values.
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
            edges[made] = midpoint(values[end - 1], values[end])
            if not is_common:
                rows_left, bins_left = rows_left - (end - start), max(1, bins_left - 1)
            made, start = made + 1, end
    return distinct  # type: ignore[return-value]


@kernel
def _bin(columns: Floats, coarse: Floats, edges: Floats, codes: Ints, first_row: int) -> None:
    """A search in two steps of sixteen: first among every sixteenth edge, then among the edges."""
    for feature in range(len(columns)):
        x, out, fine = columns[feature], codes[feature, first_row:], edges[feature]
        if fine[1] == np.inf:
            edge = fine[0]
            for i in range(len(x)):
                out[i] = x[i] > edge if x[i] == x[i] else MISSING
            continue
        for i in range(len(x)):
            at = 16 * count_below(coarse, 16 * feature, x[i])
            out[i] = at + count_below(fine, at, x[i]) if x[i] == x[i] else MISSING


@kernel
def _find_unseen(
    columns: Floats, features: Ints, seen: Floats, codes: Ints, first_row: int, found: Flags
) -> None:
    """Mark each of these features that holds a value other than the one seen in its bin."""
    for feature in features:
        x, bins, known, unseen = columns[feature], codes[feature, first_row:], seen[feature], False
        for i in range(len(x)):
            unseen |= (x[i] == x[i]) & (x[i] != known[bins[i]])
        if unseen:
            found[feature] = True
