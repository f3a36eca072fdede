"""Metrics of quantities."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treetrial.arrays import Floats, ratio
from treetrial.evaluation.metrics.base import Metric, Sample


def rmse(rows: Sample) -> Floats:
    return np.sqrt(rows.weights.means(np.square(rows.error)))


def mae(rows: Sample) -> Floats:
    return rows.weights.means(np.abs(rows.error))


def wape(rows: Sample) -> Floats:
    return ratio(rows.weights.totals(np.abs(rows.error)), rows.weights.totals(np.abs(rows.target)))


def bias(rows: Sample) -> Floats:
    return ratio(rows.weights.totals(rows.error), rows.weights.totals(rows.target))


def rmsse(rows: Sample) -> Floats:
    assert rows.scales
    return _mean_over_series(rows, ratio(rows.error**2, rows.scales.square), np.sqrt)


def mase(rows: Sample) -> Floats:
    assert rows.scales
    return _mean_over_series(rows, ratio(np.abs(rows.error), rows.scales.error), np.asarray)


def _mean_over_series(rows: Sample, errors: Floats, finish: Callable[[Floats], Floats]) -> Floats:
    """A series that has never changed has no scale, and is left out. Each counts by its mean weight."""
    assert rows.scales
    usable = rows.scales.error > 0
    counts = rows.weights.totals_by(rows.scales.series, usable.astype(int))
    sums = rows.weights.totals_by(rows.scales.series, np.where(usable, errors, 0))
    plain = replace(rows.weights, rows=None).totals_by(rows.scales.series, usable.astype(int))
    shares = ratio(counts, plain)
    return ratio(np.nansum(shares * finish(ratio(sums, counts)), axis=1), np.nansum(shares, axis=1))


METRICS = [
    Metric("rmse", "RMSE", rmse, "quantities", loss="squared_error", main=True),
    Metric("mae", "MAE", mae, "quantities", loss="absolute_error"),
    Metric("wape", "WAPE", wape, "quantities", loss="absolute_error"),
    Metric("bias", "bias", bias, "quantities", "zero", (-np.inf, np.inf)),
    Metric("rmsse", "RMSSE", rmsse, "series", loss="squared_error"),
    Metric("mase", "MASE", mase, "series", loss="absolute_error"),
]
