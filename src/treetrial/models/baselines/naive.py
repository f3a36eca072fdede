"""Predictions that come with the rows: the naive forecasts, and a generator's truth."""

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs
from treetrial.models.baselines.constant import Constant


class Precomputed(Constant):
    """A series with no past gets the training mean."""

    def predict(self, rows: Inputs) -> Floats:
        given = self._given(rows, self.config.name)
        return np.column_stack([1 - given, given]) if self.config.n_classes == 2 else given

    def _given(self, rows: Inputs, name: str) -> Floats:
        given = rows.references[name].to_numpy()
        return given if self.config.n_classes else np.where(np.isnan(given), self.value, given)
