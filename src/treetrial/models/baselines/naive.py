"""Predictions that come with the rows: the naive and statistical forecasts, and a generator's truth."""

from typing import Any

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs
from treetrial.models.baselines.constant import Constant
from treetrial.models.spec import SERIES, ModelSpec


def _naive(name: str, **others: Any) -> ModelSpec:
    return ModelSpec(name, "Precomputed", "baseline", tasks=SERIES, rank=4, **others)


def _member(name: str, prior: tuple[float, float], **others: Any) -> ModelSpec:
    return _naive(name, joins=("blend",), prior=prior, **others)


SPECS = [
    _naive("last_value"),
    _member("seasonal_naive", (0, 0), benchmark_for=SERIES),
    _member("trailing_mean", (0, 0), fallback_for=SERIES),
    _member("moving_average", (0, 0.5)),
    _member("croston", (0, 0)),
    _member("ets", (1.5, 0.5), on_request=True, portfolio_for=SERIES),
    _member("theta", (1.5, 0.5), on_request=True, portfolio_for=SERIES),
    _member("chronos", (5, 3), needs="chronos"),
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
