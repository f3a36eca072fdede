"""Ordered boosting (Prokhorenkova and others 2018, "CatBoost: unbiased boosting with categorical
features").

A row's own label leaks into training in two ways, and one cure serves for both: shuffle the rows,
and let each see only those before it.

- Ordered target statistics. A category becomes the smoothed mean target of the earlier rows of its
  level.
- Ordered boosting. Splits are judged on gradients from models that were fitted to earlier rows
  only. `boosting="plain"` uses the usual gradients instead. Ordered scores get a little noise,
  `random_strength`, against overfitting.

Trees are symmetric: each level takes one split. A category with few levels is one-hot encoded.

As in CatBoost, there is one supporting model for each doubling of the rows, not one for each row,
and all share their trees' splits. Departures: one permutation; at most three supporting models; a
running mean as the prior; pairs of categories fixed in advance; and a tree for each class.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.base import Dataset
from treetrial.learners.common.boosting import BoostedClassifier, BoostedRegressor, Booster, Grow
from treetrial.learners.common.columns import Columns
from treetrial.learners.common.lightgbm_export import Origin, require_room
from treetrial.learners.common.target_encoding import encode
from treetrial.trees.core.losses import Scores
from treetrial.trees.core.tree import Tree
from treetrial.trees.histogram.binning import bin_features
from treetrial.trees.histogram.layout import lay_out
from treetrial.trees.symmetric.grower import SymmetricGrower, set_weights_and_gains

MAX_DEPTH = 16
MAX_SUPPORTS = 3
MIN_BODY_ROWS = 32


class SupportingModel:
    """A model fitted to the first rows, its body. The rows after them, its tail, it only predicts."""

    def __init__(self, scores: Scores, body: int, end: int) -> None:
        y, weights, self.body, self.end = scores.y, scores.weights, body, end
        start = scores.loss.init_score(y[:body], weights[:body])
        self.scores = Scores(scores.loss, y[:end], weights[:end], start, scores.pool)

    def learn(self, output: int, leaves: Ints, size: int, reg_lambda: float, rate: float) -> None:
        steps = self.scores.leaf_values(output, leaves, size, slice(self.body), reg_lambda)
        self.scores.add(output, rate * steps, leaves)


def supporting_models(scores: Scores) -> list[SupportingModel]:
    """The models' tails are the last half of the rows, the quarter before that, and so on."""
    ends = [len(scores.y) >> halvings for halvings in range(MAX_SUPPORTS)]
    kept = [end for end in ends if end >= 2 * MIN_BODY_ROWS] or ends[:1]
    return [SupportingModel(scores, end // 2, end) for end in kept if end > 1]


class SplitGradients:
    """The gradients that splits are judged on: each supporting model's, or else the model's own."""

    def __init__(self, scores: Scores, supports: list[SupportingModel]) -> None:
        self._supports, self._models = supports, [each.scores for each in supports] or [scores]
        self._starts = np.cumsum([0] + [len(each.y) for each in self._models]).tolist()
        self._grad_hess = np.empty((self._starts.pop(), 2))
        parts = [
            (first, end, start)
            for each, start in zip(supports, self._starts, strict=False)
            for first, end in ((0, each.body), (each.body, each.end))
        ]
        self.parts = np.array(parts or [(0, len(scores.y), 0)])

    def compute(self, output: int, rows: Ints | None) -> Floats:
        """(gradient, weight) for each model's rows in turn; zero for a row that was not sampled."""
        for each in self._supports if output == 0 else ():
            each.scores.update_gradients()
        for model, start in zip(self._models, self._starts, strict=True):
            part = self._grad_hess[start : start + len(model.y)]
            part[:, 0], part[:, 1] = model.grad_hess[output, :, 0], model.weights
            if rows is not None:
                part[np.bincount(rows, minlength=len(part))[: len(part)] == 0] = 0
        return self._grad_hess


def _noises(random: np.random.Generator, levels: int, n_splits: int) -> Iterator[Floats]:
    """Random windows of one long draw: drawing afresh for every split would cost more than the search."""
    windows = sliding_window_view(random.normal(size=2 * n_splits + 1000), n_splits)
    while True:
        yield windows[random.integers(len(windows), size=levels)]


class OrderedGBDT(Booster):
    n_estimators: int = 200
    boosting: str = "ordered"
    max_depth: int | None = 6
    max_bins: int = 255
    reg_lambda: float = 3.0
    random_strength: float = 1.0
    one_hot_max_size: int = 4
    prior_strength: float = 10.0
    max_combinations: int = 6

    def _prepare(
        self, train: Dataset, valid: Dataset | None, random: np.random.Generator
    ) -> tuple[Dataset, Dataset | None]:
        if (self.max_depth or 0) > MAX_DEPTH:
            why = "a symmetric tree has 2^depth leaves"
            raise ValueError(f"max_depth must be at most {MAX_DEPTH}: {why}")
        if self.boosting == "ordered" or self.columns_.n_levels.any():
            train = train.take(random.permutation(len(train.y)))
        targets = {"mean": train.y}
        if self._n_classes > 2:
            targets = {
                f"share of {name} ": 1.0 * (train.y == at) for at, name in enumerate(self.classes_)
            }
        settings = self.one_hot_max_size, self.max_combinations, self.prior_strength
        self.encoding_, X = encode(train, self.columns_, targets, *settings)
        return replace(train, X=X), valid and replace(valid, X=self.encoding_.apply(valid.X))

    def _grower(self, X: Floats, scores: Scores, random: np.random.Generator) -> Grow:
        supports = supporting_models(scores) if self.boosting == "ordered" else []
        gradients, pool = SplitGradients(scores, supports), scores.pool
        codes, bins = bin_features(X, np.zeros(X.shape[1], int), self.max_bins, 1, pool)
        layout, lam = lay_out(codes, bins, [], pool.size), float(self.reg_lambda)
        depth = self.max_depth or min(MAX_DEPTH, len(X).bit_length())
        grower = SymmetricGrower(layout, gradients.parts, depth, lam, self._directions(), pool)
        noises, grown = _noises(random, depth if supports else 0, len(layout.bin_edges)), count()

        def grow(output: int, rows: Ints | None, features: Ints | None) -> tuple[Tree, Ints]:
            grad_hess, noise = gradients.compute(output, rows), next(noises)
            rounds_done = next(grown) // scores.loss.outputs
            if supports:
                # The noise is scaled to a score's standard error, and fades as the rounds go by.
                g, w = grad_hess.T
                spread = np.sqrt(np.square(g).sum() / max(w.sum(), 1e-300))
                fading = expit(np.log(len(X)) - rounds_done * self.learning_rate)
                noise *= self.random_strength * spread * fading
            tree, leaves = grower.grow(grad_hess, features, noise), grower.leaf_of_row
            size = len(tree.nodes)
            for each in supports:
                each.learn(output, leaves, size, lam, self.learning_rate)
            tree.values[:] = scores.leaf_values(output, leaves, size, None, lam)
            set_weights_and_gains(tree.nodes, scores.leaf_sums(output, leaves, size, None), lam)
            return tree, leaves

        return grow

    def _directions(self) -> Ints:
        own = super()._directions()[self.encoding_.numbers]
        return np.pad(own, (0, len(self.encoding_.sources()) - len(own)))

    def _matrix(self, X: Any) -> Floats:
        plain = super()._matrix(X)
        return self.encoding_.apply(plain)

    @property
    def _tree_columns(self) -> Columns:
        return self.encoding_.columns(self.columns_)

    def _is_valid(self) -> bool:
        return self.encoding_.is_valid(self.columns_) and super()._is_valid()

    def _origins(self) -> list[Origin]:
        found, n_levels = [Origin([at]) for at in self.encoding_.numbers], self.columns_.n_levels
        for each in self.encoding_.lookups:
            require_room(int((n_levels[each.sources] + 1).prod()))
            found += [Origin(each.sources, values) for values in each.for_every_level(n_levels)]
        return found

    def _column_shares(self) -> Floats:
        sources = self.encoding_.sources()
        shares = np.zeros((len(sources), self.n_features_in_))
        for row, behind in zip(shares, sources, strict=True):
            row[behind] = 1 / len(behind)
        return shares

    def _gains(self) -> Floats:
        shares = self._column_shares()
        return np.einsum("f,fc->c", self.trees_.gains(len(shares)), shares)


class OrderedGBDTClassifier(OrderedGBDT, BoostedClassifier):
    pass


class OrderedGBDTRegressor(OrderedGBDT, BoostedRegressor):
    pass
