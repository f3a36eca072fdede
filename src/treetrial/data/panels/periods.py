"""The regular step of a panel, and each row's place on it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.data.checks import Checks

DAY = pd.Timedelta(days=1)
MONTH = 365.25 * DAY / 12
MOST_DRIFT = 0.4  # of a step, between periods that differ in length


@dataclass(frozen=True)
class Step:
    """What a step implies, counted in periods."""

    seasons: list[int]  # the shortest first
    year: int
    short: int  # the spans of a recent mean,
    long: int  # and of the one that is a series' level
    lags: list[int]
    cycles: list[tuple[int, int]]  # a cycle, and how many of them to average
    calendar: list[str]
    yearly: list[str]  # calendar parts that need more than a year of history

    @property
    def season(self) -> int:
        return max(self.seasons, default=1)

    @property
    def spans(self) -> list[int]:
        """Of the means of a seasonally adjusted series."""
        return sorted({1, 2, 4, self.short, self.long, 2 * self.long, 4 * self.long})

    @property
    def dormant(self) -> int:
        """The least time without a sale that can mean that an item is discontinued."""
        return max(2 * self.short, min(3 * self.long, self.year // 4))

    def with_seasons(self, seasons: list[int]) -> Step:
        added = [each for each in seasons if each not in self.seasons]
        cycles = [*self.cycles, *((each, 3) for each in added)]
        return replace(self, seasons=seasons, lags=sorted({*self.lags, *added}), cycles=cycles)


@dataclass(frozen=True)
class Frequency:
    monthly: bool
    gap: Any  # a span of time, a number of months, or a plain number
    anchor: Any
    # Where periods differ in length, as in a 4-4-5 calendar: the time of each one, by its number.
    uneven: pd.Series | None = None

    @classmethod
    def of(cls, times: pd.Series, checks: Checks) -> Frequency:
        times, dated = times.drop_duplicates().sort_values(), times.dtype.kind == "M"
        if len(times) < 2:
            raise checks.error(
                f"column {times.name!r} holds a single time; a forecast needs a history"
            )
        monthly = dated and (times.dt.day.nunique() == 1 or times.dt.is_month_end.all())
        monthly = bool(monthly and times.dt.normalize().is_unique)
        readings = _readings(times, monthly)
        gaps = readings.diff().dropna()
        gap = gaps.mode().iloc[0]
        if dated and not monthly and DAY < gap < 7 * DAY and (gaps % gap != pd.Timedelta(0)).any():
            gap = DAY
        if dated and not monthly and (uneven := _uneven_periods(times)) is not None:
            return cls(False, (times.max() - times.min()) / uneven.index[-1], times.min(), uneven)
        # A reading that is in step with the one before it, so that a stray one takes the blame.
        return cls(monthly, gap, readings.iloc[1 + np.argmax(gaps == gap)])

    @property
    def step(self) -> Step:
        return _monthly(self.months) if self.months else _step(self.gap)

    @property
    def months(self) -> int:
        """How many months a period lasts, or 0 if it is not a matter of months."""
        if self.uneven is None:
            return int(self.gap) if self.monthly else 0
        months = self.gap / MONTH
        return round(months) if abs(months / max(round(months), 1) - 1) < 0.04 else 0

    @property
    def length(self) -> pd.Timedelta:
        """About how long a period of dates lasts."""
        return self.gap * MONTH if self.monthly else self.gap

    def periods(self, times: pd.Series, checks: Checks) -> Ints:
        """The number of steps from the anchor to each time."""
        which, distinct = pd.factorize(times, use_na_sentinel=False)
        readings = _readings(pd.Series(distinct), self.monthly)
        periods, leeway = ((readings - self.anchor) / self.gap).fillna(0), 1e-6
        if self.uneven is not None:
            # Counted from the latest period that is known by then, so that no drift builds up.
            latest = self.uneven.iloc[(self.uneven.searchsorted(readings, "right") - 1).clip(0)]
            periods = (latest.index + (readings - latest.array) / self.gap).fillna(0)
            periods, leeway = pd.Series(periods), MOST_DRIFT
        if (stray := np.abs(periods - periods.round()) > leeway).any():
            apart = f"{self.gap} month{'s' * (self.gap > 1)}" if self.monthly else self.gap
            checks.refuse(
                times[stray.to_numpy()[which]],
                f"falls between the periods of the other rows, which are {apart} apart. To sum "
                "rows into periods, set 'period'; for local days, set 'timezone'",
            )
        return periods.round().to_numpy("int64")[which]

    def times_after(self, times: pd.Series, count: int) -> pd.Index:
        """So many periods that follow the last of these times."""
        last = times[times == times.max()][:1]
        # The 30th of April may or may not stand for the end of a month.
        if self.monthly and times.dt.is_month_end.all() != last.dt.is_month_end.all():
            last, months = last.iloc[0], int(self.gap)
            steps = (last + pd.DateOffset(months=months * at) for at in range(1, count + 1))
            return pd.Index(list(steps)).astype(times.dtype)
        return self.times_from(last, count + 1)[1:]

    def times_from(self, times: pd.Series, count: int) -> pd.Index:
        """So many periods, from the first of these times."""
        if self.uneven is not None:
            first = self.uneven.index[self.uneven.searchsorted(times.min())]
            last = self.uneven.index[-1] + count
            end = pd.Series({last: self.uneven.iloc[-1] + count * self.gap})
            known = pd.concat([self.uneven, end])
            every = known.reindex(range(first, last + 1)).interpolate().dt.round("D")
            return pd.Index(every[:count]).astype(times.dtype)
        if not self.monthly:
            return pd.Index(times.min() + self.gap * np.arange(count)).astype(times.dtype)
        ends, months = times.dt.is_month_end.all(), int(self.gap)
        step = pd.offsets.MonthEnd(months) if ends else pd.DateOffset(months=months)
        return pd.date_range(times.min(), periods=count, freq=step).astype(times.dtype)


def _uneven_periods(times: pd.Series) -> pd.Series | None:
    """Fiscal months, last business days and weeks moved by a holiday lie near a step, not on it."""
    gaps = times.diff().dropna()
    usual = gaps.quantile(0.5, "lower")
    if usual < 7 * DAY or not (gaps % usual).any() or (times != times.dt.normalize()).any():
        return None
    steps = gaps / gaps[(gaps / usual).between(0.6, 1.6)].mean()
    if steps.min() < 0.5 or (steps - steps.round()).abs().max() > MOST_DRIFT:
        return None
    return times.set_axis([0, *steps.round().cumsum().astype(int)])


def _readings(times: pd.Series, monthly: bool) -> pd.Series:
    return times.dt.year * 12 + times.dt.month if monthly else times


def _yearly(year: int, short: int, long: int, calendar: list[str], yearly: list[str]) -> Step:
    seasons = [year] * (year > 1)
    return Step(seasons, year, short, long, sorted({1, year}), [(year, 3)], calendar, yearly)


def _monthly(months: int) -> Step:
    year = max(1, 12 // months)
    return _yearly(year, 3, max(year, 4), ["month"], [])


def _step(gap: pd.Timedelta | float) -> Step:
    """Times that are plain numbers are taken for days, until the data shows its seasons."""
    if not isinstance(gap, pd.Timedelta):
        return Step([7], 364, 7, 28, [1, 7, 14, 28], [(7, 4), (7, 12)], [], [])
    if gap > DAY:
        return _yearly(max(1, round(364 * DAY / gap)), 4, 13, [], ["day_of_year"])
    day = max(1, round(DAY / gap))
    if day == 1:
        lags, cycles = [1, 7, 14, 28, 364], [(7, 4), (7, 12)]
        return Step([7], 364, 7, 28, lags, cycles, ["weekday"], ["day", "day_of_year"])
    week, calendar = 7 * day, ["time_of_day", "weekday"]
    lags, cycles = [1, day, 2 * day, week], [(day, 7), (week, 4)]
    return Step([day, week], 52 * week, day, week, lags, cycles, calendar, ["day_of_year"])
