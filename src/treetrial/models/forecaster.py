"""A tree cannot follow a series beyond the values that it has seen. Relative to its own level, it can."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import COUNT_LOSSES, Model, ModelConfig, load_model, make_model

# Weights of scale² would give plain squared error, and leave the largest series to teach all.
EMPHASIS = 1.5


class Forecaster(Model):
    """Fits a model to (target - shift) / scale. A row with no history gets the training mean."""

    saved = ("mean", "floored")

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(replace(config, name="forecaster"))
        self._own, self.floored = config, config.floored

    def fit(self, train: Rows, valid: Rows) -> None:
        self.mean, config = float(train.target.mean()), self._own
        counts = config.loss in COUNT_LOSSES
        train, valid = (_relative(rows, EMPHASIS - counts / 2) for rows in (train, valid))
        if counts and (train.references["shift"].any() or train.target.max() <= 0):
            config = replace(config, params=config.params | {"loss": "squared_error"})
        self.inner = make_model(config)
        self.inner.fit(train, valid)
        self.chosen, self.curve = self.inner.chosen, self.inner.curve

    def predict(self, rows: Inputs) -> Floats:
        links = rows.references
        predicted = self.inner.predict(rows) * links["scale"].to_numpy() + links["shift"].to_numpy()
        predicted = np.where(np.isnan(predicted), self.mean, predicted)
        return rows.floored(predicted) if self.floored else predicted

    def gains(self, rows: Inputs) -> Floats:
        return self.inner.gains(rows)

    @property
    def explains(self) -> bool:
        return self.inner.explains

    def contributions(self, rows: Inputs) -> Floats:
        return self.inner.contributions(rows)

    def _write(self, folder: Path) -> None:
        self.inner.save(folder / "relative")

    def _read(self, folder: Path) -> None:
        self.inner = load_model(folder / "relative", self.config.threads)


def _relative(rows: Rows, emphasis: float) -> Rows:
    usable = np.flatnonzero(rows.references["scale"] > 0)
    if not len(usable):
        return replace(rows, target=np.ones(len(rows.target)))
    rows = rows.take(usable) if len(usable) < len(rows.target) else rows
    links = rows.references[["shift", "scale"]]
    weights = (links["scale"] / links["scale"].max()).clip(lower=1e-12) ** emphasis
    return Rows(
        rows.features,
        links if (weights == 1).all() else links.assign(weight=weights.to_numpy() / weights.mean()),
        ((rows.target - links["shift"].to_numpy()) / links["scale"].to_numpy()).clip(-1e30, 1e30),
    )
