"""The plain multiway tree of ID3 and C4.5, and the information measures that both use."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from scipy.special import entr

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.base import Classifier, Dataset
from treetrial.learners.common.export import TextNode, full_digits
from treetrial.learners.common.saving import storable

MAX_DEPTH = 100  # The tree is recursive, and Python's stack is not deep.
MISSING = -1  # the branch of a missing value


def entropy(counts: Floats) -> Floats:
    """In bits, along the last axis."""
    totals = counts.sum(axis=-1, keepdims=True)
    return entr(counts / np.where(totals > 0, totals, 1)).sum(axis=-1) / np.log(2)


def remaining_entropy(table: Floats) -> Floats:
    """The branches' entropies, weighted by their size. `table` counts branch by class."""
    sizes = table.sum(axis=-1)
    return (sizes * entropy(table)).sum(axis=-1) / sizes.sum(axis=-1)


def information_gain(table: Floats) -> Floats:
    return entropy(table.sum(axis=-2)) - remaining_entropy(table)


def contingency(branches: Ints, labels: Ints, weights: Floats, n_classes: int) -> Floats:
    """The weight of each class in each branch that has any rows."""
    keys, place = np.unique(branches, return_inverse=True)
    cells = np.bincount(place * n_classes + labels, weights, len(keys) * n_classes)
    return cells.reshape(-1, n_classes)


@storable
@dataclass
class Node:
    counts: list[float]  # the weight of each class
    feature: int = -1
    edges: list[float] | None = None  # a number's branches are the ranges between these
    gain: float = 0.0
    keys: list[int] = field(default_factory=list)  # the level or range that leads to each child
    children: list[Node] = field(default_factory=list)

    def branch_of(self, column: Floats) -> Ints:
        branches = column if self.edges is None else np.searchsorted(self.edges, column)
        return np.where(np.isnan(column), MISSING, branches).astype(np.int64)

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def leaves(self) -> list[Node]:
        return [node for node in self.walk() if not node.children]


def groups(branches: Ints) -> dict[int, Ints]:
    """The positions that take each branch."""
    order = np.argsort(branches, kind="stable")
    keys, starts = np.unique(branches[order], return_index=True)
    return dict(zip(keys.tolist(), np.split(order, starts[1:]), strict=False))


class Multiway(Classifier):
    max_depth: int | None = None

    def _leaf(self, data: Dataset) -> Node:
        return Node(np.bincount(data.y.astype(np.int64), data.weights, self._n_classes).tolist())

    def _should_stop(self, node: Node, depth: int) -> bool:
        deepest = min(self.max_depth or MAX_DEPTH, MAX_DEPTH)
        return int(np.count_nonzero(node.counts)) < 2 or depth >= deepest

    def _predict(self, X: Floats) -> Floats:
        return self._predict_node(self.trees_[0], X)

    def _predict_node(self, node: Node, X: Floats) -> Floats:
        """A value with no branch of its own gets the node's own shares."""
        shares = np.tile(np.divide(node.counts, sum(node.counts)), (len(X), 1))
        children = dict(zip(node.keys, node.children, strict=True))
        for key, rows in groups(node.branch_of(X[:, node.feature])).items() if children else ():
            if key in children:
                shares[rows] = self._predict_node(children[key], X[rows])
            elif key == MISSING:
                shares[rows] = self._predict_missing(node, X[rows])
        return shares

    def _predict_missing(self, node: Node, X: Floats) -> Floats:
        return np.divide(node.counts, sum(node.counts))

    def _is_valid(self) -> bool:
        return all(map(self._is_valid_node, self.trees_[0].walk()))

    def _is_valid_node(self, node: Node) -> bool:
        if len(node.counts) != self._n_classes or len(node.keys) != len(node.children):
            return False
        if not node.children:
            return -1 <= node.feature < self.n_features_in_
        levels = self.columns_.n_levels[node.feature]
        branches = levels if node.edges is None else len(node.edges) + 1
        return node.feature >= 0 and all(MISSING <= key < branches for key in node.keys)

    def _gains(self) -> Floats:
        gains = np.zeros(self.n_features_in_)
        for node in self.trees_[0].walk():
            gains[node.feature] += node.gain * sum(node.counts) if node.children else 0
        return gains

    def _text_tree(self, tree: int) -> TextNode:
        return self._describe(self.trees_[tree])

    def _describe(self, node: Node) -> TextNode:
        weight, wrong = round(sum(node.counts), 2), round(sum(node.counts) - max(node.counts), 2)
        label = f"{self.classes_[np.argmax(node.counts)]} [{weight:g} rows, {wrong:g} wrong]"

        def branches() -> list[tuple[str, TextNode]]:
            children = zip(node.keys, node.children, strict=True)
            return [(self._condition(node, key), self._describe(child)) for key, child in children]

        return TextNode(label, branches)

    def _condition(self, node: Node, key: int) -> str:
        name, levels = self.columns_.names[node.feature], self.columns_.levels[node.feature]
        if key == MISSING:
            return f"{name} is missing"
        if node.edges is None:
            return f"{name} = {(levels or [])[key]}"
        if not node.edges:
            return f"{name} is present"
        if key == len(node.edges):
            return f"{name} > {full_digits(node.edges[-1])}"
        lower = f"{full_digits(node.edges[key - 1])} < " if key else ""
        return f"{lower}{name} <= {full_digits(node.edges[key])}"
