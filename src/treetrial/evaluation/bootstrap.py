"""95% intervals by the bootstrap. Rows that depend on each other are drawn together."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from treetrial.arrays import Floats, Ints
from treetrial.evaluation.metrics.weights import BootstrapWeights
from treetrial.features.dataset import Dataset, Rows
from treetrial.streams import stream

MOST_CELLS = 4_000_000
MOST_UNITS = 2000
RESAMPLES = 400, 1000


def resample_test_rows(dataset: Dataset, seed: int) -> Bootstrap:
    return resample(dataset.rows("test"), seed)


def resample(rows: Rows, seed: int) -> Bootstrap:
    return Bootstrap.of(units_of(rows), seed, rows.weights)


def units_of(rows: Rows) -> Ints:
    """A number for each row, shared by the rows of one group, or of one block of time."""
    metadata = rows.metadata
    if metadata.group is not None:
        return pd.factorize(metadata.group)[0]
    if metadata.time is None:
        return np.arange(len(rows.target))
    moment = metadata.time.rank(method="dense").fillna(1).to_numpy(int) - 1
    moments = moment.max() + 1
    # Forecast errors overlap for a whole horizon. Five blocks are the fewest that show a spread.
    length = min(max(round(moments ** (1 / 3)), metadata.horizon), max(1, moments // 5))
    return moment * (moments // length) // moments


@dataclass(frozen=True)
class Bootstrap(BootstrapWeights):
    @classmethod
    def of(cls, units: Ints, seed: int, weights: Floats | None = None) -> Bootstrap:
        random = stream(seed, "bootstrap")
        # Independent units stay so when bundled at random, and a few thousand show the spread.
        if (count := int(units.max()) + 1) > MOST_UNITS:
            units, count = (random.permutation(count) % MOST_UNITS)[units], MOST_UNITS
        counts = np.ones((1 + int(np.clip(MOST_CELLS // len(units), *RESAMPLES)), count))
        for row in counts[1:]:
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)
        return cls(counts, units, rows=weights)

    def among(self, rows: Ints) -> Bootstrap:
        weights = None if self.rows is None else self.rows[rows]
        return Bootstrap(self.counts, self.units[rows], rows=weights)

    @cached_property
    def _unit_count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.units)))

    def interval(self, values: Floats) -> tuple[float, float, float]:
        """The estimate and its limits, from a metric's value in each resample.

        With few units the percentiles are too close, so they are stretched as Student's t stretches z.
        """
        estimate, drawn, units = float(values[0]), values[1:], self._unit_count
        if units < 2 or not np.isfinite(drawn).any():
            return estimate, math.nan, math.nan
        stretch = stdtrit(units - 1, 0.975) / ndtri(0.975) * math.sqrt(units / (units - 1))
        low, high = estimate + stretch * (np.nanquantile(drawn, [0.025, 0.975]) - estimate)
        return estimate, float(min(low, estimate)), float(max(high, estimate))
