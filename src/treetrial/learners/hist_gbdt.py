"""Histogram boosting (Ke and others 2017, "LightGBM: A Highly Efficient Gradient Boosting Decision
Tree").

The gain is NewtonGBDT's, and four ideas make it cheap:

- Bins. Each column becomes at most `max_bins` ranges, and a node sums its gradients in each.
- Leaf-wise growth. The leaf that gains most is split next; `growth="level"` goes level by level.
- GOSS. Keep the `top_rate` of rows with the largest gradients, draw `other_rate` of all from the
  rest, and weight those up.
- EFB. Columns that are never set together, such as one-hot columns, share one column of bins.

A category is split directly: its levels are sorted by G / (H + category_smoothing), and cut.

Departures from LightGBM: `min_samples_leaf` counts real rows, where LightGBM estimates them from
the hessian; the gain keeps its half; and GOSS ranks rows by gradient alone, from the first round.
"""

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.boosting import BoostedClassifier, BoostedRegressor, Booster, Grow
from treetrial.trees.core.losses import Scores
from treetrial.trees.core.sampling import goss_sample
from treetrial.trees.core.tree import Tree
from treetrial.trees.histogram.binning import bin_features
from treetrial.trees.histogram.bundling import find_bundles
from treetrial.trees.histogram.duplicates import merge_duplicates
from treetrial.trees.histogram.grower import HistogramGrower
from treetrial.trees.histogram.layout import lay_out


class HistGBDT(Booster):
    max_leaves: int | None = 31
    max_depth: int | None = None
    growth: str = "leaf"
    max_bins: int = 255
    min_samples_leaf: int = 20
    min_child_weight: float = 1e-3
    reg_lambda: float = 0.0
    reg_alpha: float = 0.0
    gamma: float = 0.0
    goss: bool = False
    top_rate: float = 0.2
    other_rate: float = 0.1
    bundle: bool = True
    max_conflict_rate: float = 0.0
    category_smoothing: float = 10.0
    min_level_rows: int = 10
    min_group_rows: int = 100

    def _grower(self, X: Floats, scores: Scores, random: np.random.Generator) -> Grow:
        limit = self._limits(len(X), level_wise=self.growth == "level", min_gain=self.gamma)
        n_levels, pool = self.columns_.n_levels, scores.pool
        codes, bins = bin_features(X, n_levels, self.max_bins, self.min_level_rows, pool)
        bundles = find_bundles(bins, self.max_conflict_rate) if self.bundle else []
        self.bundles_ = [bundle.features for bundle in bundles]
        codes, bins, unique_of_row = merge_duplicates(codes, bins)
        layout = lay_out(codes, bins, bundles, pool.size)
        categories = self.category_smoothing, self.min_group_rows
        grower = HistogramGrower(
            layout, unique_of_row, limit, *categories, self._directions(), pool
        )

        def grow(output: int, rows: Ints | None, features: Ints | None) -> tuple[Tree, Ints]:
            tree = grower.grow(scores.grad_hess[output], rows, features)
            scores.finalize_leaves(output, tree.values, grower.leaf_of_row, rows)
            return tree, grower.leaf_of_row

        return grow

    def _rows(self, scores: Scores, random: np.random.Generator) -> Ints | None:
        if not self.goss:
            return super()._rows(scores, random)
        if self.subsample < 1 or self.top_rate + self.other_rate > 1:
            raise ValueError("goss needs subsample=1, and top_rate + other_rate of at most 1")
        return goss_sample(random, scores.grad_hess, self.top_rate, self.other_rate)


class HistGBDTClassifier(HistGBDT, BoostedClassifier):
    pass


class HistGBDTRegressor(HistGBDT, BoostedRegressor):
    pass
