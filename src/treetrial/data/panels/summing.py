"""Adding a log's rows up to periods."""

from typing import get_args

import pandas as pd
from pydantic import BaseModel

from treetrial.config.sections import Weekday
from treetrial.config.study import OVERRIDE, TableSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.labels import label_key
from treetrial.data.panels.periods import DAY, MONTH, Frequency

WEEKDAYS = get_args(Weekday)
# A week goes by the name of its first day, where pandas names it by its last.
WEEKS = {day: f"W-{WEEKDAYS[at - 1][:3].upper()}" for at, day in enumerate(WEEKDAYS)}
CALENDAR_PERIODS = {"day": "D", "month": "M", "quarter": "Q", "year": "Y", **WEEKS}
MONTH_LENGTHS = {"month": MONTH, "quarter": 3 * MONTH, "year": 12 * MONTH}
LENGTHS = {"hour": DAY / 24, "day": DAY, "week": 7 * DAY, **MONTH_LENGTHS}
FEWEST_STEPS = 6  # to be sure of the step of some times
UNUSUAL = 0.02  # of the periods start later, or end earlier, than a whole one may
LEEWAY = 0.05  # of a period


class PeriodCoverage(BaseModel):
    """In a log, a whole period's first row comes by `start` seconds into it, and its last after `end`."""

    start: float
    end: float
    last_was_cut: bool


def period_of(times: pd.Series, study: TableSettings, checks: Checks) -> str | None:
    """The period to sum to. Rows that are dated by fiscal periods of that length keep their dates."""
    if not study.period:
        return None
    if times.dtype.kind != "M":
        raise checks.error(f"'period' needs dates, but column {times.name!r} holds numbers")
    distinct = times.dropna().drop_duplicates().sort_values()
    length = LENGTHS.get(study.period) or pd.Timedelta(study.period)
    period = study.week_start if study.period == "week" else study.period
    if len(distinct) < FEWEST_STEPS or distinct.diff().min() < min(0.7 * length, 25 * DAY):
        return period
    frequency = Frequency.of(distinct, checks)
    held = period_starts(distinct, period).value_counts(sort=False)[1:-1]
    if frequency.length < 0.7 * length and held.max() > round(length / frequency.length):
        raise checks.error(
            f"the times in column {times.name!r} are fiscal periods, and a calendar {study.period} "
            f"holds from {held.min()} to {held.max()} of them. Remove 'period'"
        )
    if frequency.length > 1.5 * length and distinct.diff().max() < 1.5 * frequency.length:
        raise checks.error(
            f"the times in column {times.name!r} are {frequency.length / DAY:.3g} days apart, so most "
            f"periods of 'period: {study.period}' would be invented. Remove 'period', or make it longer"
        )
    fiscal = not period_starts(distinct, period).is_unique or (
        frequency.uneven is not None and length > 7 * DAY and distinct.dt.day.min() < 20
    )
    return "day" if fiscal and abs(frequency.length / length - 1) < 0.15 else period


def period_starts(times: pd.Series, period: str) -> pd.Series:
    wall = times.dt.tz_localize(None)
    if period in CALENDAR_PERIODS:
        return wall.dt.to_period(CALENDAR_PERIODS[period]).dt.start_time.dt.as_unit("us")
    return times - (wall - wall.dt.floor("1h" if period == "hour" else period))


def lookup_by_period(
    table: pd.DataFrame, by: list[str], period: str, study: TableSettings
) -> pd.DataFrame:
    """A row for each key and period, with the mean of its numbers and the first of its labels."""
    time = str(study.time)
    table = table.sort_values(time, kind="stable")
    table = table.assign(**{time: period_starts(table[time], period)})
    groups, found = table.groupby(by, sort=False), table.drop_duplicates(by)
    for name in table.columns.difference(by):
        own = groups[name]
        if name == OVERRIDE:
            found[name] = own.sum(min_count=1).array
        elif name in study.planning_columns and name not in study.known:
            found[name] = own.last().array
        else:
            found[name] = (own.mean() if table[name].dtype == float else own.first()).array
    return found


def _extents(table: pd.DataFrame, study: TableSettings, period: str) -> pd.DataFrame:
    """How many seconds into each period its first and last amounts come."""
    times = table[study.time][table[study.target].notna()]
    starts = period_starts(times, period)
    into = (times if starts.dt.tz else times.dt.tz_localize(None)) - starts
    return into.dt.total_seconds().groupby(starts).agg(["min", "max"])


def usual_coverage(table: pd.DataFrame, study: TableSettings, period: str) -> PeriodCoverage | None:
    """From the periods between the first and the last, which no export has cut."""
    if len(inner := (extents := _extents(table, study, period))[1:-1]) < 2:
        return None
    # Months differ by three days.
    leeway = LEEWAY * inner["max"].max() + 3 * 86_400 * (period in MONTH_LENGTHS)
    start = inner["min"].quantile(1 - UNUSUAL, "higher") + leeway
    end = inner["max"].quantile(UNUSUAL, "lower") - leeway
    return PeriodCoverage(start=start, end=end, last_was_cut=bool(extents["max"].iloc[-1] < end))


def summed(
    table: pd.DataFrame,
    study: TableSettings,
    period: str,
    coverage: PeriodCoverage | None,
    checks: Checks,
) -> pd.DataFrame:
    times, extents = table[study.time], _extents(table, study, period)
    starts, cut_short = period_starts(times, period), [False, False]
    if coverage and len(extents):
        first, last = extents["min"].iloc[0], extents["max"].iloc[-1]
        cut_short = [first > coverage.start, last < coverage.end]
    # An export cut in mid-period would look like a collapse in demand.
    partial = starts.isin(extents.index[[0, -1]][cut_short] if any(cut_short) else [])
    reason = "lying in a period that the file holds only part of"
    checks.set_aside("partial_period", times[partial], reason)
    whole = table.assign(**{str(study.time): starts})[~partial]
    groups = whole.groupby([*study.series, study.time], sort=False)
    unknown = groups[study.target].transform("sum", skipna=False).isna()
    targets = table[study.target][unknown.index[unknown]]
    checks.set_aside("no_target", targets, "lying in a period with a blank target")
    stockout, sums = study.stockouts, groups.head(1).copy()
    added = [study.target, study.current, *((stockout.column, stockout.demand) if stockout else ())]
    merged = [label_key(note["column"]) for note in checks.notes if note["check"] == "merged"]
    for name in table.select_dtypes(float):
        if name in added and label_key(name) in merged:
            raise checks.error(
                f"column {name!r} has cells that are merged over several rows, and each would be added "
                "once for each row. Unmerge them, and give each row its own amount"
            )
        if name in added:
            # A period with a blank amount has no known total.
            sums[name] = groups[name].sum(min_count=1, skipna=name != study.target).to_numpy()
        elif name in study.planning_columns and name not in study.known:
            # Stock is as it stood at the end of the period.
            in_order = whole.iloc[times[~partial].argsort(kind="stable")]
            sums[name] = in_order.groupby([*study.series, study.time])[name].transform("last")
        elif not any(name in each.by for each in study.join):
            sums[name] = groups[name].mean().to_numpy()
    message = f"{(~partial).sum():,} rows were summed to {len(sums):,}, by {study.period}"
    checks.note("summed", study.target, message)
    return sums
