"""Second-order boosting (Chen and Guestrin 2016, "XGBoost: A Scalable Tree Boosting System").

Expand the loss to second order, and charge for each leaf and for its weight. With G and H the sums
of a leaf's gradients and hessians, its best weight is -G / (H + lambda), and a split gains

    (GL² / (HL + lambda) + GR² / (HR + lambda) - G² / (H + lambda)) / 2 - gamma.

`reg_alpha` shrinks each G towards zero. Missing values are tried on both sides, and keep the
better. The search is exact, or with `search="quantile"` only between `max_bins` slices of equal
hessian.

As in XGBoost, the tree is grown first and pruned by gamma afterwards. XGBoost leaves out the half,
so its gamma is twice ours. Departures: the slices are exact, not sketched; and categories are
split.
"""

from dataclasses import replace

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.boosting import BoostedClassifier, BoostedRegressor, Booster, Grow
from treetrial.trees.core.losses import Scores
from treetrial.trees.core.pruning import prune
from treetrial.trees.core.tree import Tree
from treetrial.trees.exact.criteria import NEWTON
from treetrial.trees.exact.grower import ExactGrower
from treetrial.trees.exact.presorting import merge_into_quantiles, presort


class NewtonGBDT(Booster):
    learning_rate: float = 0.3
    max_depth: int | None = 6
    max_leaves: int | None = None
    min_samples_leaf: int = 1
    min_level_rows: int = 3
    unguarded_levels: int = 32
    min_child_weight: float = 1.0
    reg_lambda: float = 1.0
    reg_alpha: float = 0.0
    gamma: float = 0.0
    search: str = "exact"
    max_bins: int = 255

    def _grower(self, X: Floats, scores: Scores, random: np.random.Generator) -> Grow:
        limit, pool, max_bins = self._limits(len(X)), scores.pool, int(self.max_bins)
        exact = presort(X, self.columns_.n_levels, pool)
        sliced = np.flatnonzero((exact.n_levels == 0) & (self.search == "quantile"))
        data = replace(exact, entries=exact.entries.copy()) if len(sliced) else exact
        grower = ExactGrower(
            data, NEWTON, limit, last_tie=True, directions=self._directions(), pool=pool
        )

        def grow(output: int, rows: Ints | None, features: Ints | None) -> tuple[Tree, Ints]:
            grad_hess = scores.grad_hess[output]
            for each in sliced:
                merge_into_quantiles(exact.entries[each], grad_hess, max_bins, data.entries[each])
            tree, leaves = grower.grow(grad_hess, rows, features), grower.leaf_of_row
            if self.gamma:
                tree, renumbered = prune(tree, self.gamma, weakest_link=False)
                leaves = renumbered.take(leaves, mode="clip")
            scores.finalize_leaves(output, tree.values, leaves, rows)
            return tree, leaves

        return grow


class NewtonGBDTClassifier(NewtonGBDT, BoostedClassifier):
    def _hessian_factor(self) -> float:
        return 2.0


class NewtonGBDTRegressor(NewtonGBDT, BoostedRegressor):
    pass
