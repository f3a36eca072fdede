"""Bagging (Breiman 1996, "Bagging Predictors").

Grow each of B trees on n rows drawn with replacement, and average them:

    f(x) = Σ f_b(x) / B,  with variance ρv + (1 - ρ)v / B

where v is one tree's variance and ρ the correlation of two. A draw misses a row with probability
(1 - 1/n)^n ≈ 37%, and the trees that missed a row give its out-of-bag prediction.

Left out: sample weights, pruning, and what the CART twin leaves out.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from treetrial.learners.reference.base import Floats, Learner
from treetrial.learners.reference.cart import CART


@dataclass(kw_only=True)
class Bagging(Learner):
    n_estimators: int = 100
    criterion: Literal["gini", "squared_error"] = "gini"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    random_state: int | None = None

    def fit(self, X: Floats, y: Floats) -> Self:
        rng = np.random.default_rng(self.random_state)
        counts = self.bootstraps(len(y), rng)
        # A row that is drawn twice is one row with a weight of 2.
        self.trees_ = [self.base_learner(rng).fit(X, y, drawn).tree_ for drawn in counts]

        missed = (counts == 0)[:, :, None]
        sums = np.sum(missed * np.array([tree.predict(X) for tree in self.trees_]), axis=0)
        self.oob_prediction_ = sums / np.where(missed.any(axis=0), missed.sum(axis=0), np.nan)
        return self

    def bootstraps(self, n: int, rng: np.random.Generator) -> Floats:
        """How often each tree (down) draws each row (across)."""
        draws = rng.integers(n, size=(self.n_estimators, n))
        return np.array([np.bincount(rows, minlength=n) for rows in draws], float)

    def base_learner(self, rng: np.random.Generator) -> CART:
        return CART(
            criterion=self.criterion,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_samples_leaf,
        )

    def output(self, X: Floats) -> Floats:
        return np.mean([tree.predict(X) for tree in self.trees_], axis=0)
