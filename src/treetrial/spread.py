"""How widely values vary, by a measure that a few wild ones cannot inflate."""

import numpy as np

from treetrial.arrays import Floats

# At so many standard deviations, Huber's loss is 95% as efficient as least squares on normal data.
HUBER_DELTA = 1.345


def median(values: Floats, weights: Floats | None = None) -> float:
    return float(np.quantile(values, 0.5, method="inverted_cdf", weights=weights))


def robust_spread(values: Floats, weights: Floats | None = None) -> float:
    """The median deviation, scaled to match a normal's standard one. Never zero."""
    deviations = np.abs(values - median(values, weights))
    return (
        1.4826 * (median(deviations, weights) or float(np.average(deviations, weights=weights)))
        or 1.0
    )
