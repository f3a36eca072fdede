"""The rows to forecast, with what is planned for them.

A cell comes from the first of these that gives it: NEW, the plan, the data's own future rows, the
series' last row, and the lookup tables.
"""

import pandas as pd

from treetrial.data.formats.labels import on_shared_levels
from treetrial.tasks.forecast.planning import validation
from treetrial.tasks.forecast.planning.files import plan_files, read_rows, read_source, times_of
from treetrial.tasks.forecast.planning.sources import Filling, Source
from treetrial.tasks.forecast.planning.stored import Stored
from treetrial.tasks.forecast.planning.template import require_values

PLANNED = "{} (planned)"  # In a what-if, a known column's value in the plan.


def future_rows(stored: Stored, optional: list[str]) -> pd.DataFrame:
    """A NEW with times lists the very rows. One without speaks for every period of its series."""
    asked, time, checks = stored.asked, str(stored.study.time), stored.checks
    plans = [read_source(path, stored) for path in plan_files(stored)]
    filled_in = [each for each in plans if not _is_untouched(each, stored)]
    new = read_rows(asked.new, optional, stored, checks) if asked.new else pd.DataFrame()
    if time in new:
        files = [Source(new, None, checks), *filled_in]
        rows, keys = new, new.filter(stored.keys).assign(**{time: times_of(new, stored, checks)})
    else:
        files = [read_source(asked.new, stored), *filled_in] if asked.new else filled_in
        rows = stored.every_period([each.table for each in files if stored.names_series(each)])
        keys = rows[stored.keys]
    filling = _filled(keys, files, stored)
    validation.check_series(filling, files, stored)
    require_values(filling, plans, new if time in new else None, stored)
    validation.check_overrides(filling, files, stored)
    if asked.orders:
        validation.require_settings(filling, stored)
    validation.note_extremes(filling.rows, stored)
    values = filling.rows.drop(columns=stored.keys)
    if new.columns.isin(stored.known).any():
        values = values.assign(**_planned(filling, _filled(keys, filled_in, stored), stored))
    return rows.assign(**values)


def _is_untouched(plan: Source, stored: Stored) -> bool:
    values = plan.table.filter(stored.known + stored.settings)
    return plan.checks.file != str(stored.asked.plan) and values.isna().all(axis=None)


def _filled(keys: pd.DataFrame, files: list[Source], stored: Stored) -> Filling:
    blank = [name for name in stored.known if name not in stored.pipeline.never_blank]
    names = list(dict.fromkeys(stored.attributes + stored.known + stored.settings))
    filling = Filling(keys, stored.pipeline.formats, stored.study.series, blank, stored.by_series)
    return filling.from_all([*files, *stored.sources], names)


def _planned(filling: Filling, plan: Filling, stored: Stored) -> dict[str, pd.Series]:
    """The plan's values of the columns that NEW changes."""
    found = {}
    for name in plan.rows.columns.intersection(stored.known):
        both = on_shared_levels(filling.rows[[name]], plan.rows[[name]])
        new, old = (each[name] for each in both)
        if (differs := plan.has(name) & (new != old) & (new.notna() | old.notna())).any():
            found[PLANNED.format(name)] = old.where(differs, new)
    return found
