"""The regular step of a panel, and each row's place on it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.tables.checks import Checks

DAY = pd.Timedelta(days=1)


@dataclass(frozen=True)
class Step:
    """What a step implies: its season and the features that suit it, counted in periods."""

    season: int
    lags: list[int]
    means: list[int]
    calendar: list[str]

    def lags_known(self, horizon: int) -> list[int]:
        """The recent lags move back with the horizon; a seasonal one, by whole seasons."""
        moved = (lag + horizon - 1 if lag <= 4 else -(-horizon // lag) * lag for lag in self.lags)
        return sorted({*moved, self.season_known(horizon)})

    def season_known(self, horizon: int) -> int:
        return -(-horizon // self.season) * self.season


@dataclass(frozen=True)
class Clock:
    monthly: bool
    gap: Any  # a span of time, a number of months, or a plain number
    anchor: Any

    @classmethod
    def of(cls, times: pd.Series, checks: Checks) -> "Clock":
        dated = times.dtype.kind == "M"
        monthly = dated and (times.dt.day.nunique() == 1 or times.dt.is_month_end.all())
        monthly = bool(monthly and times.dt.normalize().nunique() == times.nunique())
        readings = _readings(times, monthly)
        gaps = readings.drop_duplicates().sort_values().diff().dropna()
        if gaps.empty:
            raise checks.error(
                f"column {times.name!r} holds a single time; a forecast needs a history"
            )
        gap = gaps.mode().iloc[0]
        if dated and not monthly and DAY < gap < 7 * DAY and (gaps % gap != pd.Timedelta(0)).any():
            gap = DAY
        return cls(monthly, gap, readings.mode().iloc[0])

    @property
    def step(self) -> Step:
        return _monthly(int(self.gap)) if self.monthly else _step(self.gap)

    def periods(self, times: pd.Series, checks: Checks) -> Ints:
        """The number of steps from the first of these times to each."""
        periods = ((_readings(times, self.monthly) - self.anchor) / self.gap).fillna(0)
        checks.refuse(
            times[np.abs(periods - periods.round()) > 1e-6],
            f"falls between the periods of the other rows, which are {self.gap} apart",
        )
        counted = periods.round().to_numpy("int64")
        return counted - counted.min()


def _readings(times: pd.Series, monthly: bool) -> pd.Series:
    return times.dt.year * 12 + times.dt.month if monthly else times


def _monthly(months: int) -> Step:
    year = max(1, 12 // months)
    return Step(year, sorted({1, 2, 3, year}), sorted({3, year}), ["month"])


def _step(gap: pd.Timedelta | float) -> Step:
    if not isinstance(gap, pd.Timedelta):
        return Step(7, [1, 2, 3, 7, 14], [7, 28], [])
    if gap > DAY:
        year = max(1, round(364 * DAY / gap))
        return Step(year, sorted({1, 2, 3, 4, year}), [4, 13], ["month"])
    day = round(DAY / gap)
    if day == 1:
        return Step(7, [1, 2, 3, 7, 14], [7, 28], ["weekday"])
    return Step(
        7 * day, sorted({1, 2, 3, day, 7 * day}), [day, 7 * day], ["time_of_day", "weekday"]
    )
