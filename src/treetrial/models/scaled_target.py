"""A tree cannot follow a series beyond the values that it has seen. Relative to its own level, it can."""

from dataclasses import replace

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import COUNT_LOSSES, ModelConfig, Wrapper, make_model
from treetrial.models.spec import ModelSpec

# Weights of scale² would give plain squared error, and leave the largest series to teach all.
EMPHASIS = 1.5

SPECS = [ModelSpec("forecaster", "ScaledTarget", "part")]  # as saved models name it


class ScaledTarget(Wrapper):
    """Fits a model to (target - shift) / scale. A row with no history gets the training mean."""

    saved = ("mean", "floored")

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(replace(config, name="forecaster"))
        self._own, self.floored = config, config.floored

    def fit(self, train: Rows, valid: Rows) -> None:
        self.mean, config = float(train.target.mean()), self._own
        counts = config.loss in COUNT_LOSSES
        train, valid = (_relative(rows, EMPHASIS - counts / 2) for rows in (train, valid))
        if counts and (train.panel.shift.any() or train.target.max() <= 0):
            config = replace(config, params=config.params | {"loss": "squared_error"})
        self.inner = make_model(config)
        self.inner.fit(train, valid)
        self.chosen, self.curve = self.inner.chosen, self.inner.curve

    def predict(self, rows: Inputs) -> Floats:
        panel = rows.panel
        predicted = self.inner.predict(rows) * panel.scale.to_numpy() + panel.shift.to_numpy()
        predicted = np.where(np.isnan(predicted), self.mean, predicted)
        return rows.floored(predicted) if self.floored else predicted


def _relative(rows: Rows, emphasis: float) -> Rows:
    usable = np.flatnonzero(rows.panel.scale > 0)
    if not len(usable):
        return replace(rows, target=np.ones(len(rows.target)))
    rows = rows.take(usable) if len(usable) < len(rows.target) else rows
    scale, shift = rows.panel.scale, rows.panel.shift
    weights = (scale / scale.max()).clip(lower=1e-12) ** emphasis
    panel = replace(rows.panel, weight=None if (weights == 1).all() else weights / weights.mean())
    target = ((rows.target - shift.to_numpy()) / scale.to_numpy()).clip(-1e30, 1e30)
    return Rows(rows.features, panel, target)
