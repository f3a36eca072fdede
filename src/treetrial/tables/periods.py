"""The regular step of a panel, and each row's place on it."""

from dataclasses import dataclass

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


def count_periods(times: pd.Series, checks: Checks) -> tuple[Ints, Step]:
    """The number of steps from the first time to each row's."""
    dated = times.dtype.kind == "M"
    monthly = dated and (times.dt.day.nunique() == 1 or times.dt.is_month_end.all())
    monthly = monthly and times.dt.normalize().nunique() == times.nunique()
    clock = times.dt.year * 12 + times.dt.month if monthly else times
    gaps = clock.drop_duplicates().sort_values().diff().dropna()
    if gaps.empty:
        raise checks.error(f"column {times.name!r} holds a single time; a forecast needs a history")
    gap = gaps.mode().iloc[0]
    if dated and not monthly and gap >= DAY and (gaps % gap != pd.Timedelta(0)).any():
        gap = DAY if gap < 7 * DAY else gap
    periods = (clock - clock.mode().iloc[0]) / gap
    checks.refuse(
        times[np.abs(periods - periods.round()) > 1e-6],
        f"falls between the periods of the other rows, which are {gap} apart",
    )
    counted = periods.round().to_numpy("int64")
    return counted - counted.min(), _monthly(int(gap)) if monthly else _step(gap)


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
