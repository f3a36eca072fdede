"""The baseline that ignores every column: the class prior, or the mean."""

from typing import Any

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import Model
from treetrial.models.spec import CLASSES, QUANTITIES, ModelSpec


def _constant(name: str, **others: Any) -> ModelSpec:
    return ModelSpec(name, "Constant", "baseline", joins=("blend",), prior=None, rank=0, **others)


SPECS = [
    _constant("prior", tasks=CLASSES, fallback_for=CLASSES),
    _constant("mean", tasks=QUANTITIES, fallback_for=("regression",)),
]


class Constant(Model):
    saved = ("value",)

    def fit(self, train: Rows, valid: Rows) -> None:
        if self.config.n_classes:
            totals = np.bincount(train.target, self.config.weights(train), self.config.n_classes)
            self.value: Any = (totals / totals.sum()).tolist()
        else:
            self.value = float(np.average(train.target, weights=train.weights))

    def predict(self, rows: Inputs) -> Floats:
        return np.full((len(rows.features), *np.shape(self.value)), self.value)
