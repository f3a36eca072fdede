"""How widely values vary, by a measure that a few wild ones cannot inflate; and how unevenly."""

import numpy as np

from treetrial.arrays import Floats

# At so many standard deviations, Huber's loss is 95% as efficient as least squares on normal data.
HUBER_DELTA = 1.345
SKEWED = 1.0


def median(values: Floats, weights: Floats | None = None) -> float:
    return float(np.quantile(values, 0.5, method="inverted_cdf", weights=weights))


def robust_spread(values: Floats, weights: Floats | None = None) -> float:
    """The median deviation, scaled to match a normal's standard one. Never zero."""
    deviations = np.abs(values - median(values, weights))
    return (
        1.4826 * (median(deviations, weights) or float(np.average(deviations, weights=weights)))
        or 1.0
    )


def is_skewed(values: Floats) -> bool:
    """Whether these are amounts with a long upper tail, and mostly above zero."""
    if values.min() < 0 or np.median(values) == 0 or not values.std():
        return False
    return bool(np.mean(((values - values.mean()) / values.std()) ** 3) > SKEWED)


def log_unit(values: Floats) -> float:
    """A unit so small that `logged` is nearly the logarithm, yet keeps zero near the other values."""
    positive = values[values > 0]
    return float(np.quantile(positive, 0.01)) / 2 if len(positive) else 1.0


def logged(values: Floats, unit: float) -> Floats:
    return np.log1p(values.clip(0) / unit)
