"""From a log or a gappy export to one row for each series and period. Every repair is counted."""

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.config.study import TableSettings
from treetrial.data.checks import Checks
from treetrial.data.panels.clock_changes import in_zone, require_zone
from treetrial.data.panels.grid import Panel, number_series
from treetrial.data.panels.summing import PeriodCoverage, period_of, summed, usual_coverage
from treetrial.errors import listing


def repaired(
    table: pd.DataFrame, study: TableSettings, checks: Checks
) -> tuple[pd.DataFrame, PeriodCoverage | None]:
    table[study.time] = in_zone(table, study, checks)
    period = period_of(table[study.time], study, checks)
    coverage = usual_coverage(table, study, period) if period else None
    table = one_row_each(table, study, period, coverage, checks)
    return without_gaps(table, study, checks), coverage


def one_row_each(
    table: pd.DataFrame,
    study: TableSettings,
    period: str | None,
    coverage: PeriodCoverage | None,
    checks: Checks,
) -> pd.DataFrame:
    require_zone(table, study, checks)
    number_series(table, study.series, checks)
    target = table[study.target]
    if study.returns == "ignore":
        checks.note_rows("returns", target[target < 0], "were negative, and count as zero")
        table = table.assign(**{study.target: target.clip(lower=0)})
    else:
        checks.note_rows("returns", target[target < 0], "were negative, and were kept")
    if period:
        return summed(table, study, period, coverage, checks)
    checks.set_aside("no_target", target[target.isna()], "having no known target")
    table = _by_wall_clock(table, study)
    repeats = table.loc[table.duplicated(keys := [*study.series, study.time]), keys]
    if len(repeats):
        first = repeats[:5].itertuples()
        shown = [f"{' / '.join(map(str, key))} (row {checks.row(row)})" for row, *key in first]
        raise checks.error(
            f"{len(repeats):,} rows repeat a series and time, such as {listing(shown)}. 'series' "
            "must list all the columns that tell series apart; to add rows up, set 'period'"
        )
    return table


def without_gaps(table: pd.DataFrame, study: TableSettings, checks: Checks) -> pd.DataFrame:
    """In order of time, and with zeros where the study says that absent periods are."""
    panel = Panel.of(table, study, checks)
    present = ~np.isnan(panel.grid(np.zeros(len(table))))
    started = np.maximum.accumulate(present, axis=1)
    continues = np.maximum.accumulate(present[:, ::-1], axis=1)[:, ::-1]
    end = panel.period[table[study.target].notna()].max(initial=0)
    if (study.absent or ("zero" if study.period else "unknown")) == "zero":
        # To the end of the panel: to stop at a series' last sale would be to know that it was the last.
        series, period = np.nonzero((started & ~present)[:, : end + 1])
        table = _filled(panel, series, period, study, checks)
    elif absent := (started & ~present & continues).sum():
        checks.note("absent_periods", study.time, f"{absent:,} absent periods count as unknown")
    if launched := (~started[:-1, 1]).sum():
        checks.note("launches", study.time, f"{launched:,} series start after the first period")
    recent = panel.frequency.step.long
    if stopped := (~present[:-1, max(0, end + 1 - recent) :].any(axis=1)).sum():
        message = f"{stopped:,} series have no row in the last {recent} periods"
        checks.note("delistings", study.time, message)
    return table.sort_values([study.time, *study.series], kind="stable")


def _by_wall_clock(table: pd.DataFrame, study: TableSettings) -> pd.DataFrame:
    """Local days differ in length, so times that are all at one hour of the day lose their zone."""
    times = table[study.time]
    if getattr(times.dtype, "tz", None) is None:
        return table
    wall = times.dt.tz_localize(None)
    at_one_hour = (wall - wall.dt.normalize()).nunique() == 1
    return table.assign(**{str(study.time): wall}) if at_one_hour else table


def _filled(
    panel: Panel, series: Ints, period: Ints, study: TableSettings, checks: Checks
) -> pd.DataFrame:
    table = panel.table
    if not len(series):
        return table
    checks.note("absent_periods", study.time, f"{len(series):,} absent periods count as zero")
    # A gap in a known column would mark the row as a zero, so it takes the series' last value.
    before = pd.DataFrame(panel.grid(np.arange(len(table)))).ffill(axis="columns").to_numpy()
    carried = [name for name in (*study.known, study.split.column) if name in table]
    keys = [name for each in study.join for name in each.by if name in table and name != study.time]
    added = table[[*dict.fromkeys(study.series + carried + keys)]].iloc[
        before[series, period].astype(int)
    ]
    added = added.set_axis(-np.arange(1, len(added) + 1))
    added[study.time] = panel.frequency.times_from(table[study.time], period.max())[period - 1]
    added[study.target] = 0.0
    for name in carried:
        pairs = table[[study.time, name]].drop_duplicates()
        values = pairs.set_index(study.time)[name].sort_index()
        # Unless all the series that meet at a time agree on it, as they do on a holiday.
        agreed = values.index.is_unique and len(table) > 1.5 * len(values)
        if name == study.split.column or agreed:
            shared = values[~values.index.duplicated()].reindex(added[study.time], method="ffill")
            added[name] = shared.array
        else:
            checks.note(
                "known_filled",
                name,
                "Absent periods take the series' last value. If it is recorded only with a sale, "
                "a change in it gives that sale away",
            )
    return pd.concat([table, added]).astype(table.dtypes.to_dict())
