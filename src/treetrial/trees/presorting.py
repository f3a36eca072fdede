"""Each column sorted once, for every tree of a fit."""

from dataclasses import dataclass

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.trees.compiling import kernel
from treetrial.trees.criteria import rank_of, row_of
from treetrial.trees.ensemble import as_doubles
from treetrial.trees.team import Team

MISSING_RANK = 0xFFFFFFFF


@dataclass(frozen=True)
class Presorted:
    X: Floats
    entries: Ints  # for each column, (rank, row) in order of value, with missing values last
    n_levels: Ints  # of each category; 0 for a number


def presort(X: Floats, n_levels: Ints, team: Team) -> Presorted:
    entries = np.empty(X.shape[::-1], np.uint64)

    def sort(feature: int) -> None:
        column = np.array(X[:, feature], float)
        # NumPy's vectorised sort is not used for a column that holds NaN.
        np.fmin(column, np.inf, out=column)
        _rank(column, column.argsort(), entries[feature])

    team.map(sort, range(X.shape[1]))
    return Presorted(as_doubles(X), entries, n_levels)


@kernel
def _rank(column: Floats, order: Ints, entries: Ints) -> None:
    rank = 0
    for i in range(len(order)):
        value = column[order[i]]
        rank += i > 0 and value != column[order[i - 1]]
        entries[i] = (MISSING_RANK if value == np.inf else rank) << 32 | order[i]


@kernel
def merge_into_quantiles(entries: Ints, pairs: Floats, buckets: int, merged: Ints) -> None:
    """Give one rank to all the values in each of `buckets` slices of equal hessian.

    Cuts fall only between ranks, so the slices' edges become the only candidates.
    """
    known, whole = 0, 0.0
    while known < len(entries) and rank_of(entries[known]) != MISSING_RANK:
        whole += pairs[row_of(entries[known]), 1]
        known += 1
    bucket, before = 0, 0.0
    for i in range(len(entries)):
        if 0 < i < known and rank_of(entries[i]) != rank_of(entries[i - 1]) and whole > 0:
            bucket = min(int(before / whole * buckets * (1 + 1e-12)), buckets - 1)
        before += pairs[row_of(entries[i]), 1]
        merged[i] = np.uint64(bucket if i < known else MISSING_RANK) << np.uint64(32)
        merged[i] |= row_of(entries[i])
