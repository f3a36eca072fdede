"""Bagging (Breiman 1996, "Bagging Predictors").

Grow each tree on a bootstrap sample, and average them. Averaging B trees of variance s² and
correlation rho leaves a variance of rho s² + (1 - rho) s² / B. A bootstrap misses about 37% of the
rows, so the trees that missed a row can predict it: the out-of-bag score needs no held-out set.

Departure: classifiers average the trees' class shares rather than count their votes.
"""

import threading

import numpy as np
from sklearn.metrics import accuracy_score, r2_score

from treetrial.arrays import Floats, Ints
from treetrial.learners.cart import CARTBased, ErrorRegressor, ImpurityClassifier
from treetrial.learners.common.base import Dataset
from treetrial.trees.core.ensemble import Ensemble
from treetrial.trees.core.predictor import predict_leaves
from treetrial.trees.core.tree import Tree
from treetrial.trees.runtime.chunking import chunks

MAX_COPIES = 10


def variance_of_mean(variance: float, correlation: float, trees: int) -> float:
    return variance * (correlation + (1 - correlation) / trees)


def _hashes(X: Floats) -> Ints:
    bits = (np.fmin(X, np.inf, dtype=float) + 0.0).view(np.uint64)
    mixers = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64)
    return ((bits ^ (bits >> 32)) * (2 * mixers + 1)).sum(axis=1)


class Bootstrap:
    """Rows are drawn in proportion to their weight. Small whole weights count as copies of a row."""

    def __init__(self, data: Dataset) -> None:
        weights = data.weights
        # Ordered by a hash of their content, rows are drawn alike however the table was sorted.
        hashes = np.concatenate([_hashes(data.X[rows]) for rows in chunks(data.X)])
        self._order = np.lexsort([data.y, hashes])
        copies = (weights % 1 == 0).all() and weights.mean() <= MAX_COPIES
        self.size = int(weights.sum()) if copies else len(weights)
        self._copies = np.repeat(self._order, weights[self._order].astype(int)) if copies else None
        self._shares = weights[self._order] / weights.sum()

    def counts(self, seed: int) -> Floats:
        """How often each row is drawn."""
        random = np.random.default_rng(seed)
        if self._copies is None:
            drawn = random.choice(self._order, self.size, p=self._shares)
        else:
            drawn = self._copies[random.integers(self.size, size=self.size)]
        return np.bincount(drawn, minlength=len(self._order)).astype(float)


class Bagging(CARTBased):
    n_estimators: int = 100
    unguarded_levels: int = 4
    oob_score: bool = False

    def _fit(self, data: Dataset) -> None:
        bootstrap, seeds = Bootstrap(data), self._random().integers(2**63, size=self.n_estimators)
        this_thread = threading.local()

        def grow(seed: int) -> Tree:
            if not hasattr(this_thread, "grower"):
                this_thread.grower = self._grower(presorted, bootstrap.size)
            random = np.random.default_rng([seed, 1])
            return self._grow(this_thread.grower, data.y, bootstrap.counts(seed), random)

        with self._thread_pool() as pool:
            presorted = self._presort(data, pool)
            self.trees_ = Ensemble.of(pool.map(grow, seeds))
        if self.oob_score:
            self._score_out_of_bag(data, bootstrap, seeds)

    def _score_out_of_bag(self, data: Dataset, bootstrap: Bootstrap, seeds: Ints) -> None:
        sums, voters = np.zeros((len(data.y), self._n_classes)), np.zeros(len(data.y))
        for index, seed in enumerate(seeds):
            tree, missed = self.trees_[index], bootstrap.counts(seed) == 0
            sums[missed] += tree.values[predict_leaves(tree, data.columns)[missed]]
            voters += missed
        if not (scored := voters > 0).any():
            raise ValueError("no row was ever out of bag: oob_score needs more rows or trees")
        means = sums / np.where(scored, voters, np.nan)[:, None]
        classify = hasattr(self, "classes_")
        self.oob_prediction_ = means if classify else means[:, 0]
        score = accuracy_score if classify else r2_score
        y_pred = means.argmax(axis=1) if classify else means[:, 0]
        self.oob_score_ = score(data.y[scored], y_pred[scored], sample_weight=data.weights[scored])


class BaggingClassifier(Bagging, ImpurityClassifier):
    pass


class BaggingRegressor(Bagging, ErrorRegressor):
    criterion: str = "squared_error"
