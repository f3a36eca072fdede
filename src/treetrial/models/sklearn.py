"""scikit-learn's tree and forest, on one-hot categories."""

from typing import Any, ClassVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treetrial.arrays import Floats
from treetrial.models.base import Model
from treetrial.tables.dataset import Inputs, Rows

MOST_LEVELS = 100


class Tree(Model):
    estimators: ClassVar = DecisionTreeRegressor, DecisionTreeClassifier
    # Grown in full, a tree gives probabilities of 0 and 1, which no study could use.
    defaults: ClassVar[dict[str, Any]] = {"max_depth": 6, "min_samples_leaf": 20}

    def fit(self, train: Rows, valid: Rows) -> None:
        params = self.defaults | self.setup.params
        params["max_leaf_nodes"] = params.pop("max_leaves", None)
        self.estimator = self.estimators[self.setup.n_classes > 0](
            random_state=self.setup.seed, **params
        )
        self.levels = {
            name: np.sort(column.cat.codes.value_counts().index[:MOST_LEVELS])
            for name, column in train.features.select_dtypes("category").items()
        }
        self._fit(self._matrix(train), train)

    def _fit(self, matrix: Floats, train: Rows) -> None:
        self.estimator.fit(matrix, train.target, sample_weight=self.setup.weights(train))

    def _matrix(self, rows: Inputs) -> Floats:
        """The numbers, then a column for each of a category's commonest levels."""
        one_hot = [
            rows.features[name].cat.codes.to_numpy()[:, None] == codes
            for name, codes in self.levels.items()
        ]
        return np.hstack([rows.features.select_dtypes(float), *one_hot], dtype=np.float32)

    def predict(self, rows: Inputs) -> Floats:
        predict = self.estimator.predict_proba if self.setup.n_classes else self.estimator.predict
        return predict(self._matrix(rows))


class Forest(Tree):
    estimators: ClassVar = RandomForestRegressor, RandomForestClassifier
    defaults: ClassVar = {"min_samples_leaf": 5, "max_features": 0.33}

    def _fit(self, matrix: Floats, train: Rows) -> None:
        self.estimator.set_params(n_jobs=self.setup.threads)
        super()._fit(matrix, train)
        # Threads add up the trees' predictions in a varying order.
        self.estimator.set_params(n_jobs=1)
