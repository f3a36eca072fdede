"""A forecast's features. Each is a name and a recipe, so that only those wanted are worked out."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.evaluation.metrics.base import ratio
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.forecast.windows import Windows
from treetrial.tasks.table import free_columns

COMPARISONS = "less_usual", "over_usual", "less_last_season", "less_recent"
type Recipes = Iterator[tuple[str, Callable[[], Any]]]


def features_of(
    context: ForecastContext, wanted: Callable[[str], bool], checks: Checks
) -> list[pd.Series]:
    study, rows = context.study, context.rows
    if (study.history.calendar or study.holidays) and rows[study.time].dtype.kind != "M":
        raise checks.error(f"a calendar needs dates, but {study.time!r} holds numbers")
    given = [rows[name] for name in study.series + study.known if wanted(name)]
    recipes = dict([*_calendar(context), *_own_past(context), *_other_columns(context)])
    made = (
        pd.Series(make(), rows.index, name=name, copy=False)
        for name, make in recipes.items()
        if wanted(name)
    )
    return given + [each.astype(float) if each.dtype.kind in "iub" else each for each in made]


def derived_from_known(study: FeatureSettings) -> list[str]:
    return [name for known in study.known for name in _names_from(known, study)]


def _names_from(known: str, study: FeatureSettings) -> list[str]:
    return [f"{study.target}_with_same_{known}", *(f"{known}_{how}" for how in COMPARISONS)]


def _calendar(context: ForecastContext) -> Recipes:
    chosen, time, step = context.study.history, context.study.time, context.step
    for part in _given(chosen.calendar, step.calendar + step.yearly * chosen.automatic):
        yield f"{time}_{part}", partial(context.calendar, part)
    if context.study.holidays:
        yield f"{time}_days_to_holiday", lambda: context.holidays[0]
        yield f"{time}_days_since_holiday", lambda: context.holidays[1]


def _own_past(context: ForecastContext) -> Recipes:
    study, step, past = context.study, context.step, context.past
    chosen, y, extra = study.history, study.target, study.history.automatic
    spans, more_spans = (
        [step.short, step.long],
        [2, 4, 2 * step.short, 4 * step.long, 13 * step.long],
    )
    relative = partial(_relative, context)
    for lag in _given(chosen.lags, step.lags):
        yield f"{y}_lag_{lag}", relative(past.lag, lag)
    for span in _given(chosen.means, sorted({*spans, *more_spans * extra})):
        yield f"{y}_mean_{span}", relative(past.mean, span, not extra)
    for span in _given(chosen.spreads, spans * extra):
        yield f"{y}_spread_{span}", relative(past.spread, span, not extra, shifted=False)
    for span in _given(chosen.zeros, spans * extra):
        yield f"{y}_zeros_{span}", partial(_share_of_zeros, past, span)
    for name in _given(chosen.forecasts, ["croston"] * extra):
        yield f"{y}_{name}", relative(_statistical, context, name)
    if (study.horizon or 1) > 1:
        yield f"{study.time}_lead", lambda: context.period - context.origin
    for span in (1, step.short, 2 * step.short) if chosen.pooled else ():
        yield f"{y}_pooled_{span}", partial(_pooled, context, span)
    if extra:
        for cycle, count in step.cycles:
            yield f"{y}_lag_{cycle}_mean_{count}", relative(past.cycle_mean, cycle, count)
        yield f"{y}_size", lambda: context.size
        yield f"{y}_age", lambda: np.minimum(past.age(), step.long)
        yield f"{y}_since_nonzero", lambda: context.nonzero.since()


def _other_columns(context: ForecastContext) -> Recipes:
    study, table = context.study, context.panel.table
    for name in free_columns(list(table), study):
        yield f"{name}_last", partial(context.last_seen, name)
    if study.stockouts:
        yield f"{study.target}_stockouts", lambda: context.stockout_share
    for known in study.known if study.history.automatic else ():
        alike, *compared = _names_from(known, study)
        yield alike, _relative(context, _like_for_like, context, known)
        if table[known].dtype == float:
            for name, how in zip(compared, COMPARISONS, strict=True):
                yield name, partial(_compared, context, known, how)


def _given[T](chosen: list[T] | None, usual: list[Any]) -> list[T]:
    return usual if chosen is None else chosen


def _relative(
    context: ForecastContext, make: Callable[..., Floats], *given: Any, shifted: bool = True
) -> Callable[[], Floats]:
    """A recipe for `make(*given)`, in each row's own frame."""

    def recipe() -> Floats:
        if context.study.history.scaling == "none":
            return make(*given)
        shift, scale = context.frame
        return (make(*given) - shift * shifted) / np.where(scale > 0, scale, np.nan)

    return recipe


def _share_of_zeros(past: Windows, span: int) -> Floats:
    return past.of(np.where(past.seen, past.grid == 0, np.nan)).mean(span)


def _statistical(context: ForecastContext, name: str) -> Floats:
    if name == "current":
        return context.rows[context.study.current].to_numpy()
    return context.baselines[name]


def _pooled(context: ForecastContext, span: int) -> Floats:
    """How all the series together have lately stood against their level."""
    means = pd.DataFrame(context.past.grid).mean().to_numpy()
    together = Windows(means[None], 0 * context.series, context.period, context.origin)
    return ratio(together.mean(span), together.mean(context.step.long))


def _compared(context: ForecastContext, name: str, how: str) -> Floats:
    """A known column's planned value, against its own past."""
    panel, step, planned = context.panel, context.step, context.rows[name].to_numpy()
    before = context.past.of(panel.grid(panel.table[name].to_numpy(float)))
    if how == "less_last_season":
        return planned - before.lag(step.season)
    usual = before.mean(step.short if how == "less_recent" else step.long)
    if how == "over_usual":
        return planned / np.where((usual > 0) & (planned > 0), usual, np.nan)
    return planned - usual


def _like_for_like(context: ForecastContext, name: str) -> Floats:
    """The recent mean of the periods when a known column was as it will be: on promotion, say."""
    column, planned, past = context.panel.table[name], context.rows[name], context.past
    known, means = context.known[name], np.full(len(planned), np.nan)
    for before, now in zip(known.matches(column), known.matches(planned), strict=True):
        alike = np.where(context.panel.grid(before) == 1, past.grid, np.nan)
        means = np.where(now, past.of(alike).mean(2 * context.step.long), means)
    return means
