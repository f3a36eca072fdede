"""The rows to forecast, with what is planned for them.

A cell comes from the first of these that gives it: NEW, the plan, the data's own future rows, the
series' last row, and the lookup tables.
"""

from pathlib import Path

import pandas as pd

from treetrial.data.checks import Checks
from treetrial.data.formats.labels import on_shared_levels
from treetrial.data.joins import with_unique_keys
from treetrial.features.pipeline import AS_GIVEN
from treetrial.tasks.forecast.history import on_periods
from treetrial.tasks.forecast.planning import validation
from treetrial.tasks.forecast.planning.sources import Filling, Source
from treetrial.tasks.forecast.planning.stored import Stored
from treetrial.tasks.forecast.planning.template import require_values, templates

PLANNED = "{} (planned)"  # In a what-if, a known column's value in the plan.


def future_rows(stored: Stored, optional: list[str]) -> pd.DataFrame:
    """A NEW with times lists the very rows. One without speaks for every period of its series."""
    asked, time, checks = stored.asked, str(stored.study.time), stored.checks
    plans = [_source(path, stored) for path in _plan_files(stored)]
    filled_in = [each for each in plans if not _is_untouched(each, stored)]
    new = _read(asked.new, optional, stored, checks) if asked.new else pd.DataFrame()
    if time in new:
        files = [Source(new, None, checks), *filled_in]
        rows, keys = new, new[stored.keys].assign(**{time: _times(new, stored, checks)})
    else:
        files = [_source(asked.new, stored), *filled_in] if asked.new else filled_in
        rows = keys = stored.every_period([each.table for each in files])
    filling = _filled(keys, files, stored)
    validation.check_series(filling, files, stored)
    require_values(filling, plans, new if time in new else None, stored)
    validation.check_overrides(filling, stored)
    if asked.orders:
        validation.require_settings(filling, stored)
    validation.note_extremes(filling.rows, stored)
    values = filling.rows.drop(columns=[*stored.keys, AS_GIVEN.format(time)], errors="ignore")
    if new.columns.isin(stored.known).any():
        values = values.assign(**_planned(filling, _filled(keys, filled_in, stored), stored))
    return rows.assign(**values)


def _plan_files(stored: Stored) -> list[Path]:
    named = [stored.asked.plan] if stored.asked.plan else []
    others = templates(stored.asked, stored.times[0])
    return named + [path for path in others if path.resolve() not in map(Path.resolve, named)]


def _read(path: Path, optional: list[str], stored: Stored, checks: Checks) -> pd.DataFrame:
    study = stored.study
    names = [str(study.time), *stored.known, *stored.attributes, *stored.settings, *optional]
    [table] = stored.pipeline.read_alone(path, study.series, names, study, checks)
    return table


def _times(table: pd.DataFrame, stored: Stored, checks: Checks) -> pd.Series:
    return on_periods(table, stored.history, stored.pipeline, stored.study, checks)


def _source(path: Path, stored: Stored) -> Source:
    """Such a file has no row to fall back, so a bad cell in it is an error."""
    table, time = _read(path, [], stored, checks := Checks(str(path))), stored.study.time
    if time in table:
        table[time] = _times(table, stored, checks)
        stored.panel.frequency.periods(table[time], checks)
    by = [name for name in stored.keys if name in table]
    for name in by:
        checks.refuse(table[name][table[name].isna()], "names no series")
    advice = "Keep one of them" + f", or give each its {time!r}" * (time not in table)
    return Source(with_unique_keys(table, by, stored.pipeline.formats, checks, advice), by, checks)


def _is_untouched(plan: Source, stored: Stored) -> bool:
    values = plan.table.filter(stored.known + stored.settings)
    return plan.checks.file != str(stored.asked.plan) and values.isna().all(axis=None)


def _filled(keys: pd.DataFrame, files: list[Source], stored: Stored) -> Filling:
    blank = [name for name in stored.known if name not in stored.pipeline.never_blank]
    names = list(dict.fromkeys(stored.attributes + stored.known + stored.settings))
    return Filling(keys, stored.pipeline.formats, blank).from_all([*files, *stored.sources], names)


def _planned(filling: Filling, plan: Filling, stored: Stored) -> dict[str, pd.Series]:
    """The plan's values of the columns that NEW changes."""
    found = {}
    for name in plan.rows.columns.intersection(stored.known):
        both = on_shared_levels(filling.rows[[name]], plan.rows[[name]])
        new, old = (each[name] for each in both)
        if (differs := plan.has(name) & (new != old) & (new.notna() | old.notna())).any():
            found[PLANNED.format(name)] = old.where(differs, new)
    return found
