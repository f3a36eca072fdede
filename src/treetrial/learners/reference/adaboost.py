"""AdaBoost for K classes: SAMME (Zhu, Zou, Rosset and Hastie 2009, "Multi-class AdaBoost").

Each round fits a small tree to weighted rows. If the rows that it gets wrong weigh e in all, then

    alpha = learning_rate × (log((1 - e) / e) + log(K - 1))
    w_i ← w_i × exp(alpha) for those rows

and the tree casts alpha votes for the class that it predicts. The probabilities are scikit-learn's.

Left out: sample weights, and what the CART twin leaves out.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from treetrial.learners.reference.base import TOLERANCE, Floats, Learner, first_best, one_hot
from treetrial.learners.reference.cart import CART
from treetrial.learners.reference.losses import softmax
from treetrial.learners.reference.tree import Node


@dataclass(kw_only=True)
class AdaBoost(Learner):
    n_estimators: int = 50
    learning_rate: float = 1.0
    max_depth: int | None = 1

    def fit(self, X: Floats, y: Floats) -> Self:
        K, w = one_hot(y).shape[1], np.full(len(y), 1 / len(y))
        self.trees_: list[Node] = []
        self.estimator_weights_: list[float] = []
        for _ in range(self.n_estimators):
            tree = CART(max_depth=self.max_depth).fit(X, y, w).tree_
            for leaf in tree.leaves():
                leaf.value = np.eye(K)[first_best(leaf.value)]
            wrong = tree.predict(X).argmax(axis=1) != y
            e = w[wrong].sum()
            if e >= 1 - 1 / K - TOLERANCE:
                break
            # A perfect tree would get endless votes. As in scikit-learn, it gets one and is the last.
            alpha = self.learning_rate * (np.log((1 - e) / e) + np.log(K - 1)) if e else 1.0
            self.trees_.append(tree)
            self.estimator_weights_.append(alpha)
            if not e:
                break
            w = w * np.exp(alpha * wrong)
            w /= w.sum()
        if not self.trees_:
            raise ValueError("the first tree is no better than guessing")
        return self

    def output(self, X: Floats) -> Floats:
        ballots = [tree.predict(X) for tree in self.trees_]
        shares = np.average(ballots, axis=0, weights=self.estimator_weights_)
        K = shares.shape[1]
        margins = shares - (1 - shares) / (K - 1)
        return softmax(margins / (K - 1))
