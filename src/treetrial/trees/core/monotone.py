"""Monotone constraints: a feature whose direction is 1 may only raise the score, and -1 only lower it.

The split search passes over a split that goes against its feature's direction. That is not enough,
since later splits can undo the order, so a grown tree's leaves are also kept within bounds.
"""

import numpy as np

from treetrial.arrays import Floats, Ints, Records
from treetrial.compiling import inlined, kernel
from treetrial.trees.core.tree import Tree


@inlined
def goes_against(direction: int, gl: float, hl: float, g: float, h: float, lam: float) -> bool:
    """Whether the leaf weights, -G / (H + lambda), would be in the wrong order."""
    return direction * (gl * (h - hl + lam) - (g - gl) * (hl + lam)) < 0


def make_monotone(tree: Tree, directions: Ints) -> None:
    """A split on a constrained feature puts a bound between the values on its two sides."""
    weights, bounds = tree.nodes["weight"].copy(), np.empty((len(tree.nodes), 2))
    _bound_values(tree.nodes, directions, tree.values.reshape(-1), weights, bounds)


@kernel
def _bound_values(
    nodes: Records, directions: Ints, values: Floats, weights: Floats, bounds: Floats
) -> None:
    for at in range(len(nodes) - 1, -1, -1):
        left = nodes[at].left
        if left:
            weights[at] = weights[left] + weights[left + 1]
            total = weights[left] * values[left] + weights[left + 1] * values[left + 1]
            values[at] = total / weights[at] if weights[at] > 0 else 0.0
    bounds[0, 0], bounds[0, 1] = -np.inf, np.inf
    for at in range(len(nodes)):
        node, low, high = nodes[at], bounds[at, 0], bounds[at, 1]
        values[at] = min(max(values[at], low), high)
        left, right = np.int64(node.left), np.int64(node.left) + 1
        if not left:
            continue
        bounds[left, 0] = bounds[right, 0] = low
        bounds[left, 1] = bounds[right, 1] = high
        # An infinite threshold only sets the missing values apart, and they have no place in the order.
        if directions[node.feature] and np.isfinite(node.threshold):
            lower, upper = (left, right) if directions[node.feature] > 0 else (right, left)
            in_order = values[lower] <= values[upper]
            middle = (values[lower] + values[upper]) / 2 if in_order else values[at]
            bounds[lower, 1] = bounds[upper, 0] = min(max(middle, low), high)
