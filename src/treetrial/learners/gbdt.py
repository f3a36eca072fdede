"""Gradient boosting (Friedman 2001, "Greedy Function Approximation"; 2002 for sampling).

Each round fits a least-squares tree to the negative gradients of the loss, which for squared error
are the residuals. A line search then finds each leaf's best step, and the model takes
`learning_rate` of it. For classes that search is one Newton step, as in the paper.

Departures: columns can be sampled, once for each tree; and Huber's delta is set once, not each
round.
"""

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.boosting import BoostedClassifier, BoostedRegressor, Booster, Grow
from treetrial.trees.core.losses import Scores
from treetrial.trees.core.tree import Tree
from treetrial.trees.exact.criteria import SQUARED
from treetrial.trees.exact.grower import ExactGrower
from treetrial.trees.exact.presorting import presort


class GBDT(Booster):
    max_depth: int | None = 3
    max_leaves: int | None = None
    min_samples_leaf: int = 1
    min_weight_fraction_leaf: float = 0.0
    min_level_rows: int = 3
    unguarded_levels: int = 32

    def _grower(self, X: Floats, scores: Scores, random: np.random.Generator) -> Grow:
        min_weight = self.min_weight_fraction_leaf * scores.weights.sum()
        limit = self._limits(len(X), min_gain=-np.inf, min_weight=min_weight)
        presorted = presort(X, self.columns_.n_levels, scores.pool)
        grower = ExactGrower(
            presorted, SQUARED, limit, directions=self._directions(), pool=scores.pool
        )

        def grow(output: int, rows: Ints | None, features: Ints | None) -> tuple[Tree, Ints]:
            gradients = np.column_stack([scores.grad_hess[output, :, 0], scores.weights])
            tree = grower.grow(gradients, rows, features)
            tree.values[:] = scores.leaf_values(output, grower.leaf_of_row, len(tree.nodes), rows)
            return tree, grower.leaf_of_row

        return grow


class GBDTClassifier(GBDT, BoostedClassifier):
    pass


class GBDTRegressor(GBDT, BoostedRegressor):
    pass
