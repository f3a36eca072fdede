"""The rows of a forecast, from the saved history and any that is newer."""

from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Flags
from treetrial.config.study import FeatureSettings, TableSettings
from treetrial.data.checks import CELLS_IN_A_ROW, Checks
from treetrial.data.formats.labels import on_shared_levels
from treetrial.data.joins import key_of, matches
from treetrial.data.panels.clock_changes import localised
from treetrial.data.panels.grid import Panel
from treetrial.data.panels.periods import Frequency
from treetrial.data.panels.repairs import one_row_each, without_gaps
from treetrial.data.panels.summing import WEEKS, PeriodCoverage, period_of, period_starts
from treetrial.features.forecast.censoring import demand_grids
from treetrial.features.forecast.context import ForecastContext, History
from treetrial.features.forecast.known import KnownColumn
from treetrial.features.pipeline import FeaturePipeline

OLDER = 10**15  # Beside a newer file's rows, the saved ones are numbered from here.
LATE_IN_WEEK = 4 * 86_400  # seconds


def with_newer(
    history: pd.DataFrame,
    newer: Path,
    pipeline: FeaturePipeline,
    study: FeatureSettings,
    checks: Checks,
) -> pd.DataFrame:
    """Where both have a series and period, the newer file's row stands."""
    own, keys = Checks(str(newer), checks.notes), [*study.series, str(study.time)]
    stockout = [study.stockouts.column] if study.stockouts else []
    needed = [*keys, study.target, *study.known, *stockout]
    optional = [name for name in history if name not in needed]
    [added] = pipeline.read(newer, needed, optional, study, own)
    added, period = added.filter(history.columns), period_of(history[study.time], study, own)
    added[study.time] = lines = _like(added, history[study.time], study, own)
    added = one_row_each(added, study, period, pipeline.coverage, own)
    if period:
        starts = period_starts(lines, period)
        _require_unbroken(starts, added, history, pipeline.coverage, study, own)
    _note_new_series(added, history, pipeline, study, own)
    saved, added = on_shared_levels(history, added)
    both = pd.concat([saved[saved.index > 0], added]).drop_duplicates(keys, keep="last")
    older = OLDER + CELLS_IN_A_ROW * np.arange(len(both) - len(added))
    both = both.astype(saved.dtypes.to_dict()).set_axis([*older, *added.index])
    return _joined_again(without_gaps(both, study, own), saved, period, pipeline, study, own)


def _note_new_series(
    added: pd.DataFrame,
    history: pd.DataFrame,
    pipeline: FeaturePipeline,
    study: TableSettings,
    checks: Checks,
) -> None:
    """They may be launches, or old codes that a spreadsheet has changed."""
    if keys := study.series:
        own, usual = added.drop_duplicates(keys), history[keys].drop_duplicates()
        if len(new := own[matches(own, usual, keys, pipeline.formats) < 0]):
            first = f"{key_of(new, 0, keys)} in row {checks.row(new.index[0])}"
            message = (
                f"{checks.file} has {len(new):,} series that the study has not, such as {first}"
            )
            checks.note("new_series", "", message)


def _joined_again(
    table: pd.DataFrame,
    saved: pd.DataFrame,
    period: str | None,
    pipeline: FeaturePipeline,
    study: TableSettings,
    checks: Checks,
) -> pd.DataFrame:
    """Today's lookup tables may have dropped the past, and there the saved values stand."""
    names = [name for each in pipeline.lookups if each.by_period for name in each.columns]
    if not names:
        return table
    table = pipeline.joined_by_period(table, period, study, Checks(checks.file))
    table, saved = on_shared_levels(table, saved)
    at = matches(table, saved, [*study.series, str(study.time)], pipeline.formats)
    for name in names:
        then = saved[name].array.take(at, allow_fill=True)
        table[name] = table[name].where(table[name].notna(), then)
    return table


def _require_unbroken(
    starts: pd.Series,
    added: pd.DataFrame,
    history: pd.DataFrame,
    coverage: PeriodCoverage | None,
    study: TableSettings,
    checks: Checks,
) -> None:
    """A period that neither file holds whole would pass for one with no sales."""
    times = history[study.time][history[study.target].notna()]
    following = Frequency.of(times, checks).times_after(times, 1)[0]
    begins = added[study.time].min()
    wanted = following if coverage and coverage.last_was_cut else max(following, starts.min())
    if begins > wanted:
        raise checks.error(
            f"the {study.period} from {wanted} is not whole in this file or in the study's. Start "
            "this file there, or earlier"
        )


def _like(rows: pd.DataFrame, usual: pd.Series, study: TableSettings, checks: Checks) -> pd.Series:
    """The rows' times, on the same kind of clock as the history's."""
    times = rows[study.time]
    if times.dtype.kind != "M" or bool(times.dt.tz) == bool(usual.dt.tz):
        return times
    if not usual.dt.tz:
        return times.dt.tz_localize(None)
    local = localised(rows, study)
    checks.refuse(times[local.isna() & times.notna()], "is skipped when the clocks change")
    return local


def periods_ahead(panel: Panel, study: FeatureSettings) -> pd.Index:
    """The times of the next horizon."""
    times = panel.table[study.time][panel.table[study.target].notna()]
    return panel.frequency.times_after(times, study.gap + (study.horizon or 1))[study.gap :]


def open_leads(panel: Panel, study: FeatureSettings) -> tuple[int, Flags]:
    """The last period; and whether each lead from 0 is open. Sundays, say, may never have a row."""
    season, last = (
        panel.frequency.step.season,
        panel.period[panel.table[study.target].notna()].max(),
    )
    phases = np.unique(panel.period % season) if last > 3 * season else np.arange(season)
    leads = np.arange((study.horizon or 1) + 1)
    return last, np.isin((last + leads) % season, phases) & (leads > 0)


def _require_week_starts(
    times: pd.Series,
    starts: pd.Series,
    coverage: PeriodCoverage | None,
    study: TableSettings,
    checks: Checks,
) -> None:
    """A day late in a week may be meant to begin one; unless the study's own rows were dated so."""
    into = (times.dt.tz_localize(None) - starts).dt.total_seconds()
    late = into >= max(LATE_IN_WEEK, coverage.start + 1 if coverage else 0)
    checks.ask(
        times[late],
        f"lies at the end of a week, since weeks start on {study.week_start.title()}. Give each week's "
        "first day, or set 'week_start' and run the study again",
    )


def on_periods(
    rows: pd.DataFrame,
    history: pd.DataFrame,
    pipeline: FeaturePipeline,
    study: TableSettings,
    checks: Checks,
) -> pd.Series:
    """The rows' times, as the history would have them."""
    times = _like(rows, history[study.time], study, checks)
    if not (summed_to := period_of(history[study.time], study, checks)):
        return times
    starts, keys = period_starts(times, summed_to), rows.filter([*study.series, study.time])
    finer = keys.assign(**{str(study.time): starts}).duplicated() & ~keys.duplicated()
    advice = f"Give one row for each series and {study.period}"
    checks.ask(
        times[finer & keys.notna().all(axis="columns")],
        f"is a second time in one {study.period}. {advice}",
    )
    if summed_to in WEEKS:
        _require_week_starts(times, starts, pipeline.coverage, study, checks)
    return starts


def context_for(
    new: pd.DataFrame,
    history: pd.DataFrame,
    pipeline: FeaturePipeline,
    study: FeatureSettings,
    checks: Checks,
) -> ForecastContext:
    """Each row is forecast from the end of its history, so none depends on the others in its file."""
    history, rows = on_shared_levels(history, new)
    times, rows[study.time] = new[study.time], on_periods(new, history, pipeline, study, checks)
    panel = Panel.of(history, study, checks)
    series, period = panel.place(rows, study, checks)
    origin = np.minimum(panel.period[history[study.target].notna()].max(), period - 1 - study.gap)
    # Format 1 saved nothing about the known columns.
    known = pipeline.known or {name: KnownColumn.fit(history[name]) for name in study.known}
    demand = demand_grids(panel, known, study)[0]
    furthest = study.gap + (study.horizon or 1)
    if pipeline.seasons is not None:
        # A series that ended early is forecast from its own end, as far as the horizon reaches.
        own_end = (np.arange(demand.shape[1]) * ~np.isnan(demand)).max(axis=1)[series]
        origin = np.where(
            own_end, np.minimum(origin, np.maximum(own_end, period - furthest)), origin
        )
    past = History(panel, demand, known, pipeline.seasons)
    context = ForecastContext(past, rows, (series, period, origin), study)
    too_far = times[period - origin > furthest]
    checks.refuse(too_far, f"is more than {furthest} periods after the history")
    checks.fall_back(times[context.age == 0])
    return context
