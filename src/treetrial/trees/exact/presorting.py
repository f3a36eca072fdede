"""Each column sorted once, for every tree of a fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import helper, kernel
from treetrial.trees.exact.criteria import rank_of, row_of
from treetrial.trees.runtime.chunking import column_chunks, column_major
from treetrial.trees.runtime.thread_pool import ThreadPool
from treetrial.trees.runtime.vectors import copy, fill

MISSING_RANK = 0xFFFFFFFF
FEW_ROWS = 96
DIGIT_BITS = 9


@dataclass(frozen=True)
class Presorted:
    X: Floats
    entries: Ints  # for each column, (rank, row) in order of value, with missing values last
    n_levels: Ints  # of each category; 0 for a number

    @cached_property
    def ranks(self) -> Ints:
        """For each column, each row's rank."""
        ranks = np.empty(self.entries.shape, np.uint32)
        for column, entries in zip(ranks, self.entries, strict=True):
            column[row_of(entries).view(np.int64)] = rank_of(entries)
        return ranks


def presort(X: Floats, n_levels: Ints, pool: ThreadPool) -> Presorted:
    entries = np.empty(X.shape[::-1], np.uint64)

    def sort(some: slice) -> None:
        for feature, column in enumerate(column_major(np.array(X[:, some])), some.start):
            # NumPy's vectorised sort is not used for a column that holds NaN.
            np.fmin(column, np.inf, out=column)
            _rank(column, column.argsort(), entries[feature])

    pool.map(sort, column_chunks(X, pool.size))
    return Presorted(np.require(X, float, ["C", "W"]), entries, n_levels)


@kernel
def _rank(column: Floats, order: Ints, entries: Ints) -> None:
    rank = 0
    for i in range(len(order)):
        value = column[order[i]]
        rank += i > 0 and value != column[order[i - 1]]
        entries[i] = (MISSING_RANK if value == np.inf else rank) << 32 | order[i]


@helper
def sort_rows(rows: Ints, ranks: Ints, entries: Ints, spare: Ints, counts: Ints) -> None:
    """Write the entries of these rows in order of rank, with a radix sort unless there are few."""
    used = np.uint64(0)
    for i in range(len(rows)):
        row = row_of(rows[i])
        entries[i] = np.uint64(ranks[row]) << np.uint64(32) | row
        used |= entries[i]
    if len(rows) <= FEW_ROWS:
        for i in range(len(rows)):
            # An entry's place is the number of smaller ones, which is counted without a branch.
            entry, place = entries[i], np.uint64(0)
            for j in range(len(rows)):
                place += np.uint64(entries[j] < entry)
            spare[place] = entry
        copy(spare[: len(rows)], entries)
        return
    source, target, moved = entries[: len(rows)], spare[: len(rows)], False
    for shift in range(32, 64, DIGIT_BITS):
        if used >> np.uint64(shift):
            _distribute(source, np.uint64(shift), counts, target)
            source, target, moved = target, source, not moved
    if moved:
        copy(source, entries)


@helper
def _distribute(source: Ints, shift: Any, counts: Ints, target: Ints) -> None:
    mask, total = np.uint64((1 << DIGIT_BITS) - 1), 0
    fill(counts, 0)
    for entry in source:
        counts[entry >> shift & mask] += 1
    for digit in range(len(counts)):
        counts[digit], total = total, total + counts[digit]
    for entry in source:
        target[counts[entry >> shift & mask]] = entry
        counts[entry >> shift & mask] += 1


@kernel
def merge_into_quantiles(entries: Ints, grad_hess: Floats, buckets: int, merged: Ints) -> None:
    """Give one rank to all the values in each of `buckets` slices of equal hessian.

    Splits fall only between ranks, so the slices' edges become the only candidates.
    """
    known, whole = 0, 0.0
    while known < len(entries) and rank_of(entries[known]) != MISSING_RANK:
        whole += grad_hess[row_of(entries[known]), 1]
        known += 1
    bucket, before = 0, 0.0
    for i in range(len(entries)):
        if 0 < i < known and rank_of(entries[i]) != rank_of(entries[i - 1]) and whole > 0:
            bucket = min(int(before / whole * buckets * (1 + 1e-12)), buckets - 1)
        before += grad_hess[row_of(entries[i]), 1]
        merged[i] = np.uint64(bucket if i < known else MISSING_RANK) << np.uint64(32)
        merged[i] |= row_of(entries[i])
