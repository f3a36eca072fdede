"""scikit-learn's tree and forest, on one-hot categories."""

from pathlib import Path
from typing import ClassVar

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.libraries.library import Library
from treetrial.models.libraries.sklearn_files import SavedTrees, save_trees
from treetrial.models.spec import FOREST, SIZE, TREE, ModelSpec

MOST_LEVELS = 100

# Grown in full, a tree gives probabilities of 0 and 1, which no study could use.
SPECS = [
    ModelSpec(
        "sklearn_tree",
        "Tree",
        "library",
        TREE,
        defaults={"max_depth": 6, "min_samples_leaf": 20},
        fixed="max_leaves",
    ),
    ModelSpec(
        "sklearn_forest",
        "Forest",
        "library",
        FOREST,
        defaults={"min_samples_leaf": 5, "max_features": 0.33},
        fixed=SIZE,
    ),
]


class Tree(Library):
    saved = (*Library.saved, "levels", "importances")
    estimators: ClassVar = DecisionTreeRegressor, DecisionTreeClassifier

    def _fit(self, train: Rows, valid: Rows) -> None:
        params = self.config.spec.defaults | self.config.params | self.config.size_limits()
        params["max_leaf_nodes"] = params.pop("max_leaves", None)
        kind = self.estimators[self.config.n_classes > 0]
        self.estimator = kind(random_state=self.config.seed, **params)
        self.levels = {
            name: sorted(column.cat.codes.value_counts().index[:MOST_LEVELS].tolist())
            for name, column in train.features.select_dtypes("category").items()
        }
        self.estimator.n_jobs = self.config.threads
        self.estimator.fit(self._inputs(train), train.target, self.config.weights(train))
        # Threads would add up a forest's predictions in a varying order.
        self.estimator.n_jobs = 1
        self.importances = self.estimator.feature_importances_.tolist()

    def _inputs(self, rows: Inputs) -> Floats:
        """The numbers, then a column for each of a category's commonest levels."""
        one_hot = [
            rows.features[name].cat.codes.to_numpy()[:, None] == codes
            for name, codes in self.levels.items()
        ]
        return np.hstack([rows.features.select_dtypes(float), *one_hot], dtype=np.float32)

    def _predict(self, rows: Inputs) -> Floats:
        predict = self.estimator.predict_proba if self.config.n_classes else self.estimator.predict
        return predict(self._inputs(rows))

    def _by_feature(self, values: Floats, rows: Inputs) -> Floats:
        """Add each category's one-hot columns back together, along the last axis."""
        widths = [len(self.levels.get(name, [0])) for name in rows.features]
        return np.add.reduceat(values, np.cumsum([0, *widths[:-1]]), axis=-1)

    def gains(self, rows: Inputs) -> Floats:
        return self._by_feature(np.array(self.importances), rows)

    def _contributions(self, rows: Inputs) -> Floats:
        values = self._by_feature(self.estimator.contributions(self._inputs(rows)), rows)
        return np.pad(values, [(0, 0), (0, 0), (0, 1)])

    def _write(self, folder: Path) -> None:
        save_trees(getattr(self.estimator, "estimators_", [self.estimator]), folder / "trees.npz")

    def _read(self, folder: Path) -> None:
        self.estimator = SavedTrees(folder / "trees.npz", self.config.threads)


class Forest(Tree):
    estimators: ClassVar = RandomForestRegressor, RandomForestClassifier
