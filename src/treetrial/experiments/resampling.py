"""95% intervals by the bootstrap. Rows that depend on each other are drawn together."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from treetrial.arrays import Floats, Ints
from treetrial.streams import stream
from treetrial.study import FeatureSettings
from treetrial.tables.dataset import Dataset

MOST_CELLS = 4_000_000
RESAMPLES = range(200, 1001)


def resample_test_rows(dataset: Dataset, study: FeatureSettings) -> "Resamples":
    return Resamples.of(units_of(dataset.rows("test").references, study.horizon), study.seed)


def units_of(links: pd.DataFrame, horizon: int | None) -> Ints:
    """A number for each row, shared by the rows of one group, or of one block of time."""
    if "group" in links:
        return pd.factorize(links["group"])[0]
    if "time" not in links:
        return np.arange(len(links))
    moment = links["time"].rank(method="dense").fillna(1).to_numpy(int) - 1
    moments = moment.max() + 1
    # Forecast errors overlap for a whole horizon. Five blocks are the fewest that show a spread.
    length = min(max(round(moments ** (1 / 3)), horizon or 1), max(1, moments // 5))
    return moment * (moments // length) // moments


@dataclass(frozen=True)
class Resamples:
    counts: (
        Floats  # how often each row is drawn in each resample; the first is the rows as they are
    )
    units: Ints

    @classmethod
    def of(cls, units: Ints, seed: int) -> "Resamples":
        size = int(np.clip(MOST_CELLS // len(units), RESAMPLES[0], RESAMPLES[-1]))
        count, random = int(units.max()) + 1, stream(seed, "bootstrap")
        counts = np.ones((1 + size, len(units)), np.uint8)
        for row in counts[1:]:
            row[:] = np.bincount(random.integers(count, size=count), minlength=count)[units]
        return cls(counts, units)

    def among(self, rows: Ints) -> "Resamples":
        return Resamples(self.counts[:, rows], self.units[rows])

    def totals(self, values: Floats) -> Floats:
        return np.einsum("rn,n->r", self.counts, values)

    def batches(self) -> list[Floats]:
        """The counts, a cache-sized piece at a time."""
        step = max(1, 100_000 // self.counts.shape[1])
        return [self.counts[first : first + step] for first in range(0, len(self.counts), step)]

    def interval(self, values: Floats) -> tuple[float, float, float]:
        """The estimate and its limits, from a metric's value in each resample.

        With few units the percentiles are too close, so they are stretched as Student's t stretches z.
        """
        estimate, drawn, units = float(values[0]), values[1:], len(pd.unique(self.units))
        if units < 2 or not np.isfinite(drawn).any():
            return estimate, math.nan, math.nan
        stretch = stdtrit(units - 1, 0.975) / ndtri(0.975) * math.sqrt(units / (units - 1))
        low, high = estimate + stretch * (np.nanquantile(drawn, [0.025, 0.975]) - estimate)
        return estimate, float(min(low, estimate)), float(max(high, estimate))
