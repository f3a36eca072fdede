"""Histogram boosting (Ke and others 2017, "LightGBM: A Highly Efficient Gradient Boosting Decision
Tree").

The weights and the gain are NewtonGBDT's. Each column is cut into bins once, and a node keeps only

    G_b = Σ g_i,  H_b = Σ h_i,  n_b = Σ 1     over its rows in bin b

so the left side of every cut is a running sum. The larger child's histogram is its parent's minus
its sibling's. Growth is leaf-wise: the leaf that gains most is split next, wherever it is.

Left out: GOSS, bundling, categories, missing values, a bin of its own for a very common value, and
LightGBM's shortcut of skipping a column that gained nothing in the parent.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from treetrial.learners.reference.base import TOLERANCE, Floats, Mask, first_best
from treetrial.learners.reference.gbdt import GBDT
from treetrial.learners.reference.newton_gbdt import split_gain
from treetrial.learners.reference.tree import Condition, Node, midpoints


def bin_edges(x: Floats, max_bins: int) -> Floats:
    """A bin for each value if there is room, and otherwise bins with equal numbers of rows."""
    if len(np.unique(x)) <= max_bins:
        return midpoints(x)
    return np.unique(
        [(a[-1] + b[0]) / 2 for a, b in pairwise(np.array_split(np.sort(x), max_bins))]
    )


@dataclass
class Leaf:
    node: Node
    rows: Mask
    histogram: Floats  # column by (G, H, n) by bin
    depth: int
    gain: float = 0.0
    cut: Condition | None = None


@dataclass(kw_only=True)
class HistGBDT(GBDT):
    max_depth: int | None = None
    max_leaves: int = 31
    max_bins: int = 255
    min_samples_leaf: int = 20
    reg_lambda: float = 0.0

    def fit(self, X: Floats, y: Floats) -> Self:
        self.edges_ = [bin_edges(x, self.max_bins) for x in X.T]
        self.bins_ = np.array([np.searchsorted(self.edges_[j], x) for j, x in enumerate(X.T)])
        return super().fit(X, y)

    def fit_tree(self, X: Floats, g: Floats, h: Floats) -> Node:
        everything = np.full(len(X), True)
        root = self.new_leaf(everything, self.histogram(everything, g, h), depth=0)
        leaves = [root]
        while len(leaves) < self.max_leaves:
            parent = leaves.pop(first_best([leaf.gain for leaf in leaves]))
            if parent.cut is None:
                break
            sides = {c: parent.rows & c.holds(X) for c in (parent.cut, parent.cut.opposite())}
            smaller = min(sides.values(), key=np.count_nonzero)
            counted = self.histogram(smaller, g, h)
            for condition, rows in sides.items():
                histogram = counted if rows is smaller else parent.histogram - counted
                leaves.append(self.new_leaf(rows, histogram, parent.depth + 1))
                parent.node.children[condition] = leaves[-1].node
        return root.node

    def histogram(self, rows: Mask, g: Floats, h: Floats) -> Floats:
        terms = g[rows], h[rows], None
        return np.array(
            [[np.bincount(b[rows], t, self.max_bins) for t in terms] for b in self.bins_]
        )

    def new_leaf(self, rows: Mask, histogram: Floats, depth: int) -> Leaf:
        """A leaf that knows its best cut, if any cut gains."""
        G, H, n = histogram[0].sum(axis=1)
        leaf = Leaf(Node(np.array([-G / (H + self.reg_lambda)]), n), rows, histogram, depth)
        for j, edges in enumerate(self.edges_ if depth != self.max_depth else []):
            GL, HL, nL = histogram[j].cumsum(axis=1)
            # From the highest bin down, so that of tied cuts the highest wins, as in LightGBM.
            for b in np.flatnonzero(np.minimum(nL, n - nL) >= self.min_samples_leaf)[::-1]:
                gain = split_gain(GL[b], HL[b], G, H, self.reg_lambda)
                if gain > leaf.gain + TOLERANCE:
                    leaf.gain, leaf.cut = gain, Condition(j, "<=", edges[b])
        return leaf
