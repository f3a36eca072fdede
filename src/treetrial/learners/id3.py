"""ID3 (Quinlan 1986, "Induction of Decision Trees").

Split on the column with the most information gain, H(node) - sum of share x H(branch), with a
branch for each of its values. Stop when a node is pure or no column is left. A column with many
values wins too easily, which is what C4.5 corrects.

Departures: the paper knows only categories, so a number with more than `max_bins` values is first
cut into that many ranges of equal weight; and a missing value is a value like any other.
"""

from dataclasses import replace

import numpy as np

from treetrial.arrays import Floats
from treetrial.learners.common.base import Dataset
from treetrial.learners.common.multiway import Multiway, Node, contingency, groups, information_gain


class ID3Classifier(Multiway):
    max_bins: int = 10
    min_weight_fraction_leaf: float = 0.0

    def _fit(self, data: Dataset) -> None:
        splits = [
            Node([], feature, None if levels else self._edges(data.X[:, feature], data.weights))
            for feature, levels in enumerate(self.columns_.levels)
        ]
        self.trees_ = [
            self._grow(data, splits, 0, self.min_weight_fraction_leaf * data.weights.sum())
        ]

    def _edges(self, column: Floats, weights: Floats) -> list[float]:
        known = ~np.isnan(column)
        values = np.unique(column[known])
        if len(values) <= self.max_bins:
            return (values[:-1] / 2 + values[1:] / 2).tolist()
        levels = np.arange(1, self.max_bins) / self.max_bins
        edges = np.quantile(column[known], levels, weights=weights[known], method="inverted_cdf")
        return np.unique(edges).tolist()

    def _grow(self, data: Dataset, splits: list[Node], depth: int, least: float) -> Node:
        leaf, labels = self._leaf(data), data.y.astype(np.int64)
        if self._should_stop(leaf, depth):
            return leaf
        gains = []
        for split in splits:
            branches = split.branch_of(data.X[:, split.feature])
            table = contingency(branches, labels, data.weights, self._n_classes)
            if len(table) > 1 and table.sum(axis=1).min() >= least:
                gains.append((round(float(information_gain(table)), 12), split))
        if not gains:
            return leaf
        gain, best = max(gains, key=lambda each: each[0])
        unused = [split for _, split in gains if split is not best]
        parts = groups(best.branch_of(data.X[:, best.feature]))
        children = [
            self._grow(data.take(rows), unused, depth + 1, least) for rows in parts.values()
        ]
        return replace(best, counts=leaf.counts, gain=gain, keys=list(parts), children=children)
