"""Predictions that come with the rows: the naive forecasts, and a generator's truth."""

from typing import Any

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs
from treetrial.models.baselines.constant import Constant
from treetrial.models.spec import SERIES, ModelSpec


def _naive(name: str, **others: Any) -> ModelSpec:
    return ModelSpec(name, "Precomputed", "baseline", tasks=SERIES, rank=4, **others)


SPECS = [
    _naive("last_value"),
    _naive("seasonal_naive", joins=("blend",), benchmark_for=SERIES),
    _naive("trailing_mean", joins=("blend",), fallback_for=SERIES),
    _naive("moving_average", joins=("blend",)),
    _naive("croston", joins=("blend",)),
    ModelSpec("oracle", "Precomputed", "oracle", folds=False, served=False),
]


class Precomputed(Constant):
    """A series with no past gets the training mean."""

    def predict(self, rows: Inputs) -> Floats:
        given = self._given(rows, self.config.name)
        return np.column_stack([1 - given, given]) if self.config.n_classes == 2 else given

    def _given(self, rows: Inputs, name: str) -> Floats:
        given = rows.metadata.baselines[name].to_numpy()
        return given if self.config.n_classes else np.where(np.isnan(given), self.value, given)
