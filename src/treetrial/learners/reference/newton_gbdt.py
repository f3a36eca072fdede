"""Second-order boosting (Chen and Guestrin 2016, "XGBoost: A Scalable Tree Boosting System").

The loop is GBDT's, but a tree now minimises Σ (g_i f(x_i) + h_i f(x_i)² / 2) + γ × leaves + λ Σ w² / 2.
With G and H the sums of g and h in a node:

    w = -G / (H + λ)
    Gain = (G_L² / (H_L + λ) + G_R² / (H_R + λ) - G² / (H + λ)) / 2 - γ

Each cut is tried with the missing values on the right, and then on the left. As in XGBoost, γ is
charged on the way back up, so a weak split stays if it leads to a strong one.

Left out: categories, the L1 penalty, the quantile search, and GBDT's sampling and other losses.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from treetrial.learners.reference.base import TOLERANCE, Floats, first_best
from treetrial.learners.reference.gbdt import GBDT
from treetrial.learners.reference.tree import Condition, Node, midpoints


def split_gain[T: (float, Floats)](GL: T, HL: T, G: float, H: float, lam: float) -> T:
    """The gain before γ is charged."""
    GR, HR = G - GL, H - HL
    return (GL**2 / (HL + lam) + GR**2 / (HR + lam) - G**2 / (H + lam)) / 2


def cuts(X: Floats) -> Iterator[Condition]:
    """Every left branch, from the highest threshold down: that is how XGBoost breaks ties."""
    for j, x in enumerate(X.T):
        thresholds = midpoints(x)[::-1]
        if np.isnan(x).any():
            yield from (Condition(j, "<", t, missing=False) for t in [np.inf, *thresholds])
            yield from (Condition(j, "<", t, missing=True) for t in thresholds)
        else:  # With none to learn from, missing values will follow the majority.
            yield from (Condition(j, "<", t, bool(np.mean(x < t) >= 0.5)) for t in thresholds)


@dataclass(kw_only=True)
class NewtonGBDT(GBDT):
    learning_rate: float = 0.3
    max_depth: int | None = 6
    min_child_weight: float = 1.0
    reg_lambda: float = 1.0
    gamma: float = 0.0

    def fit_tree(self, X: Floats, g: Floats, h: Floats, depth: int = 0) -> Node:
        G, H = float(g.sum()), float(h.sum())
        node = Node(np.array([-G / (H + self.reg_lambda)]), len(g))
        gains = {}
        for cut in cuts(X) if depth != self.max_depth else ():
            left = cut.holds(X)
            GL, HL = float(g[left].sum()), float(h[left].sum())
            if left.any() and min(HL, H - HL) >= self.min_child_weight:
                gains[cut] = split_gain(GL, HL, G, H, self.reg_lambda)
        if max(gains.values(), default=0) <= TOLERANCE:
            return node
        best = list(gains)[first_best(list(gains.values()))]
        for condition in best, best.opposite():
            rows = condition.holds(X)
            node.children[condition] = self.fit_tree(X[rows], g[rows], h[rows], depth + 1)
        if gains[best] < self.gamma and not any(c.children for c in node.children.values()):
            node.children = {}
        return node

    def softmax_factor(self, K: int) -> float:
        return 2.0  # XGBoost's, whatever the number of classes
