"""Random forests (Breiman 2001, "Random Forests").

More trees cannot remove the first term of bagging's variance, ρv + (1 - ρ)v / B. A forest lowers ρ:
every node draws m of the p columns afresh, and may cut only those. By default m is √p for classes
and p / 3 for quantities.

Left out: what the Bagging twin leaves out. `max_features` can only be a count.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from treetrial.learners.reference.bagging import Bagging
from treetrial.learners.reference.base import Floats
from treetrial.learners.reference.cart import CART


@dataclass(kw_only=True)
class RandomTree(CART):
    max_features: int | None
    rng: np.random.Generator

    def features(self, X: Floats) -> Iterable[int]:
        p = X.shape[1]
        m = self.max_features or max(1, int(np.sqrt(p) if self.criterion == "gini" else p / 3))
        shuffled = self.rng.permutation(p)
        # If all the drawn columns are constant in this node, draw on until one varies.
        while m < p and np.all(X[:, shuffled[:m]] == X[0, shuffled[:m]]):
            m += 1
        return sorted(shuffled[:m])


@dataclass(kw_only=True)
class RandomForest(Bagging):
    max_features: int | None = None

    def base_learner(self, rng: np.random.Generator) -> CART:
        return RandomTree(
            criterion=self.criterion,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_samples_leaf,
            max_features=self.max_features,
            rng=rng,
        )
