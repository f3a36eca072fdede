"""CART (Breiman, Friedman, Olshen and Stone 1984, "Classification and Regression Trees").

Cut each node in two where R(left) + R(right) is least. R is a node's weight times its impurity:

    Gini = 1 - Σ p_k²        squared error = mean of (y - mean y)²

Then keep the subtree T with the least R(T) + alpha × leaves(T).

Left out: categories, missing values, the other criteria, and limits on leaves and gain.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from treetrial.learners.reference.base import Floats, Learner, first_best, one_hot
from treetrial.learners.reference.tree import Condition, Node, midpoints


def gini(Y: Floats, w: Floats) -> float:
    p = w @ Y / w.sum()
    return 1 - np.sum(p**2)


def squared_error(Y: Floats, w: Floats) -> float:
    mean = w @ Y / w.sum()
    return np.sum(w @ (Y - mean) ** 2) / w.sum()


IMPURITIES = {"gini": gini, "squared_error": squared_error}


@dataclass(kw_only=True)
class CART(Learner):
    criterion: Literal["gini", "squared_error"] = "gini"
    max_depth: int | None = None
    min_samples_leaf: int = 1
    ccp_alpha: float = 0.0

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        Y = one_hot(y) if self.criterion == "gini" else y[:, None]
        w = np.ones(len(y)) if sample_weight is None else sample_weight
        X, Y, w = X[w > 0], Y[w > 0], w[w > 0]
        self.tree_ = self.grow(X, Y, w, depth=0)
        if self.ccp_alpha:
            self.prune(self.tree_, X, Y, w, self.ccp_alpha * w.sum())
        return self

    def cost(self, Y: Floats, w: Floats) -> float:
        return w.sum() * IMPURITIES[self.criterion](Y, w)

    def features(self, X: Floats) -> Iterable[int]:
        """The columns that a node may cut. A random forest changes only this."""
        return range(X.shape[1])

    def grow(self, X: Floats, Y: Floats, w: Floats, depth: int) -> Node:
        node = Node(w @ Y / w.sum(), w.sum())
        if depth == self.max_depth or np.all(Y[0] == Y):
            return node
        gains, whole = {}, self.cost(Y, w)
        for cut in (Condition(j, "<=", t) for j in self.features(X) for t in midpoints(X[:, j])):
            left = cut.holds(X)
            if min(left.sum(), (~left).sum()) >= self.min_samples_leaf:
                gains[cut] = whole - self.cost(Y[left], w[left]) - self.cost(Y[~left], w[~left])
        if gains:
            best = list(gains)[first_best(list(gains.values()))]
            for condition in best, best.opposite():
                rows = condition.holds(X)
                node.children[condition] = self.grow(X[rows], Y[rows], w[rows], depth + 1)
        return node

    def prune(self, node: Node, X: Floats, Y: Floats, w: Floats, alpha: float) -> float:
        """Cut back from the leaves up, and return R + alpha × leaves of what is left."""
        as_leaf, as_subtree = self.cost(Y, w) + alpha, 0.0
        for condition, child in node.children.items():
            rows = condition.holds(X)
            as_subtree += self.prune(child, X[rows], Y[rows], w[rows], alpha)
        if as_leaf <= as_subtree:
            node.children = {}
        return as_subtree if node.children else as_leaf

    def output(self, X: Floats) -> Floats:
        return self.tree_.predict(X)
