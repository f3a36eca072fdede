"""ID3 (Quinlan 1986, "Induction of Decision Trees").

Give a node one branch for each value of the column with the most information gain:

    H(D) = -Σ p_k log2 p_k
    Gain(D, A) = H(D) - Σ |D_v| / |D| × H(D_v)

Every column is a category, and missing is one of its values.

Left out: cutting numbers into ranges, and sample weights.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from treetrial.learners.reference.base import Floats, Learner, first_best, one_hot
from treetrial.learners.reference.tree import Condition, Node


def entropy(counts: Floats) -> float:
    p = counts[counts > 0] / counts.sum()
    return -np.sum(p * np.log2(p))


def information_gain(table: Floats) -> float:
    """`table` counts the rows of each branch (down) and class (across)."""
    remaining = sum(branch.sum() / table.sum() * entropy(branch) for branch in table)
    return entropy(table.sum(axis=0)) - remaining


@dataclass(kw_only=True)
class ID3(Learner):
    max_depth: int | None = None

    def fit(self, X: Floats, y: Floats) -> Self:
        self.tree_ = self.grow(X, one_hot(y), depth=0)
        return self

    def grow(self, X: Floats, Y: Floats, depth: int) -> Node:
        node = Node(Y.mean(axis=0), len(Y))
        splits = [
            [Condition(feature, "=", value, bool(np.isnan(value))) for value in np.unique(x)]
            for feature, x in enumerate(X.T)
        ]
        # A column that was used higher up has one value here, so it drops out by itself.
        splits = [split for split in splits if len(split) > 1]
        if not splits or node.value.max() == 1 or depth == self.max_depth:
            return node
        tables = [np.array([Y[each.holds(X)].sum(axis=0) for each in split]) for split in splits]
        for condition in splits[first_best([information_gain(table) for table in tables])]:
            rows = condition.holds(X)
            node.children[condition] = self.grow(X[rows], Y[rows], depth + 1)
        return node

    def output(self, X: Floats) -> Floats:
        return self.tree_.predict(X)
