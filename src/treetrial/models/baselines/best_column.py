"""The baseline that a person with a spreadsheet would try: a linear model of one column."""

from dataclasses import replace

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.baselines.linear import Linear
from treetrial.models.losses import main_loss
from treetrial.models.spec import CLASSES, ModelSpec
from treetrial.streams import stream

MOST_ROWS = 20_000

SPECS = [
    ModelSpec(
        "best_column",
        "BestColumn",
        "baseline",
        most_cells=3_000_000,
        folds=False,
        reads_features=True,
        benchmark_for=CLASSES,
        rank=1,
    )
]


class BestColumn(Linear):
    """Columns compete on halves of the training rows, so one that only memorises loses."""

    saved = (*Linear.saved, "column")

    def fit(self, train: Rows, valid: Rows) -> None:
        halves = self._halves(train)
        losses = [self._held_out_loss(train, name, halves) for name in train.features]
        self.chosen = {"column": int(np.argmin(losses))}
        self.column = train.features.columns[self.chosen["column"]]
        super().fit(replace(train, features=train.features[[self.column]]), valid)

    def _halves(self, train: Rows) -> tuple[Ints, Ints]:
        rows = stream(self.config.seed, "best_column").permutation(len(train.target))
        first, second = rows[0:MOST_ROWS:2], rows[1:MOST_ROWS:2]
        # Both halves get one row of each class, however rare.
        shared = train.first_of_each_class() if self.config.n_classes else rows[:0]
        return np.union1d(first, shared), np.union1d(second, shared)

    def _held_out_loss(self, train: Rows, name: str, halves: tuple[Ints, Ints]) -> float:
        alone = replace(train, features=train.features[[name]])
        first, second = map(alone.take, halves)
        model, loss = Linear(replace(self.config, class_weights=None)), 0.0
        for fitted, held in (first, second), (second, first):
            model.fit(fitted, fitted)
            loss += main_loss(held.target, model.predict(held), held.weights)
        return loss

    def contributions(self, rows: Inputs) -> Floats:
        own = super().contributions(replace(rows, features=rows.features[[self.column]]))
        return own * (rows.features.columns == self.column)[:, None]

    def predict(self, rows: Inputs) -> Floats:
        return super().predict(replace(rows, features=rows.features[[self.column]]))
