"""C4.5 (Quinlan 1993, "C4.5: Programs for Machine Learning"), as Weka's J48 has it.

Of the tests with at least average information gain, take the best gain ratio: the gain over the
entropy of the branch sizes. A number is cut in two, and pays log2(candidate cuts) / rows of its
gain for the choice (Quinlan 1996). A row without the tested value goes down every branch, with its
weight divided among them. Afterwards, a subtree is replaced by a leaf, or by its largest branch,
wherever a pessimistic estimate of the errors does not rise.

Departures from J48: values closer than 1e-5 may be parted, and empty branches are not listed.
"""

import math
from dataclasses import replace
from statistics import NormalDist

import numpy as np

from treetrial.arrays import Floats
from treetrial.learners.common.base import Dataset
from treetrial.learners.common.multiway import (
    MISSING,
    Multiway,
    Node,
    contingency,
    entropy,
    groups,
    information_gain,
)

EPSILON = 1e-6


def split_information(table: Floats, unknown: float = 0.0) -> float:
    return float(entropy(np.append(table.sum(axis=1), unknown)))


def gain_and_ratio(table: Floats, unknown: float = 0.0, choices: int = 1) -> tuple[float, float]:
    """`table` counts the rows whose value is known, and only their share can gain anything."""
    whole = table.sum() + unknown
    gain = float(information_gain(table) * table.sum() - math.log2(choices)) / whole
    return gain, gain / split_information(table, unknown)


def pessimistic_errors(rows: float, wrong: float, confidence: float) -> float:
    """The upper confidence limit on a leaf's errors."""
    if wrong < 1:
        none_wrong = rows * (1 - confidence ** (1 / rows))
        one_wrong = pessimistic_errors(rows, 1, confidence)
        return none_wrong + wrong * (one_wrong - none_wrong)
    if wrong + 0.5 >= rows:
        return max(rows, wrong)
    z, rate = NormalDist().inv_cdf(1 - confidence), (wrong + 0.5) / rows
    spread = z * math.sqrt(rate * (1 - rate) / rows + z**2 / (4 * rows**2))
    return rows * (rate + z**2 / (2 * rows) + spread) / (1 + z**2 / rows)


class C45Classifier(Multiway):
    min_samples_leaf: int = 2
    confidence: float = 0.25
    prune: bool = True

    def _fit(self, data: Dataset) -> None:
        # Columns with very many levels would drag the average gain up, so they do not count in it.
        in_average = self.columns_.n_levels < 0.3 * data.weights.sum()
        values = [np.unique(column) for column in data.X.T]
        tree = self._grow(data, in_average if in_average.any() else ~in_average, values, depth=0)
        self.trees_ = [self._pruned(tree, data) if self.prune else tree]

    def _grow(self, data: Dataset, in_average: Floats, values: list[Floats], depth: int) -> Node:
        leaf = self._leaf(data)
        if self._should_stop(leaf, depth) or sum(leaf.counts) < 2 * self.min_samples_leaf - EPSILON:
            return leaf
        found = (self._best_split(data, at, seen) for at, seen in enumerate(values))
        splits = [split for split in found if split]
        gains = [split.gain for _, split in splits if in_average[split.feature]]
        eligible = [each for each in splits if gains and each[1].gain >= np.mean(gains) - 1e-3]
        ratio, best = max(eligible, key=lambda each: round(each[0], 9), default=(0.0, leaf))
        if ratio <= EPSILON:
            return leaf
        parts = _partition(best, data)
        children = [self._grow(part, in_average, values, depth + 1) for part in parts.values()]
        node = replace(best, counts=leaf.counts, keys=list(parts), children=children)
        return node if sum(map(_errors, node.leaves())) < _errors(leaf) - 1e-3 else leaf

    def _best_split(self, data: Dataset, feature: int, values: Floats) -> tuple[float, Node] | None:
        """The column's best split and its gain ratio, if it leaves two branches large enough."""
        known = ~np.isnan(data.X[:, feature])
        column, unknown = data.X[known, feature], data.weights[~known].sum()
        table = contingency(
            column, data.y[known].astype(np.int64), data.weights[known], self._n_classes
        )
        if self.columns_.n_levels[feature]:
            if (table.sum(axis=1) >= self.min_samples_leaf - EPSILON).sum() < 2:
                return None
            gain, ratio = gain_and_ratio(table, unknown)
            return ratio, Node([], feature, None, gain)
        min_rows = max(self.min_samples_leaf, min(0.1 * table.sum() / self._n_classes, 25))
        left, right = table[:-1].cumsum(axis=0), table[:0:-1].cumsum(axis=0)[::-1]
        splits = np.flatnonzero(np.minimum(left.sum(1), right.sum(1)) >= min_rows - EPSILON)
        if not len(splits):
            return None
        tables = np.stack([left[splits], right[splits]], axis=1)
        best = information_gain(tables).round(9).argmax()
        gain, ratio = gain_and_ratio(tables[best], unknown, len(splits))
        below, above = np.unique(column)[splits[best] :][:2]
        # The threshold is lowered from halfway to a value that occurs in the training data.
        threshold = values[values.searchsorted(below / 2 + above / 2, "right") - 1]
        edges = [float(threshold if threshold < above else below)]
        return (ratio, Node([], feature, edges, gain)) if gain > EPSILON else None

    def _pruned(self, node: Node, data: Dataset) -> Node:
        if not node.children:
            return node
        parts = _partition(node, data).values()
        node = replace(node, children=list(map(self._pruned, node.children, parts, strict=True)))
        leaf = Node(node.counts)
        raised = self._refitted(max(node.children, key=lambda child: sum(child.counts)), data)
        as_leaf, as_raised, as_is = map(self._estimated_errors, (leaf, raised, node))
        if as_leaf <= min(as_raised, as_is) + 0.1:
            return leaf
        return self._pruned(raised, data) if as_raised <= as_is + 0.1 else node

    def _refitted(self, node: Node, data: Dataset) -> Node:
        """The same splits, with the class counts of other rows."""
        leaf = self._leaf(data)
        if not node.children:
            return leaf
        parts, old = _partition(node, data), dict(zip(node.keys, node.children, strict=True))
        children = [self._refitted(old.get(key, leaf), part) for key, part in parts.items()]
        return replace(node, counts=leaf.counts, keys=list(parts), children=children)

    def _estimated_errors(self, node: Node) -> float:
        return sum(
            pessimistic_errors(sum(leaf.counts), _errors(leaf), self.confidence)
            for leaf in node.leaves()
        )

    def _predict_missing(self, node: Node, X: Floats) -> Floats:
        shares = [self._predict_node(child, X) * sum(child.counts) for child in node.children]
        return np.sum(shares, axis=0) / sum(node.counts)


def _errors(leaf: Node) -> float:
    return sum(leaf.counts) - max(leaf.counts)


def _partition(node: Node, data: Dataset) -> dict[int, Dataset]:
    """Each branch's rows, joined by its share of the rows whose value is missing."""
    branches = groups(node.branch_of(data.X[:, node.feature]))
    missing = branches.pop(MISSING, np.empty(0, np.int64))
    known_weight = sum(data.weights[rows].sum() for rows in branches.values())
    parts = {}
    for key, rows in branches.items():
        parts[key] = data.take(np.concatenate([rows, missing]))
        parts[key].weights[len(rows) :] *= data.weights[rows].sum() / known_weight
    return parts
