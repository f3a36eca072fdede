"""The seasonal naive forecast, whose errors are the scale of all others."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.features.forecast.windows import EVER, Windows

FEWEST_CHANGES = 3  # to tell the size of a series' changes


def seasonal_naive(past: Windows, seasons: list[int]) -> tuple[Floats, Floats, Floats]:
    """Each row's forecast, and the mean size and square of its errors since the first sale.

    Of several seasons, each series takes the one that has served it best. Without any, or while it is
    younger than they are, the last value stands in.
    """
    found = np.full((3, len(past.last())), np.nan)
    launched = np.maximum.accumulate(np.abs(past.grid) > 0, axis=1)
    values = pd.DataFrame(np.where(launched, past.grid, np.nan).T)
    for season in *seasons, 1:
        errors = past.of(values.diff(season).abs().to_numpy().T)
        enough = errors.count() >= max(FEWEST_CHANGES, season / 4)
        size = np.where(enough, errors.mean(EVER), np.nan)
        better = np.isnan(found[1]) | ((size < found[1]) & (season > 1))
        own = past.latest(season), size, errors.of(errors.grid**2).mean(EVER) + 0 * size
        found[1:] = np.where(better, own[1:], found[1:])
        repeats = (season > 1) & better & ~np.isnan(size)
        found[0] = np.where(repeats | np.isnan(found[0]), own[0], found[0])
    return found[0], found[1], found[2]
