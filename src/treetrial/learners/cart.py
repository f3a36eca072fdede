"""CART (Breiman, Friedman, Olshen and Stone 1984, "Classification and Regression Trees").

Every split is in two: the one that most lowers the cost, which is a node's weight times its
impurity. A leaf predicts its class shares, its mean or its median. Pruning then keeps the subtree
with the least cost + alpha x leaves.

Departures: rows with a missing value go to whichever side gains more, not by surrogate splits. As
in scikit-learn, `min_gain` and `ccp_alpha` are measured per unit of the whole sample's weight.
"""

from typing import ClassVar

import numpy as np

from treetrial.arrays import Floats
from treetrial.learners.common.base import Classifier, Dataset, Learner, Regressor, require_counts
from treetrial.learners.common.parameters import one_of
from treetrial.trees.core.ensemble import Ensemble
from treetrial.trees.core.pruning import prune
from treetrial.trees.core.sampling import feature_count
from treetrial.trees.core.tree import Tree
from treetrial.trees.exact.criteria import CRITERIA, to_grad_hess
from treetrial.trees.exact.grower import ExactGrower
from treetrial.trees.exact.presorting import Presorted, presort
from treetrial.trees.runtime.thread_pool import SERIAL, ThreadPool


class CARTBased(Learner):
    """A learner that is made of CART trees, and takes their parameters."""

    criterion: str = "gini"
    max_depth: int | None = None
    max_leaves: int | None = None
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_level_rows: int = 3
    unguarded_levels: int = 32
    min_gain: float = 0.0
    ccp_alpha: float = 0.0
    max_features: float | str | None = None
    n_jobs: int | None = None
    random_state: int | None = None

    def _presort(self, data: Dataset, pool: ThreadPool) -> Presorted:
        if self.criterion == "poisson":
            require_counts(data.y, self.criterion)
        return presort(data.X, self.columns_.n_levels, pool)

    def _grower(
        self, data: Presorted, total_weight: float, pool: ThreadPool = SERIAL
    ) -> ExactGrower:
        # With no minimum, a split that gains nothing is taken: its children may yet gain (XOR).
        min_gain = self.min_gain * total_weight * (1 - 1e-9) or -np.inf
        min_weight = self.min_weight_fraction_leaf * total_weight
        limit = self._limits(len(data.X), min_gain=min_gain, min_weight=min_weight)
        per_node = feature_count(self.max_features, self.n_features_in_)
        criterion, width = CRITERIA[self.criterion], self._n_classes
        return ExactGrower(data, criterion, limit, width=width, per_node=per_node, pool=pool)

    def _grow(
        self, grower: ExactGrower, y: Floats, weights: Floats, random: np.random.Generator
    ) -> Tree:
        rows = None if weights.all() else np.flatnonzero(weights)
        grad_hess = to_grad_hess(CRITERIA[self.criterion], y, weights)
        tree = grower.grow(grad_hess, rows, seed=int(random.integers(2**63)))
        if self.ccp_alpha:
            tree, _ = prune(tree, self.ccp_alpha * weights.sum(), weakest_link=True)
        return tree


class ImpurityClassifier(Classifier, CARTBased):
    choices: ClassVar = {"criterion": one_of("gini", "entropy")}


class ErrorRegressor(Regressor, CARTBased):
    choices: ClassVar = {"criterion": one_of("squared_error", "absolute_error", "poisson")}


class CART(CARTBased):
    def _fit(self, data: Dataset) -> None:
        with self._thread_pool() as pool:
            grower = self._grower(self._presort(data, pool), data.weights.sum(), pool)
            self.trees_ = Ensemble.of([self._grow(grower, data.y, data.weights, self._random())])


class CARTClassifier(CART, ImpurityClassifier):
    pass


class CARTRegressor(CART, ErrorRegressor):
    criterion: str = "squared_error"
