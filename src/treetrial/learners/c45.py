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
from treetrial.learners.common.base import Sample
from treetrial.learners.common.multiway import (
    ABSENT,
    Multiway,
    Node,
    contingency,
    entropy,
    groups,
    information_gain,
)

SLACK = 1e-6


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

    def _fit(self, sample: Sample) -> None:
        # Columns with very many levels would drag the average gain up, so they do not count in it.
        usual = self.columns_.n_levels < 0.3 * sample.weights.sum()
        values = [np.unique(column) for column in sample.X.T]
        tree = self._grow(sample, usual if usual.any() else ~usual, values, depth=0)
        self.trees_ = [self._pruned(tree, sample) if self.prune else tree]

    def _grow(self, sample: Sample, usual: Floats, values: list[Floats], depth: int) -> Node:
        leaf = self._leaf(sample)
        if self._is_final(leaf, depth) or sum(leaf.counts) < 2 * self.min_samples_leaf - SLACK:
            return leaf
        tests = [test for at, seen in enumerate(values) if (test := self._test(sample, at, seen))]
        gains = [test.gain for _, test in tests if usual[test.feature]]
        worthy = [each for each in tests if gains and each[1].gain >= np.mean(gains) - 1e-3]
        ratio, best = max(worthy, key=lambda each: round(each[0], 9), default=(0.0, leaf))
        if ratio <= SLACK:
            return leaf
        parts = _divide(best, sample)
        children = [self._grow(part, usual, values, depth + 1) for part in parts.values()]
        node = replace(best, counts=leaf.counts, keys=list(parts), children=children)
        return node if sum(map(_wrong, node.leaves())) < _wrong(leaf) - 1e-3 else leaf

    def _test(self, sample: Sample, feature: int, values: Floats) -> tuple[float, Node] | None:
        """The column's best test and its gain ratio, if it leaves two branches large enough."""
        known = ~np.isnan(sample.X[:, feature])
        column, unknown = sample.X[known, feature], sample.weights[~known].sum()
        table = contingency(
            column, sample.y[known].astype(np.int64), sample.weights[known], self._width
        )
        if self.columns_.n_levels[feature]:
            if (table.sum(axis=1) >= self.min_samples_leaf - SLACK).sum() < 2:
                return None
            gain, ratio = gain_and_ratio(table, unknown)
            return ratio, Node([], feature, None, gain)
        fewest = max(self.min_samples_leaf, min(0.1 * table.sum() / self._width, 25))
        left, right = table[:-1].cumsum(axis=0), table[:0:-1].cumsum(axis=0)[::-1]
        cuts = np.flatnonzero(np.minimum(left.sum(1), right.sum(1)) >= fewest - SLACK)
        if not len(cuts):
            return None
        tables = np.stack([left[cuts], right[cuts]], axis=1)
        best = information_gain(tables).round(9).argmax()
        gain, ratio = gain_and_ratio(tables[best], unknown, len(cuts))
        below, above = np.unique(column)[cuts[best] :][:2]
        # The threshold is lowered from halfway to a value that occurs in the training data.
        threshold = values[values.searchsorted(below / 2 + above / 2, "right") - 1]
        edges = [float(threshold if threshold < above else below)]
        return (ratio, Node([], feature, edges, gain)) if gain > SLACK else None

    def _pruned(self, node: Node, sample: Sample) -> Node:
        if not node.children:
            return node
        parts = _divide(node, sample).values()
        node = replace(node, children=list(map(self._pruned, node.children, parts)))
        leaf = Node(node.counts)
        raised = self._refitted(max(node.children, key=lambda child: sum(child.counts)), sample)
        as_leaf, as_raised, as_is = map(self._estimated_errors, (leaf, raised, node))
        if as_leaf <= min(as_raised, as_is) + 0.1:
            return leaf
        return self._pruned(raised, sample) if as_raised <= as_is + 0.1 else node

    def _refitted(self, node: Node, sample: Sample) -> Node:
        """The same tests, counted on other rows."""
        leaf = self._leaf(sample)
        if not node.children:
            return leaf
        parts, old = _divide(node, sample), dict(zip(node.keys, node.children, strict=True))
        children = [self._refitted(old.get(key, leaf), part) for key, part in parts.items()]
        return replace(node, counts=leaf.counts, keys=list(parts), children=children)

    def _estimated_errors(self, node: Node) -> float:
        return sum(
            pessimistic_errors(sum(leaf.counts), _wrong(leaf), self.confidence)
            for leaf in node.leaves()
        )

    def _without_value(self, node: Node, X: Floats) -> Floats:
        shares = [self._descend(child, X) * sum(child.counts) for child in node.children]
        return np.sum(shares, axis=0) / sum(node.counts)


def _wrong(leaf: Node) -> float:
    return sum(leaf.counts) - max(leaf.counts)


def _divide(node: Node, sample: Sample) -> dict[int, Sample]:
    """Each branch's rows, joined by its share of the rows whose value is missing."""
    branches = groups(node.branch_of(sample.X[:, node.feature]))
    missing = branches.pop(ABSENT, np.empty(0, np.int64))
    known_weight = sum(sample.weights[rows].sum() for rows in branches.values())
    parts = {}
    for key, rows in branches.items():
        parts[key] = sample.take(np.concatenate([rows, missing]))
        parts[key].weights[len(rows) :] *= sample.weights[rows].sum() / known_weight
    return parts
