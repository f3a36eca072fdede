"""The linear baseline: logistic or ridge regression."""

from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression, Ridge

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import Model
from treetrial.models.spec import ModelSpec

SPECS = [
    ModelSpec(
        "linear",
        "Linear",
        "baseline",
        most_cells=3_000_000,
        reads_features=True,
        joins=("blend", "stack"),
        prior=None,
        rank=2,
    )
]


class Linear(Model):
    """Numbers are standardised, with a flag where missing; each level gets a column."""

    saved: ClassVar[tuple[str, ...]] = ("means", "spreads", "gappy", "weights", "intercepts")

    def fit(self, train: Rows, valid: Rows) -> None:
        numbers = train.features.select_dtypes(float)
        self.means = numbers.mean().fillna(0).tolist()
        self.spreads = numbers.std().where(numbers.max() > numbers.min(), 1).tolist()
        self.gappy = np.flatnonzero(numbers.isna().any()).tolist()
        if self.config.n_classes:
            estimator = LogisticRegression(max_iter=1000)
        else:
            estimator = Ridge(tol=1e-6, max_iter=200)
        matrix = self._matrix(train)
        directions, used = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1], bool)
        directions[: numbers.shape[1]] = [self.config.monotone.get(name, 0) for name in numbers]
        # A number whose weight goes against its direction is left out, and the rest fitted again.
        while True:
            estimator.fit(
                matrix if used.all() else matrix * used, train.target, self.config.weights(train)
            )
            weights = np.atleast_2d(estimator.coef_) * used
            if not (wrong := weights[0] * directions < 0).any():
                break
            used &= ~wrong
        self.weights, self.intercepts = (
            weights.tolist(),
            np.atleast_1d(estimator.intercept_).tolist(),
        )

    def _matrix(self, rows: Inputs) -> Floats | sparse.csr_array:
        numbers = (rows.features.select_dtypes(float).to_numpy(float) - self.means) / self.spreads
        dense = np.hstack([np.nan_to_num(numbers), np.isnan(numbers[:, self.gappy])])
        levels = [_one_hot(column) for _, column in rows.features.select_dtypes("category").items()]
        return sparse.hstack([dense, *levels], format="csr") if levels else dense

    def contributions(self, rows: Inputs) -> Floats:
        """Each feature's term in the sum."""
        categories = rows.features.select_dtypes("category")
        levels = [len(column.cat.categories) + 1 for _, column in categories.items()]
        numbers = len(self.means)
        level_owner = np.repeat(np.arange(len(levels)) + numbers, levels)
        owner = np.concatenate([np.arange(numbers), self.gappy, level_owner]).astype(int)
        matrix, terms = sparse.csr_array(self._matrix(rows)), np.arange(len(owner))
        by_feature = (sparse.csr_array((each, (terms, owner))) for each in self.weights)
        return np.dstack([(matrix @ weights).toarray() for weights in by_feature])

    def predict(self, rows: Inputs) -> Floats:
        # Unlike BLAS, this adds up each row in the same order whatever the size of the batch.
        scores = sparse.csr_array(self._matrix(rows)) @ np.transpose(self.weights) + self.intercepts
        if self.config.n_classes == 2:
            return expit(scores * [-1, 1])
        return softmax(scores, axis=1) if self.config.n_classes else scores[:, 0]


def _one_hot(column: pd.Series) -> sparse.csr_array:
    rows, width = len(column), len(column.cat.categories) + 1
    codes = column.cat.codes.to_numpy(np.int32) + 1
    return sparse.csr_array((np.ones(rows), codes, np.arange(rows + 1)), (rows, width))
