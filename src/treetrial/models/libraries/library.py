"""What every library adapter needs: a target in units that the library can hold."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.features.encoding import offset_of
from treetrial.models.base import COUNT_LOSSES, Model
from treetrial.spread import median, robust_spread


def by_class(chances: Floats) -> Floats:
    """Of two classes, a library may give only the second's probability."""
    return np.column_stack([1 - chances, chances]) if chances.ndim == 1 else chances


class Library(Model):
    """Libraries round targets to single precision, and XGBoost drops any gain below 1e-6.

    So a target far from zero is shifted, and a tiny or huge one is scaled by a power of two.
    Their other losses work only near unit scale, and so get a standardised target.
    """

    saved: ClassVar[tuple[str, ...]] = ("offset", "scale", "logged")
    offset, scale, logged = 0.0, 1.0, False

    def fit(self, train: Rows, valid: Rows) -> None:
        if not self.config.n_classes:
            self._choose_units(train.target, self.config.weights(train))
            floor = 0 if self.logged else -np.inf
            train, valid = (
                replace(rows, target=np.maximum((rows.target - self.offset) * self.scale, floor))
                for rows in (train, valid)
            )
        self._fit(train, valid)
        squared = self.config.loss == "squared_error"
        self.curve = [loss / self.scale for loss in self.curve] if squared else []

    def _choose_units(self, target: Floats, weights: Floats | None) -> None:
        if self.config.loss in COUNT_LOSSES:
            self.scale, self.logged = 1 / float(np.average(target.clip(0), weights=weights)), True
        elif self.config.loss != "squared_error":
            self.offset, self.scale = median(target, weights), 1 / robust_spread(target, weights)
        elif (spread := target.std()) > 0:
            self.offset = offset_of(target.min(), target.max())
            self.scale = 1.0 if 1 <= spread <= 1e9 else 2.0 ** -np.floor(np.log2(spread))

    def predict(self, rows: Inputs) -> Floats:
        predicted = self._predict(rows).astype(float)
        return (
            by_class(predicted) if self.config.n_classes else predicted / self.scale + self.offset
        )

    def contributions(self, rows: Inputs) -> Floats:
        # Libraries give row by output by feature, with the baseline last.
        count, features = rows.features.shape
        values = np.reshape(self._contributions(rows), (count, -1, features + 1))
        scale = 1 if self.logged else self.scale
        return values[:, :, :-1].transpose(0, 2, 1).astype(float) / scale

    @abstractmethod
    def _contributions(self, rows: Inputs) -> Any: ...

    @abstractmethod
    def _fit(self, train: Rows, valid: Rows) -> None: ...

    @abstractmethod
    def _predict(self, rows: Inputs) -> Floats: ...
