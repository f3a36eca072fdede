"""Looking back along a log of events.

One pass in order of time keeps running totals for each entity, so the log is never sorted by entity.
"""

from typing import NamedTuple

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import kernel


class Totals(NamedTuple):
    counts: Floats  # of the known values
    sums: Floats


class Timeline:
    """Every array that it takes or gives is in order of time. No event sees one at or after its own.

    Keys count from 0, and name each event's entity. With a key of -1, or no time, it gets blanks.
    """

    def __init__(self, times: Floats) -> None:
        in_order = (times[1:] >= times[:-1]).all()
        self.order = slice(None) if in_order else np.argsort(times, kind="stable")
        self.times = _writable(times[self.order])

    def positions(self, rows: Ints) -> Ints:
        """Where these rows of the log lie on the timeline."""
        if isinstance(self.order, slice):
            return rows
        positions = np.empty_like(self.order)
        positions[self.order] = np.arange(len(positions))
        return positions[rows]

    def totals(self, keys: Ints, values: Floats, span: float = np.inf, delay: float = 0) -> Totals:
        """Of the entity's events in the `span` that ends `delay` before each one."""
        found, running = np.empty((2, len(keys))), np.zeros((keys.max(initial=0) + 1, 3))
        _totals(keys, self.times, _writable(values), float(span), float(delay), running, found)
        return Totals(*found)

    def gaps(self, keys: Ints) -> Floats:
        """The time since the entity's last event, which is infinite if it has had none, and its first."""
        found, seen = np.empty((2, len(keys))), np.full((keys.max(initial=0) + 1, 3), -np.inf)
        _gaps(keys, self.times, seen, found)
        return found


def _writable(values: Floats) -> Floats:
    """Numba would compile a kernel again for an array of another kind."""
    return np.require(values, float, ["C", "W"])


@kernel
def _totals(
    keys: Ints,
    times: Floats,
    values: Floats,
    span: float,
    delay: float,
    running: Floats,
    found: Floats,
) -> None:
    # What has left the window has a sum of its own, so that rounding does not pile up in an empty one.
    start = end = 0
    for at in range(len(keys)):
        key, now = keys[at], times[at]
        while times[end] < now and times[end] <= now - delay:
            if keys[end] >= 0 and np.isfinite(values[end]):
                running[keys[end], 0] += 1
                running[keys[end], 1] += values[end]
            end += 1
        while start < end and times[start] < now - (delay + span):
            if keys[start] >= 0 and np.isfinite(values[start]):
                running[keys[start], 0] -= 1
                running[keys[start], 2] += values[start]
            start += 1
        if key < 0 or np.isnan(now):
            found[0, at] = found[1, at] = np.nan
        else:
            found[0, at], found[1, at] = running[key, 0], running[key, 1] - running[key, 2]


@kernel
def _gaps(keys: Ints, times: Floats, seen: Floats, found: Floats) -> None:
    for at in range(len(keys)):
        key, now = keys[at], times[at]
        if key < 0 or np.isnan(now):
            found[0, at] = found[1, at] = np.nan
            continue
        first, earlier, latest = seen[key, 0], seen[key, 1], seen[key, 2]
        first, earlier = first if np.isfinite(first) else now, latest if latest < now else earlier
        seen[key, 0], seen[key, 1], seen[key, 2] = first, earlier, now
        found[0, at], found[1, at] = now - earlier, now - first
