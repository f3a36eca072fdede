"""Zero-shot forecasts by Chronos-2 (Ansari and others 2025), from each series' own past alone."""

from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, filled
from treetrial.errors import InputError
from treetrial.features.forecast.context import ForecastContext
from treetrial.threads import map_in_threads

DECILES = [each / 10 for each in range(1, 10)]
FEWEST_PERIODS, CYCLES = 512, 6  # It sees so many periods, or so many cycles if that is more.
BATCH = 16


@cache
def _pipeline(source: str) -> Any:
    try:
        import torch
        from chronos import Chronos2Pipeline
    except ModuleNotFoundError:
        raise InputError("'chronos' needs: pip install 'treetrial[chronos]'") from None
    # Threads take whole batches, so that no sum depends on their number.
    torch.set_num_threads(1)
    try:
        return Chronos2Pipeline.from_pretrained(source)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"chronos: cannot load the model {source!r}: {reason}") from None


def chronos_forecasts(context: ForecastContext, wanted: Flags) -> Floats:
    """The mean of its deciles, for the rows that are wanted. One with no history gets Theta's."""
    model, study = _pipeline(str(context.study.chronos)), context.study
    furthest, grid = study.gap + (study.horizon or 1), context.past.grid
    window, lead = (
        max(FEWEST_PERIODS, CYCLES * context.step.season),
        context.period - context.origin,
    )
    rows = np.flatnonzero(wanted & (context.age > 0) & (lead <= furthest))
    which, pairs = pd.factorize(context.origin[rows] * len(grid) + context.series[rows], sort=True)
    firsts = (~np.isnan(grid)).argmax(axis=1)

    def forecast(batch: int) -> Floats:
        places = zip(*np.divmod(pairs[batch : batch + BATCH], len(grid)), strict=True)
        pasts = [grid[at, max(firsts[at], now + 1 - window) : now + 1].copy() for now, at in places]
        deciles, _ = model.predict_quantiles(pasts, furthest, DECILES)
        return np.array([each[0].numpy().mean(axis=1) for each in deciles], float)

    found = np.full(len(lead), np.nan)
    if len(rows):
        batches = map_in_threads(forecast, range(0, len(pairs), BATCH), context.threads)
        found[rows] = np.concatenate(batches)[which, lead[rows] - 1]
    found = filled(np.maximum(found, context.floor), context.baselines["theta"])
    return np.where(context.closed, 0, found)
