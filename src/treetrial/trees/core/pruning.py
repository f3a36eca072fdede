"""Cutting a grown tree back, from the leaves up."""

import numpy as np

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.compiling import kernel
from treetrial.trees.core.tree import Tree


def prune(tree: Tree, price: float, weakest_link: bool) -> tuple[Tree, Ints]:
    """The tree without the splits that are not worth `price`, and each old node's new number.

    By the weakest link (CART), a branch stays if its splits gain more than their price in total.
    Otherwise (XGBoost), a split stays if it pays for itself or leads to one that does.
    """
    keep, number = np.zeros(len(tree.nodes), bool), np.zeros(len(tree.nodes), np.uint32)
    _mark(tree.nodes, float(price), weakest_link, np.zeros(len(tree.nodes)), keep, number)
    nodes, left = tree.nodes[keep], tree.nodes["left"][keep]
    split = (left > 0) & keep[left]
    nodes["left"] = number[left]
    for field in "threshold", "feature", "left", "first_word", "n_words", "missing_right", "gain":
        nodes[field][~split] = 0
    return Tree(nodes, tree.values[keep], tree.words), number


@kernel
def _mark(
    nodes: Records, price: float, weakest_link: bool, profit: Floats, keep: Flags, number: Ints
) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        left = nodes[node].left
        if left:
            own, below = nodes[node].gain - price, profit[left] + profit[left + 1]
            profit[node] = max(own + below, 0.0) if weakest_link else 1.0 * (own >= 0 or below > 0)
    keep[0], kept = True, 0
    for node in range(len(nodes)):
        if keep[node]:
            number[node], kept = kept, kept + 1
        left = nodes[node].left
        if left:
            keep[left] = keep[left + 1] = keep[node] and profit[node] > 0
            number[left] = number[left + 1] = number[node]
