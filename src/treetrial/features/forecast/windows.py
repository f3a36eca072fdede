"""Looking back along each series, by the calendar rather than by the row."""

from copy import copy

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import kernel

EVER = 2**40


class Windows:
    """A grid of values, series by period, as it stood at each of some rows' origins.

    Every figure is worked out along its own series and from earlier periods alone.
    """

    def __init__(self, grid: Floats, series: Ints, period: Ints, origin: Ints) -> None:
        """The grid's first period must be empty: it stands for all the time before."""
        self.grid, self._figures = np.require(grid, float, ["C", "W"]), np.empty(grid.shape)
        self._series, self._period, self._origin = (
            np.require(each, np.int64, ["C", "W"]) for each in (series, period, origin)
        )

    def of(self, grid: Floats) -> Windows:
        """Other values, as seen from the same rows."""
        other = copy(self)
        other.grid = np.require(grid, float, ["C", "W"])
        return other

    def earlier(self, periods: Ints | int) -> Windows:
        """The same values, as seen so many periods before each origin."""
        other = copy(self)
        other._period, other._origin = self._period - periods, self._origin - periods
        return other

    @property
    def seen(self) -> Floats:
        return ~np.isnan(self.grid)

    def _for_rows(self, grid: Floats, cycle: int = 1) -> Floats:
        found = np.empty(len(self._series))
        _look_up(grid, self._series, self._period, self._origin, cycle, found)
        return found

    def _window(self, span: int, whole: bool, spread: bool = False, cycle: int = 1) -> Floats:
        running = np.empty((3, self.grid.shape[1]))
        _windows(self.grid, span, cycle, whole, spread, running, self._figures)
        return self._for_rows(self._figures, cycle)

    def lag(self, cycle: int) -> Floats:
        """The latest value that lies a whole number of cycles before the row."""
        return self._for_rows(self.grid, cycle)

    def latest(self, cycle: int) -> Floats:
        """Like `lag`, but where that value is missing it goes back further cycles."""
        _smooth(self.grid, 0.0, cycle, self._figures)
        return self._for_rows(self._figures, cycle)

    def mean(self, span: int, whole: bool = False) -> Floats:
        """Over the last periods. If `whole`, it is missing while the series is younger than those."""
        return self._window(span, whole)

    def spread(self, span: int, whole: bool = False) -> Floats:
        """The sample standard deviation."""
        return self._window(span, whole, spread=True)

    def cycle_mean(self, cycle: int, count: int) -> Floats:
        """The mean of the last few values at the row's own point in the cycle."""
        return self._window(cycle * count, False, cycle=cycle)

    def share_of_zeros(self, span: int) -> Floats:
        return self.of(np.where(self.seen, self.grid == 0, np.nan)).mean(span)

    def smoothed(self, alpha: float) -> Floats:
        """The exponentially weighted mean of the values that there are."""
        _smooth(self.grid, 1.0 - alpha, 1, self._figures)
        return self._for_rows(self._figures)

    def last(self) -> Floats:
        """The latest value, however long ago."""
        return self.smoothed(1)

    def since(self) -> Floats:
        """How long before the origin that was."""
        periods = np.where(self.seen, np.arange(self.grid.shape[1]), np.nan)
        return self._origin - self.of(periods).last()

    def count(self) -> Floats:
        """How many values there have been."""
        return self._for_rows(self.seen.cumsum(axis=1, dtype=float))

    def age(self) -> Ints:
        """The periods from the series' first value to the origin, both counted."""
        seen = self.seen
        first = np.where(seen.any(axis=1), seen.argmax(axis=1), EVER)
        return np.maximum(self._origin + 1 - first[self._series], 0)


@kernel
def _look_up(
    grid: Floats, series: Ints, period: Ints, origin: Ints, cycle: int, found: Floats
) -> None:
    for row in range(len(found)):
        lead, back = period[row] - origin[row], cycle
        if lead > cycle:
            back = (lead + cycle - 1) // cycle * cycle
        found[row] = grid[series[row], min(max(period[row] - back, 0), grid.shape[1] - 1)]


@kernel
def _windows(
    grid: Floats, span: int, cycle: int, whole: bool, spread: bool, running: Floats, figures: Floats
) -> None:
    """A window's sums are the differences of running totals, which step back a cycle at a time."""
    counts, sums, squares, periods = running[0], running[1], running[2], grid.shape[1]
    for series in range(len(grid)):
        values, out, first = grid[series], figures[series], 0
        while first < periods - 1 and np.isnan(values[first]):
            first += 1
        # About its first value, a series of large values with a small spread keeps its digits.
        centre = values[first] if spread else 0.0
        for phase in range(min(cycle, periods)):
            count = total = square = 0.0
            for step in range((periods - phase + cycle - 1) // cycle):
                at = np.uint64(phase + step * cycle)
                value = values[at] - centre
                count, value = count + (value == value), value if value == value else 0.0
                total, square = total + value, square + value * value
                counts[at], sums[at], squares[at] = count, total, square
        for totals in counts, sums, squares:
            # From the end, so that each is read before it is changed.
            for step in range(periods - span):
                end = periods - 1 - step
                totals[np.uint64(end)] -= totals[np.uint64(end - span)]
        for now in range(periods):
            mean = sums[now] / counts[now] if counts[now] else np.nan
            variance = (
                max(squares[now] - sums[now] * mean, 0.0) / (counts[now] - 1) if spread else 0.0
            )
            figure = (np.sqrt(variance) if counts[now] > 1 else np.nan) if spread else mean
            out[now] = np.nan if whole and now + 1 - first < span else figure


@kernel
def _smooth(grid: Floats, kept: float, cycle: int, figures: Floats) -> None:
    for series in range(len(grid)):
        for phase in range(cycle):
            total = weight = 0.0
            for now in range(phase, grid.shape[1], cycle):
                value = grid[series, now]
                if value == value:
                    total, weight = kept * total + value, kept * weight + 1
                figures[series, now] = total / weight
