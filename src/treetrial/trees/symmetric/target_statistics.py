"""Ordered target statistics: running means in which a row sees only the rows before it."""

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.compiling import kernel


def ordered_statistics(
    levels: Ints, y: Floats, weights: Floats, strength: float, prior: float = np.nan
) -> tuple[Floats, Floats]:
    """(sum of earlier targets in the level + strength x prior) / (their weight + strength).

    Returns each row's statistic, and the one that a further row of each level, or of a new level,
    would get. With no `prior`, it is the mean of all the earlier rows: the overall mean would hold
    the row's own label. The first row's statistic is then missing.
    """
    statistics, totals = np.empty(len(y)), np.zeros((levels.max() + 2, 2))
    _accumulate(levels, y, weights, float(strength), float(prior), totals, statistics)
    prior = float(np.average(y, weights=weights)) if np.isnan(prior) else prior
    return statistics, (totals[:, 0] + strength * prior) / (totals[:, 1] + strength)


@kernel
def _accumulate(
    levels: Ints, y: Floats, w: Floats, strength: float, prior: float, totals: Floats, out: Floats
) -> None:
    total = weight = 0.0
    for row in range(len(y)):
        level, centre = totals[levels[row]], total / weight if prior != prior else prior
        out[row] = (level[0] + strength * centre) / (level[1] + strength)
        level[0] += w[row] * y[row]
        level[1] += w[row]
        total, weight = total + w[row] * y[row], weight + w[row]
