"""The baseline that is in use today: a column of the user's own scores, flags or forecasts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.baselines.linear import Linear
from treetrial.models.spec import CLASSES, ModelSpec
from treetrial.spread import robust_spread

SPECS = [
    ModelSpec(
        "current",
        "Current",
        "baseline",
        folds=False,
        served=False,
        needs="current",
        benchmark_for=CLASSES,
        rank=3,
    )
]


class Current(Linear):
    """A quantity is taken as it is. A score or a flag becomes a probability, in the same order."""

    saved = ("unit", "mean")

    def fit(self, train: Rows, valid: Rows) -> None:
        given, self.mean = train.metadata.baselines["current"].dropna(), float(train.target.mean())
        self.unit = robust_spread(given.to_numpy()) if given.dtype == float and len(given) else 1.0
        if self.config.n_classes:
            super().fit(replace(train, features=self._column(train)), valid)

    def _column(self, rows: Inputs) -> pd.DataFrame:
        given = rows.metadata.baselines[["current"]]
        # A long tail would reach probabilities of exactly 1, and tie there.
        return np.arcsinh(given / self.unit) if given["current"].dtype == float else given

    @property
    def explains(self) -> bool:
        return False

    def predict(self, rows: Inputs) -> Floats:
        if self.config.n_classes:
            return super().predict(replace(rows, features=self._column(rows)))
        ready = rows.metadata.baselines
        # For a forecast, the mean of all the series would make a blank look far worse than it is.
        stand_in = ready.get("moving_average", np.nan)
        given = np.where(ready["current"].isna(), stand_in, ready["current"])
        return np.where(np.isnan(given), self.mean, given)
