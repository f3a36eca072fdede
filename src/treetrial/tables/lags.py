"""Looking back along each series, by the calendar rather than by the row."""

import numpy as np

from treetrial.arrays import Floats, Ints


class Past:
    """The values of a panel as each row saw them: its own series, `horizon` periods before."""

    def __init__(self, series: Ints, period: Ints, values: Floats, horizon: int = 1) -> None:
        # On one number line, with the series laid end to end, a lookup is a binary search.
        self._start = series * (period.max() + 1)
        self._now = self._start + period
        self._unseen = self._now - horizon + 1  # the first period that is not yet known
        seen = ~np.isnan(values)
        order = np.argsort(self._now[seen])
        # A missing value at the end is what every failed lookup finds.
        self._when = np.append(self._now[seen][order], np.iinfo(np.int64).max)
        self._values = np.append(values[seen][order], np.nan)

    def _first_from(self, moment: Ints) -> Ints:
        return np.searchsorted(self._when, np.maximum(moment, self._start))

    def lag(self, periods: int) -> Floats:
        at = self._first_from(self._now - periods)
        return np.where(self._when[at] == self._now - periods, self._values[at], np.nan)

    def last(self) -> Floats:
        """The latest known value, however long ago."""
        at = self._first_from(self._unseen) - 1
        return np.where(at >= self._first_from(self._start), self._values[at], np.nan)

    def trailing_mean(self, periods: int) -> Floats:
        """The mean of the values in the last known periods; missing while the series is younger."""
        begin, end = self._first_from(self._unseen - periods), self._first_from(self._unseen)
        old_enough = self._when[self._first_from(self._start)] <= self._unseen - periods
        usable = np.flatnonzero(old_enough & (end > begin))
        usable = usable[np.argsort(begin[usable])]
        # Each window is summed afresh: a running total would carry rounding from earlier rows.
        bounds = np.column_stack([begin[usable], end[usable]]).ravel()
        means = np.full(len(begin), np.nan)
        means[usable] = np.add.reduceat(self._values, bounds)[::2] / (end - begin)[usable]
        return means
