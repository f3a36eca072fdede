"""Slips in a planner's files: unknown items, lost overrides and missing settings."""

import numpy as np
import pandas as pd

from treetrial.arrays import Ints
from treetrial.config.study import OVERRIDE
from treetrial.data.joins import key_of, matches
from treetrial.errors import listing
from treetrial.tasks.forecast.orders import order_settings, wrong_settings
from treetrial.tasks.forecast.planning.sources import Filling, Source
from treetrial.tasks.forecast.planning.stored import Stored


def check_series(filling: Filling, files: list[Source], stored: Stored) -> None:
    """A series with no history is a launch if a file describes it, and may else be mistyped."""
    keys, rows, formats = stored.study.series, filling.rows, stored.pipeline.formats
    labels = list(rows.filter(stored.attributes).select_dtypes("category"))
    for source in filter(stored.names_series, files):
        table = source.table.dropna(subset=keys)
        new = table[stored.is_new(table)]
        if source.by is not None and labels and len(new):
            described = rows[rows[labels].notna().any(axis="columns")].drop_duplicates(keys)
            bare = new[matches(new, described, keys, formats) < 0]
            advice = f"Correct it; or, for a new item, give its {listing(map(repr, labels))}"
            source.checks.ask(bare[_unknown_key(bare, stored)], f"has no history. {advice}")
        _note_new(new, source, "and borrows from similar series", stored)
    for source in stored.sources:
        if {*(source.by or ())} == {*keys} and source.table.columns.isin(stored.settings).any():
            new = source.table[stored.is_new(source.table)]
            new = new[matches(new, rows.drop_duplicates(keys), keys, formats) < 0]
            _note_new(new, source, "and is left out unless NEW lists it", stored)


def _unknown_key(new: pd.DataFrame, stored: Stored) -> str:
    """Of the first row, the key that no series has."""
    keys = stored.study.series
    return max(keys, key=lambda name: (~new[name][:1].isin(stored.latest[name])).sum())


def _note_new(new: pd.DataFrame, source: Source, outcome: str, stored: Stored) -> None:
    if len(new):
        keys = stored.study.series
        count = len(new.drop_duplicates(keys))
        place = f"{source.checks.file}: column {_unknown_key(new, stored)!r}, row {new.index[0]}"
        series = key_of(new, 0, keys) + f" (one of {count:,})" * (count > 1)
        stored.checks.note("new_series", "", f"{place}: {series} has no history, {outcome}")


def check_overrides(filling: Filling, files: list[Source], stored: Stored) -> None:
    """A planner's own number must not be passed over in silence."""
    if stored.study.wide and OVERRIDE in stored.latest and stored.latest[OVERRIDE].notna().any():
        message = "The sheet's overrides name no period, and were not used. Give them with --plan"
        stored.checks.note("overrides_unused", "", message)
    for source, at in filling.matched:
        if OVERRIDE in stored.settings and OVERRIDE in source.table:
            cells, checks = source.table[OVERRIDE], source.checks
            checks.ask(cells[~checks.not_refused(cells)], "could not be read as a number")
            checks.ask(cells[cells < 0], "is negative, which an override may not be")
            unused = cells.notna() & ~np.isin(np.arange(len(cells)), at)
            # The data and its lookup tables keep the overrides of the past.
            if stored.study.time in (source.by or ()) and not any(source is each for each in files):
                unused &= stored.is_ahead(source.table)
            what = f"of {checks.file} had an override that is for no row of this forecast"
            stored.checks.note_rows("overrides_unused", cells[unused], what)


def require_settings(filling: Filling, stored: Stored) -> None:
    study, orders = stored.study, stored.study.orders
    if not (orders and orders.columns):
        return
    for source, at in filling.matched:
        if (name := orders.columns.get("on_order", "")) in source.table and study.time in (
            source.by or ()
        ):
            _require_one_total(source, np.unique(at[at >= 0]), name, study.series)
    rows = filling.rows.reset_index(drop=True).dropna(subset=study.series)
    groups = rows.groupby(study.series or np.zeros(len(rows)))
    own = groups[[*dict.fromkeys(orders.columns.values())]].transform("first")
    settings = order_settings(own, orders, False)
    for key, wrong, problem in wrong_settings(settings, orders, study.horizon or 1):
        if wrong.any():
            raise filling.error(orders.columns[key], wrong.idxmax(), problem)


def _require_one_total(source: Source, used: Ints, name: str, series: list[str]) -> None:
    """Amounts by date may be deliveries, to be added, or a running total, which must not be."""
    rows = source.table.iloc[used].dropna(subset=name)
    keys = [key for key in series if key in rows]
    later = rows[name] != rows.groupby(keys or np.zeros(len(rows)))[name].transform("first")
    advice = "Give all that is on order for a series as one number"
    source.checks.ask(rows[name][later], f"differs from that of an earlier period. {advice}")


def note_extremes(rows: pd.DataFrame, stored: Stored) -> None:
    history = stored.history
    for name in rows[stored.study.known].select_dtypes(float):
        low, high = history[name][history[stored.study.target].notna()].agg(["min", "max"])
        if count := ((rows[name] < low) | (rows[name] > high)).sum():
            seen = f"the {low:g} to {high:g} that the model has seen"
            message = f"{count:,} rows have {name} outside {seen}, so its effect there is a guess"
            stored.checks.note("beyond_history", name, message)
