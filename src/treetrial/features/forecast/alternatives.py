"""Other forecasts of the same row. Each is a feature: how far it lies from that of ETS and Theta."""

from functools import partial

import numpy as np

from treetrial.arrays import Floats, Ints, ratio
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.transformers import Features

MOST_GROWTH, CYCLES = 3, 5
PARTS = {"ets": "ets", "flat": "without_trend", "drift": "with_drift", "plain": "without_season"}


def alternatives(context: ForecastContext) -> Features:
    if context.scaling != "residual" or not context.study.history.automatic:
        return
    y, step, relative, fitted = (
        context.study.target,
        context.step,
        context.relative,
        context.statistical,
    )
    for part, name in PARTS.items():
        yield f"{y}_{name}", relative(getattr, fitted, part)
    for at, span in enumerate(step.spans):
        yield f"{y}_adjusted_mean_{span}", relative(fitted.means.__getitem__, at)
    for cycle in sorted({*step.seasons, step.year} - {1}):
        yield f"{y}_lag_{cycle}_with_growth", relative(_with_growth, context, cycle)
    for season in step.seasons:
        yield f"{y}_lag_{season}_with_change", relative(_with_change, context, season)
        yield f"{y}_lag_{season}_before", relative(context.past.earlier(season).lag, season)
        yield f"{y}_lag_{season}_median", relative(_median, context, season)
        yield f"{y}_lag_{season}_mean_with_growth", relative(_mean_with_growth, context, season)
    if step.year > step.long:
        yield f"{y}_as_last_year", relative(_as_last_year, context)
    if step.year > step.season > 1 and context.rows[context.study.time].dtype.kind == "M":
        day = step.year // 364
        for name, back in ("weekday", step.year), ("date", step.year + day):
            yield f"{y}_as_same_{name}_last_year", relative(_as_same_day, context, back)
    if len(context.panel.ids) > 1 and step.seasons:
        yield f"{y}_panel_season", relative(lambda: fitted.plain * context.panel_season)
    yield f"{y}_alpha", lambda: fitted.alpha
    yield f"{y}_season_strength", lambda: fitted.strength
    yield f"{y}_over_error", partial(_over_error, context)


def _over_error(context: ForecastContext) -> Floats:
    return ratio(*context.shift_and_scale)


def _growth(now: Floats, then: Floats) -> Floats:
    return np.where((now >= 0) & (then > 0), ratio(now, then), np.nan).clip(0, MOST_GROWTH)


def _with_growth(context: ForecastContext, cycle: int) -> Floats:
    """The value some cycles ago, times the growth since the origin's own place in that cycle."""
    past, span = context.past, min(cycle, context.step.long)
    back = _whole_cycles(context, cycle)
    return past.lag(cycle) * _growth(past.mean(span), past.earlier(back).mean(span))


def _with_change(context: ForecastContext, cycle: int) -> Floats:
    """The latest value, plus the change that the same stretch of the last cycle brought."""
    past = context.past
    return past.lag(1) + past.lag(cycle) - past.earlier(_whole_cycles(context, cycle)).lag(1)


def _median(context: ForecastContext, cycle: int) -> Floats:
    """Of the last few cycles, so that one holiday among them does no harm."""
    lags = [context.past.earlier(back * cycle).lag(cycle) for back in range(CYCLES)]
    return _nanmedian(np.array(lags))


def _nanmedian(values: Floats) -> Floats:
    ordered, count = np.sort(values, axis=0), np.isfinite(values).sum(axis=0, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, 0)[0] for at in ((count - 1) // 2, count // 2))
    return (low + high) / 2


def _mean_with_growth(context: ForecastContext, cycle: int) -> Floats:
    past = context.past
    return past.cycle_mean(cycle, CYCLES) * _growth(past.mean(cycle), past.mean(CYCLES * cycle))


def _as_same_day(context: ForecastContext, back: int) -> Floats:
    """The forecast, times how far one day of last year stood out from the weeks around it."""
    week, lead = context.step.season, context.period - context.origin
    days = [context.past.earlier(back + away * week - lead) for away in (0, -2, -1, 1, 2)]
    own, *around = (np.where(back - 2 * week >= lead, each.lag(1), np.nan) for each in days)
    return context.statistical.ets * _growth(own, _nanmedian(np.array(around)))


def _whole_cycles(context: ForecastContext, cycle: int) -> Ints:
    """How far before each row its lag lies."""
    return -((context.origin - context.period) // cycle) * cycle


def _as_last_year(context: ForecastContext) -> Floats:
    """The forecast, times the change that last year brought between the origin and the row's week."""
    past, step = context.past, context.step
    back = context.origin - context.period + step.year - step.short // 2
    then = past.earlier(np.where(back >= 0, back, 2**40)).mean(step.short)
    recent = context.statistical.means[step.spans.index(step.long)]
    return recent * _growth(then, past.earlier(step.year).mean(step.long))
