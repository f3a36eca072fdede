"""Adding a log's rows up to periods."""

import pandas as pd

from treetrial.study import TableSettings
from treetrial.tables.checks import Checks
from treetrial.tables.kinds import Reach

CALENDAR_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q"}
UNUSUAL = 0.02  # of the periods start later, or end earlier, than a whole one may
LEEWAY = 0.05  # of a period


def period_starts(times: pd.Series, period: str, checks: Checks) -> pd.Series:
    if times.dtype.kind != "M":
        raise checks.error(f"'period' needs dates, but column {times.name!r} holds numbers")
    wall = times.dt.tz_localize(None)
    if period in CALENDAR_PERIODS:
        return wall.dt.to_period(CALENDAR_PERIODS[period]).dt.start_time.dt.as_unit("us")
    return times - (wall - wall.dt.floor("1h" if period == "hour" else period))


def _extents(table: pd.DataFrame, study: TableSettings, checks: Checks) -> pd.DataFrame:
    """How many seconds into each period its first and last amounts come."""
    times = table[study.time][table[study.target].notna()]
    starts = period_starts(times, str(study.period), checks)
    into = (times if starts.dt.tz else times.dt.tz_localize(None)) - starts
    return into.dt.total_seconds().groupby(starts).agg(["min", "max"])


def usual_reach(table: pd.DataFrame, study: TableSettings, checks: Checks) -> Reach | None:
    """From the periods between the first and the last, which no export has cut."""
    if len(inner := (extents := _extents(table, study, checks))[1:-1]) < 2:
        return None
    # Months differ by three days.
    leeway = LEEWAY * inner["max"].max() + 3 * 86_400 * (study.period in ("month", "quarter"))
    start = inner["min"].quantile(1 - UNUSUAL, "higher") + leeway
    end = inner["max"].quantile(UNUSUAL, "lower") - leeway
    return Reach(float(start), float(end), bool(extents["max"].iloc[-1] < end))


def summed(
    table: pd.DataFrame, study: TableSettings, reach: Reach | None, checks: Checks
) -> pd.DataFrame:
    times, extents = table[study.time], _extents(table, study, checks)
    starts, cut_short = period_starts(times, str(study.period), checks), [False, False]
    if reach and len(extents):
        cut_short = [extents["min"].iloc[0] > reach.start, extents["max"].iloc[-1] < reach.end]
    # An export cut in mid-period would look like a collapse in demand.
    partial = starts.isin(extents.index[[0, -1]][cut_short] if any(cut_short) else [])
    checks.note_rows(
        "partial_period", times[partial], "were left out: the file holds only part of their period"
    )
    groups = table.assign(**{str(study.time): starts})[~partial].groupby(
        [*study.series, study.time], sort=False
    )
    stockout, sums = study.stockouts, groups.head(1).copy()
    added = [study.target, study.current, *((stockout.column, stockout.demand) if stockout else ())]
    for name in table.select_dtypes(float):
        # A period with a blank amount has no known total.
        own = (
            groups[name].sum(min_count=1, skipna=name != study.target)
            if name in added
            else groups[name].mean()
        )
        sums[name] = own.to_numpy()
    checks.note(
        "summed",
        study.target,
        f"{(~partial).sum():,} rows were summed to {len(sums):,}, by {study.period}",
    )
    return sums
