"""The linear baseline: logistic or ridge regression."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge

from treetrial.arrays import Floats
from treetrial.models.base import Model
from treetrial.tables.dataset import Inputs, Rows


class Linear(Model):
    """Numbers are standardised, with a flag where missing; each level gets a column."""

    def fit(self, train: Rows, valid: Rows) -> None:
        numbers = train.features.select_dtypes(float)
        self.mean, self.spread = numbers.mean(), numbers.std().replace(0, 1)
        self.gappy = numbers.isna().any().to_numpy()
        self.estimator = (
            LogisticRegression(max_iter=1000) if self.setup.n_classes else Ridge(tol=1e-8)
        )
        self.estimator.fit(self._matrix(train), train.target, self.setup.weights(train))

    def _matrix(self, rows: Inputs) -> Floats | sparse.csr_array:
        numbers = ((rows.features[self.mean.index] - self.mean) / self.spread).to_numpy(float)
        dense = np.hstack([np.nan_to_num(numbers), np.isnan(numbers[:, self.gappy])])
        levels = [_one_hot(column) for _, column in rows.features.select_dtypes("category").items()]
        return sparse.hstack([dense, *levels], format="csr") if levels else dense

    def predict(self, rows: Inputs) -> Floats:
        predict = self.estimator.predict_proba if self.setup.n_classes else self.estimator.predict
        return predict(self._matrix(rows))


def _one_hot(column: pd.Series) -> sparse.csr_array:
    rows, width = len(column), len(column.cat.categories) + 1
    codes = column.cat.codes.to_numpy(np.int32) + 1
    return sparse.csr_array((np.ones(rows), codes, np.arange(rows + 1)), (rows, width))
