"""AdaBoost for K classes: SAMME (Zhu, Zou, Rosset and Hastie 2009, "Multi-class AdaBoost").

Each round fits a small tree to weighted rows. With weighted error e, its vote is worth
alpha = log((1 - e) / e) + log(K - 1), and the rows that it got wrong have their weights multiplied
by exp(alpha). The second term lets a tree count as long as it beats guessing.

Departure: `learning_rate` shrinks alpha. Probabilities are scikit-learn's softmax of the normalised
votes, so they rank well but stay near 1 / K.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from treetrial.arrays import Floats
from treetrial.learners.cart import ImpurityClassifier
from treetrial.learners.common.base import Dataset
from treetrial.trees.core.ensemble import Ensemble
from treetrial.trees.core.predictor import predict_leaves
from treetrial.trees.core.tree import Tree


class AdaBoostClassifier(ImpurityClassifier):
    n_estimators: int = 50
    learning_rate: float = 1.0
    max_depth: int | None = 1

    def _fit(self, data: Dataset) -> None:
        classes, random = self._n_classes, self._random()
        weights = data.weights / data.weights.sum()
        trees: list[Tree] = []
        alphas, errors = [], []
        with self._thread_pool() as pool:
            presorted = self._presort(data, pool)
            grower = self._grower(presorted, 1.0, pool)
            for _ in range(self.n_estimators):
                tree = self._grow(grower, data.y, weights, random)
                votes = tree.values.round(12).argmax(axis=1)
                wrong = votes[predict_leaves(tree, data.columns)] != data.y
                error = weights[wrong].sum()
                informative = 0 < error < 1 - 1 / classes - 1e-12
                if trees and error > 0 and not informative:
                    break
                odds = (1 - error) / error * (classes - 1) if informative else 0
                alpha = self.learning_rate * np.log(odds) if informative else 1.0
                trees.append(replace(tree, values=alpha * np.eye(classes)[votes]))
                alphas.append(alpha)
                errors.append(error)
                if not informative:
                    break
                # Lowering the rows that were right comes to the same, and cannot overflow.
                weights = weights * np.where(wrong, 1, np.exp(-alpha))
                weights /= weights.sum()
        self.estimator_weights_, self.estimator_errors_ = np.array(alphas), np.array(errors)
        self.trees_ = Ensemble.of(trees)

    def _margins(self, X: Floats) -> Floats:
        """A vote counts 1 for its class, and -1 / (K - 1) for each of the others."""
        shares = self._sum_of_trees(X, np.zeros(self._n_classes)) / self.estimator_weights_.sum()
        return (self._n_classes * shares - 1) / max(1, self._n_classes - 1)

    def _predict(self, X: Floats) -> Floats:
        return softmax(self._margins(X) / max(1, self._n_classes - 1), axis=1)

    def decision_function(self, X: Any) -> Floats:
        margins = self._margins(self._matrix(X))
        return margins[:, 1] - margins[:, 0] if self._n_classes == 2 else margins

    def _label(self, value: Floats) -> str:
        return f"{self.classes_[value.argmax()]} (vote {value.max():.4g})"
