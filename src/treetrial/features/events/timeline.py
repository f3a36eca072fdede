"""Looking back along each entity's events."""

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import kernel


class Timeline:
    """Events in order of entity, then of time. Every array that it takes or gives is in that order.

    A window is a pair of positions, and never holds an event at or after the row's own time.
    """

    def __init__(self, keys: Ints, times: Floats) -> None:
        """Keys count from 0. A key of -1, or no time, puts an event on no entity's timeline."""
        times = np.require(times, float, ["C", "W"])
        keys = np.where(np.isnan(times), -1, keys).astype(np.int64)
        # A log is mostly in order of time, which leaves a counting sort by entity to do.
        by_time = np.argsort(times, kind="stable")
        sizes = np.bincount(keys + 1)
        self.order, self.times = np.empty(len(keys), np.int64), np.empty(len(keys))
        _place(keys, times, by_time, sizes.cumsum() - sizes, self.order, self.times)
        self.keys = np.repeat(np.arange(-1, len(sizes) - 1), sizes)
        self.first = self.since(np.inf)
        self.now = self.since(0)

    def since(self, span: float, inclusive: bool = True) -> Ints:
        """For each event, the position of its entity's first one within `span` before it."""
        found = np.empty(len(self.keys), np.int64)
        _since(self.keys, self.times, float(span), inclusive, found)
        return found

    def before(self, delay: float) -> Ints:
        """The end of the events that are at least `delay` older."""
        return np.minimum(self.since(delay, inclusive=False), self.now)

    def totals(self, values: Floats) -> Floats:
        """For each event, the count and the sum of its entity's known values before that position."""
        totals = np.empty((2, len(values)))
        _totals(self.keys, np.require(values, float, ["C", "W"]), totals)
        return totals

    def restored(self, values: Floats) -> Floats:
        """In the events' own order."""
        restored = np.empty(len(values))
        _restore(self.keys, self.order, np.require(values, float, ["C", "W"]), restored)
        return restored


@kernel
def _place(
    keys: Ints, times: Floats, by_time: Ints, free: Ints, order: Ints, placed: Floats
) -> None:
    for row in by_time:
        at = free[keys[row] + 1]
        order[at], placed[at], free[keys[row] + 1] = row, times[row], at + 1


@kernel
def _restore(keys: Ints, order: Ints, values: Floats, restored: Floats) -> None:
    for at in range(len(order)):
        restored[order[at]] = values[at] if keys[at] >= 0 else np.nan


@kernel
def _since(keys: Ints, times: Floats, span: float, inclusive: bool, found: Ints) -> None:
    start = 0
    for at in range(len(keys)):
        if keys[start] != keys[at]:
            start = at
        edge = times[at] - span
        while start < at and (times[start] < edge or (times[start] == edge and not inclusive)):
            start += 1
        found[at] = start


@kernel
def _totals(keys: Ints, values: Floats, totals: Floats) -> None:
    # Each entity starts from zero, so that no other's values reach its sums, even as rounding.
    count = total = 0.0
    for at in range(len(keys)):
        if at and keys[at] != keys[at - 1]:
            count = total = 0.0
        totals[0, at], totals[1, at] = count, total
        if np.isfinite(values[at]):
            count, total = count + 1, total + values[at]
