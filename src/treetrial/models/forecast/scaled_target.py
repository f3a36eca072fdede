"""A tree cannot follow a series beyond the values that it has seen. Relative to its own level, it can."""

from dataclasses import replace

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, filled, ratio
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import COUNT_LOSSES, ModelConfig, Wrapper, make_model
from treetrial.models.spec import ModelSpec

# Weights of scale² would give plain squared error, and leave the largest series to teach all.
EMPHASIS = 1.5
LEAST_LEVEL = 0.2  # of a series' size
MOST_ERRORS = 20  # A target is cut off so many expected errors from its shift.
MOST_PRECISION = 30
FADING = 2  # The oldest rows count for exp(-FADING) of the latest.

SPECS = [ModelSpec("forecaster", "ScaledTarget", "part")]  # as saved models name it


class ScaledTarget(Wrapper):
    """Fits a model to (target - shift) / scale; or, if it needs amounts, to the target over its level.

    A row that has neither gets the training mean.
    """

    saved = ("mean", "floored", "in_ratios")
    in_ratios = False

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(replace(config, name="forecaster"))
        self._own, self.floored = config, config.floored

    def fit(self, train: Rows, valid: Rows) -> None:
        self.mean, config = float(train.target.mean()), self._own
        counts = config.loss in COUNT_LOSSES
        self.in_ratios = (counts or config.spec.needs_amounts) and bool(train.panel.shift.any())
        train, valid = (self._relative(rows, counts) for rows in (train, valid))
        if counts and train.target.max() <= 0:
            config = replace(config, params=config.params | {"loss": "squared_error"})
        self.inner = make_model(config)
        self.inner.fit(train, valid)
        self.chosen, self.curve = self.inner.chosen, self.inner.curve

    def predict(self, rows: Inputs) -> Floats:
        shift, scale = self._units(rows)
        predicted = filled(self.inner.predict(rows) * scale + shift, self.mean)
        return rows.floored(predicted) if self.floored else predicted

    def _units(self, rows: Inputs) -> tuple[Floats, Floats]:
        shift, scale = rows.panel.shift.to_numpy(), rows.panel.scale.to_numpy()
        if not self.in_ratios:
            return shift, scale
        # A level below zero has no ratio, so it stands as it is.
        usable = (scale > 0) & (shift >= 0)
        level = np.maximum(shift, LEAST_LEVEL * rows.panel.size.to_numpy())
        return np.where(usable, 0, shift), np.where(usable, level, 0)

    def _relative(self, rows: Rows, counts: bool) -> Rows:
        usable = np.flatnonzero(self._units(rows)[1] > 0)
        if not len(usable):
            return replace(rows, target=np.full(len(rows.target), float(self.in_ratios)))
        rows = rows.take(usable) if len(usable) < len(rows.target) else rows
        (shift, scale), target, weights = self._units(rows), rows.target, np.ones(len(usable))
        if self._own.scaled_errors:
            target, weights = _evened(rows, scale)
        else:
            weights = (scale / scale.max()).clip(min=1e-12) ** (EMPHASIS - counts / 2)
        weights = weights * (1 if rows.weights is None else rows.weights)
        even = (weights == weights[0]).all()
        weight = None if even else pd.Series(weights / weights.mean(), rows.features.index)
        relative = ((target - shift) / scale).clip(-1e30, 1e30)
        return Rows(rows.features, replace(rows.panel, weight=weight), relative)


def _evened(rows: Rows, scale: Floats) -> tuple[Floats, Floats]:
    """Targets and weights by which every series counts alike, however wild its errors are."""
    panel = rows.panel
    error = filled(np.where(panel.spread > 0, panel.spread, np.nan), scale)
    centre, reach = (
        np.where(panel.shift == 0, panel.size, panel.shift),
        error / (1.01 - panel.zeros),
    )
    target = rows.target.clip(centre - MOST_ERRORS * reach, centre + MOST_ERRORS * reach)
    squares = pd.Series(((target - centre) / error) ** 2).groupby(panel.series.to_numpy())
    precision = np.minimum(ratio(scale, error), MOST_PRECISION)
    age = (panel.period.max() - panel.period.to_numpy()) / (np.ptp(panel.period) + 1)
    precision *= np.exp(-FADING * age)
    return np.asarray(target), precision / np.sqrt(squares.transform("mean").to_numpy() + 0.1)
