"""The cycles of a panel: those of its calendar, and any other that its values show."""

import numpy as np
import pandas as pd

from treetrial.arrays import Floats

MOST_SEASONS, LONGEST = 3, 200
MOST_SERIES, MOST_PERIODS = 40, 1000
FEWEST_CYCLES, FEWEST_PAIRS = 3, 20
DIP = 0.8  # Values a cycle apart differ by at most this share of what others do.


def find_seasons(grid: Floats, known: list[int]) -> list[int]:
    """The shortest first. Each is looked for in what differencing by the others leaves."""
    fullest = np.argsort(np.isnan(grid).sum(axis=1), kind="stable")[:MOST_SERIES]
    values, seasons = pd.DataFrame(grid[fullest, -MOST_PERIODS:].T), list(known)
    values = values.diff(max(known)) if known else values
    while len(seasons) < MOST_SEASONS and (found := _clearest_cycle(values)):
        if any(each % found == 0 for each in seasons):
            break
        values, seasons = values.diff(found), [*seasons, found]
    return sorted(seasons)


def _clearest_cycle(values: pd.DataFrame) -> int | None:
    """The variogram of a trend or a random walk only rises. That of a cycle dips, again and again."""
    values = values.dropna(how="all").loc[:, values.std() > 0]
    longest = min(LONGEST, len(values) // FEWEST_CYCLES)
    if longest < 2 or values.count().sum() < longest * 2 + FEWEST_PAIRS:
        return None
    scaled = values / values.diff().std().where(lambda spread: spread > 0)
    # The spread of the differences, rather than their size, so that a trend adds nothing.
    gaps = pd.Series([0, *(scaled.diff(lag).std().mean() for lag in range(1, 2 * longest + 1))])
    depths = {
        lag: max(gaps[lag], gaps[2 * lag]) / usual
        for lag in range(2, longest + 1)
        if (usual := gaps[1 : 2 * lag].quantile(0.6)) > 0
        and gaps[lag] < DIP * gaps[1:lag].max()
        and gaps[lag] <= min(gaps[lag - 1], gaps[lag + 1])
    }
    deepest = min(depths.values(), default=1.0)
    # A multiple of a cycle dips as far as the cycle does.
    near = [lag for lag, depth in depths.items() if depth <= deepest + 0.2 * (1 - deepest)]
    return min(near) if deepest < DIP - 1 / np.sqrt(values.count().sum()) else None
