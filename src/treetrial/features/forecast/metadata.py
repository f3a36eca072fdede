"""A forecast's rows' metadata, from their context."""

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, filled
from treetrial.features.forecast.context import ForecastContext
from treetrial.features.forecast.pretrained import chronos_forecasts
from treetrial.features.metadata import PanelMetadata


def panel_metadata(context: ForecastContext, asked: Flags) -> PanelMetadata:
    """Only the rows that are `asked` for get a pretrained model's forecast, which is slow."""
    past, (shift, scale) = context.past, context.shift_and_scale
    columns = {
        "time": context.rows[context.study.time].array,
        "series": np.append(context.panel.ids, 0)[context.series],
        "period": context.period,
        "origin": context.origin,
        "age": context.age,
        "shift": shift,
        "scale": scale,
        "floor": context.floor,
        "ceiling": np.where(context.idle, 0, np.inf),
        "size": filled(context.size, context.launches[0]),
        "spread": context.spread,
        "zeros": filled(past.share_of_zeros(4 * context.step.long), 0),
        "cycles": context.age / context.step.season,
        "naive_error": context.naive[1],
        "naive_square": context.naive[2],
    }
    if context.study.stockouts:
        columns["stockouts"] = context.stockout_share
    index, baselines = context.rows.index, dict(context.baselines)
    if context.study.chronos:
        baselines["chronos"] = chronos_forecasts(context, asked)
    series = {name: pd.Series(each, index, copy=False) for name, each in columns.items()}
    return PanelMetadata(**series, baselines=pd.DataFrame(baselines, index, copy=False))
