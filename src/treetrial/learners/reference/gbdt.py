"""Gradient boosting (Friedman 2001, "Greedy Function Approximation").

Start from the best constant F_0. Each round fits a least-squares tree f_m to the negative gradients,
which for squared error are the residuals, and gives each leaf one Newton step:

    r_i = -g_i = -∂L(y_i, F(x_i)) / ∂F(x_i)
    leaf = Σ r_i / Σ h_i
    F_m = F_(m-1) + learning_rate × f_m

With more than two classes, a round grows a tree for each: `trees_[m][k]`.

Left out: sampling, early stopping, sample weights, other losses, and what the CART twin leaves out.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from treetrial.learners.reference.base import Floats, Learner, one_hot
from treetrial.learners.reference.cart import CART
from treetrial.learners.reference.losses import Logistic, Loss, Softmax, SquaredError
from treetrial.learners.reference.tree import Node


@dataclass(kw_only=True)
class GBDT(Learner):
    loss: Literal["squared_error", "log_loss"] = "squared_error"
    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int | None = 3

    def fit(self, X: Floats, y: Floats) -> Self:
        self.loss_, Y = self.loss_and_targets(y)
        self.start_ = self.loss_.start(Y)
        self.trees_: list[list[Node]] = []
        F = np.tile(self.start_, (len(Y), 1))
        for _ in range(self.n_estimators):
            g, h = self.loss_.derivatives(Y, F)
            self.trees_.append([self.fit_tree(X, g[:, k], h[:, k]) for k in range(Y.shape[1])])
            F += self.step(self.trees_[-1], X)
        return self

    def fit_tree(self, X: Floats, g: Floats, h: Floats) -> Node:
        tree = CART(criterion="squared_error", max_depth=self.max_depth).fit(X, -g).tree_
        set_newton_steps(tree, X, g, h)
        return tree

    def step(self, trees: list[Node], X: Floats) -> Floats:
        """What one round adds to F."""
        return self.learning_rate * np.hstack([tree.predict(X) for tree in trees])

    def output(self, X: Floats) -> Floats:
        return self.loss_.output(self.start_ + sum(self.step(trees, X) for trees in self.trees_))

    def loss_and_targets(self, y: Floats) -> tuple[Loss, Floats]:
        if self.loss == "squared_error":
            return SquaredError(), y[:, None]
        Y = one_hot(y)
        K = Y.shape[1]
        return (Logistic(), Y[:, 1:]) if K == 2 else (Softmax(self.softmax_factor(K)), Y)

    def softmax_factor(self, K: int) -> float:
        return K / (K - 1)


def set_newton_steps(node: Node, X: Floats, g: Floats, h: Floats) -> None:
    node.value = np.array([-g.sum() / h.sum()])
    for condition, child in node.children.items():
        rows = condition.holds(X)
        set_newton_steps(child, X[rows], g[rows], h[rows])
