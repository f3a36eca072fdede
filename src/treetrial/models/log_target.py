"""A skewed quantity is learnt as its logarithm, so that a few large values do not teach all."""

from dataclasses import replace

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import ModelConfig, Wrapper, make_model
from treetrial.models.spec import ModelSpec
from treetrial.spread import log_unit, logged

SPECS = [ModelSpec("log_target", "LogTarget", "part")]


class LogTarget(Wrapper):
    """Fits a model to log(1 + target / unit).

    The way back gives the median, which suits absolute error. For squared error it is raised to the
    mean, by the factor that makes the total right on held-out rows (after Duan 1983).
    """

    saved = ("unit", "smearing")

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(replace(config, name="log_target"))
        self._own = config

    def fit(self, train: Rows, valid: Rows) -> None:
        self.unit, self.smearing = log_unit(train.target), self._own.smearing
        self.inner = make_model(self._own)
        self.inner.fit(*(replace(r, target=logged(r.target, self.unit)) for r in (train, valid)))
        if self.smearing is None:
            self.smearing = 1.0 if self._own.wants_median else self._smearing(valid)
        self.chosen = self.inner.chosen | {"smearing": self.smearing}

    def _smearing(self, rows: Rows) -> float:
        actual, medians = 1 + rows.target.clip(0) / self.unit, np.exp(self.inner.predict(rows))
        weights = self.config.weights(rows)
        return float(np.average(actual, weights=weights) / np.average(medians, weights=weights))

    def predict(self, rows: Inputs) -> Floats:
        return self.unit * np.maximum(self.smearing * np.exp(self.inner.predict(rows)) - 1, 0)
