"""Ordered boosting (Prokhorenkova and others 2018, "CatBoost: unbiased boosting with categorical
features").

Shuffle the rows, and let each learn only from those before it. A category becomes its level's count
of other rows, and its ordered target statistic, in which the prior P is the mean of all earlier y:

    (Σ y of earlier rows in the level + a × P) / (their number + a)

A supporting model is fitted to the first rows, its body, and judges cuts on as many again, its tail.
The body proposes each leaf's value v = -G / (n + λ), and the best cut has the highest cosine,

    -Σ v_i g_i / √(Σ v_i²)     over the rows of all the tails.

Trees are symmetric: all the nodes of a level take the same cut, so a leaf is a binary number.

Left out: plain boosting, noise on the scores, one-hot columns, pairs of categories, missing values,
and GBDT's sampling and other losses.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from treetrial.learners.reference.base import Floats, Ints, first_best
from treetrial.learners.reference.gbdt import GBDT
from treetrial.learners.reference.hist_gbdt import bin_edges
from treetrial.learners.reference.tree import Condition, Node


def target_statistic(level: float, x: Floats, Y: Floats, a: float) -> Floats:
    """What the rows (x, Y) say about a level. No rows say nothing, which sorts below all else."""
    if not len(x):
        return np.full(Y.shape[1], -np.inf)
    return (Y[x == level].sum(axis=0) + a * Y.mean(axis=0)) / (np.sum(x == level) + a)


@dataclass(kw_only=True)
class OrderedGBDT(GBDT):
    categorical: tuple[int, ...] = ()
    n_estimators: int = 200
    max_depth: int = 6
    max_bins: int = 255
    reg_lambda: float = 3.0
    prior_strength: float = 10.0
    random_state: int | None = None

    def fit(self, X: Floats, y: Floats) -> Self:
        order = np.random.default_rng(self.random_state).permutation(len(y))
        self.loss_, Y = self.loss_and_targets(y[order])
        self.X_, self.Y_, n = X[order], Y, len(Y)
        X = self.encode(self.X_, training=True)
        cuts = [Condition(j, "<=", t) for j, x in enumerate(X.T) for t in self.thresholds(x)]
        # Model 0 is the real one, and learns from all the rows. The others support it.
        ends = [end for end in (n, n // 2, n // 4) if end >= 64] or [n]
        bodies = [n] + [end // 2 for end in ends]
        F = [np.tile(self.loss_.start(Y[:body]), (n, 1)) for body in bodies]
        self.start_, self.trees_ = self.loss_.start(Y), []
        for _ in range(self.n_estimators):
            g, h = np.stack([self.loss_.derivatives(Y, scores) for scores in F], axis=1)
            self.trees_.append([])
            for k in range(Y.shape[1]):
                levels, leaf = self.choose_cuts(X, cuts, g[1:, :, k], ends)
                values = [
                    self.leaf_values(leaf[:b], g[m, :b, k], h[m, :b, k])
                    for m, b in enumerate(bodies)
                ]
                for scores, own in zip(F, values, strict=True):
                    scores[:, k] += self.learning_rate * own[leaf]
                self.trees_[-1].append(symmetric_tree(levels, values[0], X))
        return self

    def choose_cuts(
        self, X: Floats, cuts: list[Condition], g: Floats, ends: list[int]
    ) -> tuple[list[Condition], Ints]:
        """A cut for each level, and each row's leaf. `g` has a row for each supporting model."""
        levels, leaf = [], np.zeros(len(X), np.int64)
        for _ in range(self.max_depth if cuts else 0):
            trials = [2 * leaf + ~cut.holds(X) for cut in cuts]
            best = first_best([self.cosine(trial, g, ends) for trial in trials])
            levels.append(cuts[best])
            leaf = trials[best]
        return levels, leaf

    def cosine(self, leaf: Ints, gradients: Floats, ends: list[int]) -> float:
        product = norm = 0.0
        for g, end in zip(gradients, ends, strict=True):
            body, tail = slice(end // 2), slice(end // 2, end)
            step = self.leaf_values(leaf[body], g[body], np.ones(end // 2))[leaf[tail]]
            product -= np.sum(step * g[tail])
            norm += np.sum(step**2)
        return product / np.sqrt(norm) if norm else 0.0

    def leaf_values(self, leaf: Ints, g: Floats, h: Floats) -> Floats:
        G, H = np.bincount(leaf, g, 2**self.max_depth), np.bincount(leaf, h, 2**self.max_depth)
        return -G / np.where(H > 0, H + self.reg_lambda, np.inf)

    def thresholds(self, x: Floats) -> Floats:
        """The bins' edges, and a cut that parts the first row, which has no statistic, from the rest."""
        return np.append(x[x == -np.inf], bin_edges(x[x > -np.inf], self.max_bins))

    def encode(self, X: Floats, training: bool) -> Floats:
        """The numbers, and then each category's statistics and count. A new row comes after all."""
        columns = [np.delete(X, self.categorical, axis=1)]
        seen = range(len(X)) if training else [len(self.X_)] * len(X)
        for j in self.categorical:
            x, Y, a = self.X_[:, j], self.Y_, self.prior_strength
            columns.append(
                np.array([target_statistic(X[i, j], x[:s], Y[:s], a) for i, s in enumerate(seen)])
            )
            columns.append(np.sum(X[:, [j]] == x, axis=1) - training)
        return np.column_stack(columns)

    def output(self, X: Floats) -> Floats:
        return super().output(self.encode(X, training=False))


def symmetric_tree(levels: list[Condition], values: Floats, X: Floats, leaf: int = 0) -> Node:
    """Spell out a list of cuts and a table of leaf values as a tree that can predict and print."""
    node = Node(np.zeros(1) if levels else values[[leaf]], len(X))
    for bit, condition in enumerate([levels[0], levels[0].opposite()] if levels else []):
        node.children[condition] = symmetric_tree(
            levels[1:], values, X[condition.holds(X)], 2 * leaf + bit
        )
    return node
