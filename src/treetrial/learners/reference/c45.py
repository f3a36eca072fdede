"""C4.5 (Quinlan 1993, "C4.5: Programs for Machine Learning"), with the constants of Weka's J48.

Among the splits with at least average gain, take the best gain ratio:

    Gain = known share × information gain - log2(candidate cuts) / |D|
    GainRatio = Gain / SplitInfo,  SplitInfo = -Σ |D_v| / |D| × log2(|D_v| / |D|)

A row without the tested value goes down every branch, in fractions. So X is never divided here:
W[i, k] is how much of row i, if its class is k, has reached a node. Pruning then puts a leaf, or the
largest branch, in the place of a subtree unless that raises a pessimistic estimate of the errors.

Left out: sample weights, and keeping columns with very many levels out of the average gain.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from treetrial.learners.reference.base import Floats, Learner, first_best, one_hot
from treetrial.learners.reference.id3 import entropy, information_gain
from treetrial.learners.reference.tree import Condition, Node, midpoints

SLACK = 1e-6  # Fractions of rows do not add up exactly.


@dataclass(kw_only=True)
class C45(Learner):
    categorical: tuple[int, ...] = ()
    min_samples_leaf: int = 2
    confidence: float = 0.25
    prune: bool = True

    def fit(self, X: Floats, y: Floats) -> Self:
        tree = self.grow(X, one_hot(y))
        self.tree_ = self.pruned(tree, X, one_hot(y)) if self.prune else tree
        return self

    def grow(self, X: Floats, W: Floats) -> Node:
        splits = [split for j in range(X.shape[1]) if (split := self.best_split(X, W, j))]
        if not splits or max(gain for gain, _, _ in splits) <= SLACK:
            return leaf(W)
        average = np.mean([gain for gain, _, _ in splits])
        ratios = [ratio if gain >= average - 1e-3 else 0 for gain, ratio, _ in splits]
        _, _, test = splits[first_best(ratios)]
        node = leaf(W)
        node.children = {each: self.grow(X, part) for each, part in divide(test, X, W).items()}
        return node if sum(map(errors, node.leaves())) < errors(node) - 1e-3 else leaf(W)

    def best_split(self, X: Floats, W: Floats, j: int) -> tuple[float, float, Condition] | None:
        """Column j's gain, gain ratio and first branch, if it can fill two branches."""
        x, known = X[:, j], W[~np.isnan(X[:, j])].sum()
        if j in self.categorical:
            tests, fewest = [Condition(j, "=", 0)], float(self.min_samples_leaf)
        else:
            # A threshold is lowered from halfway to a value that occurs in the training data.
            tests = [Condition(j, "<=", x[x <= t].max()) for t in midpoints(x[W.any(axis=1)])]
            fewest = max(self.min_samples_leaf, min(0.1 * known / W.shape[1], 25))
        tables = {t: np.array([each.holds(X) @ W for each in branches(t, X, W)]) for t in tests}
        tests = [t for t in tests if sum(row.sum() >= fewest - SLACK for row in tables[t]) >= 2]
        if not tests:
            return None
        best = tests[first_best([information_gain(tables[test]) for test in tests])]
        gain = (known * information_gain(tables[best]) - np.log2(len(tests))) / W.sum()
        split_info = entropy(np.append(tables[best].sum(axis=1), W.sum() - known))
        return (gain, gain / split_info, best) if gain > SLACK or j in self.categorical else None

    def pruned(self, node: Node, X: Floats, W: Floats) -> Node:
        if not node.children:
            return node
        for condition, part in divide(next(iter(node.children)), X, W).items():
            node.children[condition] = self.pruned(node.children[condition], X, part)
        raised = recount(max(node.children.values(), key=lambda child: child.weight), X, W)
        as_leaf, as_raised, as_is = (
            sum(upper_limit(errors(each), each.weight, self.confidence) for each in tree.leaves())
            for tree in (leaf(W), raised, node)
        )
        if as_leaf <= min(as_raised, as_is) + 0.1:
            return leaf(W)
        return self.pruned(raised, X, W) if as_raised <= as_is + 0.1 else node

    def output(self, X: Floats) -> Floats:
        return np.array([classify(self.tree_, x) for x in X])


def leaf(W: Floats) -> Node:
    return Node(W.sum(axis=0) / W.sum(), W.sum())


def errors(node: Node) -> float:
    return node.weight * (1 - node.value.max())


def branches(test: Condition, X: Floats, W: Floats) -> list[Condition]:
    """Two branches for a number; for a category, one for each level that has reached the node."""
    if test.operator == "<=":
        return [test, test.opposite()]
    x = X[W.any(axis=1), test.feature]
    return [Condition(test.feature, "=", level) for level in np.unique(x[~np.isnan(x)])]


def divide(test: Condition, X: Floats, W: Floats) -> dict[Condition, Floats]:
    """Each branch gets its own rows whole, and its share of each row with a missing value."""
    missing = np.isnan(X[:, [test.feature]])
    own = {each: W * each.holds(X)[:, None] for each in branches(test, X, W)}
    known = sum(part.sum() for part in own.values())
    return {each: part + W * missing * part.sum() / known for each, part in own.items()}


def recount(old: Node, X: Floats, W: Floats) -> Node:
    """The same tests on more rows, for a branch that is raised to its parent's place."""
    node = leaf(W)
    if old.children:
        for condition, part in divide(next(iter(old.children)), X, W).items():
            node.children[condition] = recount(old.children.get(condition, leaf(part)), X, part)
    return node


def upper_limit(e: float, n: float, confidence: float) -> float:
    """The most errors that are plausible, at this confidence, when e of n rows were wrong."""
    if e < 1:  # The binomial limit is exact for no errors, and is interpolated up to one.
        return (1 - e) * n * (1 - confidence ** (1 / n)) + e * upper_limit(1, n, confidence)
    if e + 0.5 >= n:
        return max(n, e)
    z, f = NormalDist().inv_cdf(1 - confidence), (e + 0.5) / n
    return (n * f + z**2 / 2 + z * np.sqrt(n * f * (1 - f) + z**2 / 4)) / (1 + z**2 / n)


def classify(node: Node, x: Floats) -> Floats:
    for condition, child in node.children.items():
        if np.isnan(x[condition.feature]):
            children = node.children.values()
            return np.sum([c.weight * classify(c, x) for c in children], axis=0) / node.weight
        if condition.holds(x[None])[0]:
            return classify(child, x)
    return node.value
