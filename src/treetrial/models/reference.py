"""Predictions that come with the rows: the naive forecasts, and a generator's truth."""

import numpy as np

from treetrial.arrays import Floats
from treetrial.models.constant import Constant
from treetrial.tables.dataset import Inputs


class Reference(Constant):
    """A series with no past gets the training mean."""

    def predict(self, rows: Inputs) -> Floats:
        given = rows.references[self.setup.name].to_numpy()
        if self.setup.n_classes == 2:
            return np.column_stack([1 - given, given])
        return np.where(np.isnan(given), self.value, given)
