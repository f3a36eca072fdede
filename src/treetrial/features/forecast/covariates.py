"""Features from a forecast's other columns: those known in advance, and the last value of the rest."""

from functools import partial

import numpy as np

from treetrial.arrays import Floats
from treetrial.config.study import FeatureSettings
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.transformers import Features, free_columns

COMPARISONS = (
    "less_usual",
    "over_usual",
    "less_last_season",
    "less_recent",
    "less_latest",
    "less_last_cycle",
)


def keys_and_known(context: ForecastContext) -> Features:
    for name in context.study.series + context.study.known:
        yield name, partial(context.column, name)


def last_values(context: ForecastContext) -> Features:
    study = context.study
    for name in free_columns(list(context.panel.table), study):
        yield f"{name}_last", partial(context.last_seen, name)
    if study.stockouts:
        yield f"{study.target}_stockouts", lambda: context.stockout_share


def known_against_past(context: ForecastContext) -> Features:
    study = context.study
    for known in study.known if study.history.automatic else ():
        for name, cycles in like_for_like(known, study).items():
            yield name, context.relative(_like_for_like, context, known, cycles)
        changes = changes_of(known)
        if context.panel.table[known].dtype == float:
            for name, how in zip(changes, COMPARISONS, strict=True):
                if how != "less_last_cycle" or len(context.step.seasons) > 1:
                    yield name, partial(compared, context, known, how)


def like_for_like(known: str, study: FeatureSettings) -> dict[str, int]:
    name = f"{study.target}_with_same_{known}"
    return {name: 0, f"{name}_and_season": 10}


def changes_of(known: str) -> list[str]:
    return [f"{known}_{how}" for how in COMPARISONS]


def compared(context: ForecastContext, name: str, how: str) -> Floats:
    """A known column's planned value, against its own past."""
    panel, step, planned = context.panel, context.step, context.rows[name].to_numpy()
    before = context.past.of(panel.grid(panel.table[name].to_numpy(float)))
    lags = {
        "less_latest": 1,
        "less_last_cycle": min(step.seasons, default=1),
        "less_last_season": step.season,
    }
    if how in lags:
        return planned - before.lag(lags[how])
    usual = before.mean(step.short if how == "less_recent" else step.long)
    if how == "over_usual":
        return planned / np.where((usual > 0) & (planned > 0), usual, np.nan)
    return planned - usual


def _like_for_like(context: ForecastContext, name: str, cycles: int = 0) -> Floats:
    """The recent mean of the periods when a known column was as it will be: on promotion, say.

    With `cycles`, it is over so many, and only of the periods at the row's own point in the season.
    """
    column, planned, past = context.panel.table[name], context.rows[name], context.past
    known, means, step = context.known[name], np.full(len(planned), np.nan), context.step
    for before, now in zip(known.matches(column), known.matches(planned), strict=True):
        alike = past.of(np.where(context.panel.grid(before) == 1, past.grid, np.nan))
        found = alike.cycle_mean(step.season, cycles) if cycles else alike.mean(2 * step.long)
        means = np.where(now, found, means)
    return means
