"""Has a column's distribution moved since training?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from treetrial.arrays import Floats

BINS = 10
MOST_ROWS = 50_000
FEWEST_ROWS = 30


@dataclass(frozen=True)
class Histogram:
    cuts: list[float]  # a number's deciles, or a category's commonest codes
    shares: list[float]
    missing: float

    @classmethod
    def of(cls, column: pd.Series) -> Histogram:
        column = thinned(column)
        if column.dtype == "category":
            cuts = column.dropna().cat.codes.value_counts().index[:BINS].to_numpy()
        else:
            cuts = column.quantile(np.arange(1, BINS) / BINS, "lower").dropna().unique()
        counts = _counts(column, cuts.tolist())
        return cls(cuts.tolist(), (counts / counts.sum()).tolist(), float(column.isna().mean()))

    def drift(self, column: pd.Series) -> float:
        """The population stability index, less what chance alone could give so few rows."""
        counts = _counts(thinned(column), self.cuts)
        now, then, freedom = counts / counts.sum(), np.array(self.shares), len(self.cuts)
        chance = (freedom + 3 * np.sqrt(2 * freedom)) / counts.sum()
        return max(0.0, float(((now - then) * np.log(now / then)).sum() - chance))


def thinned(column: pd.Series) -> pd.Series:
    return column.sample(MOST_ROWS, random_state=0) if len(column) > MOST_ROWS else column


def _counts(column: pd.Series, cuts: list[float]) -> Floats:
    values = column.dropna()
    if column.dtype == "category":
        bins = pd.Index(cuts, int).get_indexer(values.cat.codes) + 1
    else:
        bins = np.searchsorted(cuts, values)
    # Half a row in each bin keeps the logarithm finite.
    return np.bincount(bins, minlength=len(cuts) + 1) + 0.5
