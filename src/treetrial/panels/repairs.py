"""From a log or a gappy export to one row for each series and period. Every repair is counted."""

from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.errors import listing
from treetrial.panels.grid import Panel, number_series
from treetrial.study import TableSettings
from treetrial.tables.checks import Checks
from treetrial.tables.columns import Schema, read_table

CALENDAR_PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q"}
UNUSUAL = 0.02  # A first or last period is partial if so few others start as late, or end as early.


def read_study_table(
    path: Path, study: TableSettings, checks: Checks
) -> tuple[pd.DataFrame, Schema]:
    """Any study's typed table. A forecast's is repaired."""
    table, schema = read_table(path, study, checks)
    if study.task == "forecast":
        table = without_gaps(one_row_each(table, study, checks), study, checks)
    return table, schema


def one_row_each(table: pd.DataFrame, study: TableSettings, checks: Checks) -> pd.DataFrame:
    number_series(table, study.series, checks)
    target = table[study.target]
    if study.returns == "ignore":
        checks.note_rows("returns", target[target < 0], "were negative, and count as zero")
        table = table.assign(**{study.target: target.clip(lower=0)})
    else:
        checks.note_rows("returns", target[target < 0], "were negative, and were kept")
    table = _summed(table, study, checks) if study.period else _by_wall_clock(table, study)
    repeats = table.loc[table.duplicated(keys := [*study.series, study.time]), keys]
    if len(repeats):
        shown = [
            f"{' / '.join(map(str, key))} (row {row})" for row, *key in repeats[:5].itertuples()
        ]
        raise checks.error(
            f"{len(repeats):,} rows repeat a series and time, such as {listing(shown)}. 'series' "
            "must list all the columns that tell series apart; to add rows up, set 'period'"
        )
    return table


def without_gaps(table: pd.DataFrame, study: TableSettings, checks: Checks) -> pd.DataFrame:
    """In order of time, and with zeros where the study says that absent periods are."""
    panel = Panel.of(table, study, checks)
    present = ~np.isnan(panel.grid(np.zeros(len(table))))
    started, end = (
        np.maximum.accumulate(present, axis=1),
        panel.period[table[study.target].notna()].max(initial=0),
    )
    if (study.absent or ("zero" if study.period else "unknown")) == "zero":
        # To the end of the panel: to stop at a series' last sale would be to know that it was the last.
        series, period = np.nonzero((started & ~present)[:, : end + 1])
        table = _filled(panel, series, period, study, checks)
    elif absent := (
        started & ~present & np.maximum.accumulate(present[:, ::-1], axis=1)[:, ::-1]
    ).sum():
        checks.note("absent_periods", study.time, f"{absent:,} absent periods count as unknown")
    if launched := (~started[:-1, 1]).sum():
        checks.note("launches", study.time, f"{launched:,} series start after the first period")
    if stopped := (~present[:-1, max(0, end + 1 - panel.clock.step.long) :].any(axis=1)).sum():
        checks.note(
            "delistings",
            study.time,
            f"{stopped:,} series have no row in the last {panel.clock.step.long} periods",
        )
    return table.sort_values([study.time, *study.series], kind="stable")


def _by_wall_clock(table: pd.DataFrame, study: TableSettings) -> pd.DataFrame:
    """Local days differ in length, so times that are all at one hour of the day lose their zone."""
    times = table[study.time]
    if getattr(times.dtype, "tz", None) is None:
        return table
    wall = times.dt.tz_localize(None)
    return (
        table.assign(**{str(study.time): wall})
        if (wall - wall.dt.normalize()).nunique() == 1
        else table
    )


def period_starts(times: pd.Series, period: str, checks: Checks) -> pd.Series:
    if times.dtype.kind != "M":
        raise checks.error(f"'period' needs dates, but column {times.name!r} holds numbers")
    wall = times.dt.tz_localize(None)
    if period in CALENDAR_PERIODS:
        return wall.dt.to_period(CALENDAR_PERIODS[period]).dt.start_time.dt.as_unit("us")
    return times - (wall - wall.dt.floor("1h" if period == "hour" else period))


def _summed(table: pd.DataFrame, study: TableSettings, checks: Checks) -> pd.DataFrame:
    times, keys = table[study.time], [*study.series, study.time]
    starts = period_starts(times, str(study.period), checks)
    into = (times if starts.dt.tz else times.dt.tz_localize(None)) - starts
    reach = into.groupby(starts).agg(["min", "max"])
    # An export cut in mid-period would look like a collapse in demand. Months differ by three days.
    slack = pd.Timedelta(days=3 * (study.period in ("month", "quarter")))
    cut_short = [
        (reach["min"][1:] >= reach["min"].iloc[0] - slack).mean() <= UNUSUAL,
        (reach["max"][:-1] <= reach["max"].iloc[-1] + slack).mean() <= UNUSUAL,
    ]
    partial = starts.isin(reach.index[[0, -1]][cut_short]) & (len(reach) > 10)
    checks.note_rows(
        "partial_period", times[partial], "were left out: the file holds only part of their period"
    )
    groups = table.assign(**{str(study.time): starts})[~partial].groupby(keys, sort=False)
    stockout = study.stockouts
    added = [study.target, study.current, *((stockout.column, stockout.demand) if stockout else ())]
    summed = groups.head(1).copy()
    for name in table.select_dtypes(float):
        summed[name] = (
            groups[name].sum(min_count=1) if name in added else groups[name].mean()
        ).to_numpy()
    checks.note(
        "summed",
        study.target,
        f"{(~partial).sum():,} rows were summed to {len(summed):,}, by {study.period}",
    )
    return summed


def _filled(
    panel: Panel, series: Ints, period: Ints, study: TableSettings, checks: Checks
) -> pd.DataFrame:
    table = panel.table
    if not len(series):
        return table
    checks.note("absent_periods", study.time, f"{len(series):,} absent periods count as zero")
    # A gap in a known column would mark the row as a zero, so it takes the series' last value.
    before = pd.DataFrame(panel.grid(np.arange(len(table)))).ffill(axis="columns").to_numpy()
    added = table[[*study.series, *study.known]].iloc[before[series, period].astype(int)]
    added = added.set_axis(-np.arange(1, len(added) + 1))
    added[study.time] = panel.clock.times_from(table[study.time], period.max())[period - 1]
    added[study.target] = 0.0
    for name in study.known:
        by_time = table.groupby(study.time)[name]
        if by_time.nunique().max() == 1 and len(panel.ids) > 1:
            shared = by_time.first().reindex(added[study.time]).set_axis(added.index)
            added[name] = shared.fillna(added[name])
        else:
            checks.note(
                "known_filled",
                name,
                "Absent periods take the series' last value. If it is recorded only with a sale, "
                "a change in it gives that sale away",
            )
    return pd.concat([table, added]).astype(table.dtypes.to_dict())
