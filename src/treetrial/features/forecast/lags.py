"""Features from a series' own past."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, ratio
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.forecast.windows import Windows
from treetrial.features.transformers import Features


def lags(context: ForecastContext) -> Features:
    study, step, past = context.study, context.step, context.past
    chosen, y, extra = study.history, study.target, study.history.automatic
    spans = [step.short, step.long]
    more_spans = [2, 4, 2 * step.short, 4 * step.long, 13 * step.long]
    relative = context.relative
    for lag in _given(chosen.lags, step.lags):
        yield f"{y}_lag_{lag}", relative(past.lag, lag)
    for span in _given(chosen.means, sorted({*spans, *more_spans * extra})):
        yield f"{y}_mean_{span}", relative(past.mean, span, not extra)
    for span in _given(chosen.spreads, spans * extra):
        yield f"{y}_spread_{span}", relative(past.spread, span, not extra, shifted=False)
    for span in _given(chosen.zeros, spans * extra):
        yield f"{y}_zeros_{span}", partial(past.share_of_zeros, span)
    for name in _given(chosen.forecasts, ["croston"] * extra):
        yield f"{y}_{name}", relative(_statistical, context, name)
    if (study.horizon or 1) > 1:
        yield f"{study.time}_lead", lambda: context.period - context.origin
    for span in (1, step.short, 2 * step.short) if chosen.pooled else ():
        yield f"{y}_pooled_{span}", partial(_pooled, context, span)
    if extra:
        for cycle, count in step.cycles:
            yield f"{y}_lag_{cycle}_mean_{count}", relative(past.cycle_mean, cycle, count)
        if context.scaling != "residual":
            yield f"{y}_size", lambda: context.size
        oldest = step.long if context.format_1 else max(step.long, 3 * step.season)
        yield f"{y}_age", lambda: np.minimum(context.age, oldest)
        yield f"{y}_since_nonzero", lambda: context.nonzero.since()


def _given[T](chosen: list[T] | None, usual: list[Any]) -> list[T]:
    return usual if chosen is None else chosen


def _statistical(context: ForecastContext, name: str) -> Floats:
    """One of the baselines' forecasts, or else the user's own."""
    found = context.baselines.get(name)
    return context.rows[context.study.current].to_numpy() if found is None else found


def _pooled(context: ForecastContext, span: int) -> Floats:
    """How all the series together have lately stood against their level."""
    means = pd.DataFrame(context.past.grid).mean().to_numpy()
    together = Windows(means[None], 0 * context.series, context.period, context.origin)
    return ratio(together.mean(span), together.mean(context.step.long))
