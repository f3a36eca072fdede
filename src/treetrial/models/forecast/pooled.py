"""One linear regression for all the series: it corrects ETS and Theta by the other simple forecasts."""

import numpy as np
from scipy import sparse

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import Model
from treetrial.models.spec import MEMBER_CELLS, SERIES, ModelSpec

LARGEST = 3.0  # Features are in expected errors, and none counts for more than so many.
PENALTY, CORNER, PASSES = 0.2, 0.5, 4

SPECS = [
    ModelSpec(
        "pooled_regression",
        "PooledRegression",
        "baseline",
        tasks=SERIES,
        most_cells=MEMBER_CELLS // 10,
        reads_features=True,
        on_request=True,
        portfolio_for=SERIES,
        joins=("blend",),
        prior=(2, 0),
        rank=2,
    )
]


class PooledRegression(Model):
    """Ridge regression with Huber's loss. A weight may change with the lead, and be larger near zero."""

    saved = ("columns", "usual_lead", "weights")

    def fit(self, train: Rows, valid: Rows) -> None:
        numbers = train.features.select_dtypes(float)
        self.columns = [name for name in numbers if name in self.config.relative]
        self.usual_lead = float(np.log(train.panel.lead).mean())
        matrix, given = self._matrix(train), train.weights
        given = np.ones(len(matrix)) if given is None else given
        shares, penalty = given, PENALTY * np.eye(matrix.shape[1])
        for _ in range(PASSES):
            weighted = matrix.T * (shares / shares.sum())
            weights = np.linalg.solve(weighted @ matrix + penalty, weighted @ train.target)
            shares = given / np.maximum(np.abs(train.target - matrix @ weights), CORNER)
        self.weights = weights.tolist()

    def _matrix(self, rows: Inputs) -> Floats:
        values = np.nan_to_num(rows.features[self.columns].to_numpy(float).clip(-LARGEST, LARGEST))
        lead = np.log(rows.panel.lead.to_numpy().clip(1)) - self.usual_lead
        terms = values, values * lead[:, None] / 2, np.tanh(2 * values), np.ones(len(values))
        return np.column_stack(terms)

    def predict(self, rows: Inputs) -> Floats:
        # Unlike BLAS, this adds up each row in the same order whatever the size of the batch.
        return sparse.csr_array(self._matrix(rows)) @ np.array(self.weights)
