"""Pruning a grown tree, from the leaves up."""

import numpy as np

from treetrial.arrays import Flags, Floats, Ints, Records
from treetrial.compiling import kernel
from treetrial.trees.core.tree import Tree


def prune(tree: Tree, penalty: float, weakest_link: bool) -> tuple[Tree, Ints]:
    """The tree without the splits that are not worth `penalty`, and each old node's new number.

    By the weakest link (CART), a branch stays if its splits gain more than their penalty in total.
    Otherwise (XGBoost), a split stays if it pays for itself or leads to one that does.
    """
    keep, number = np.zeros(len(tree.nodes), bool), np.zeros(len(tree.nodes), np.uint32)
    _mark(tree.nodes, float(penalty), weakest_link, np.zeros(len(tree.nodes)), keep, number)
    nodes, left = tree.nodes[keep], tree.nodes["left"][keep]
    split = (left > 0) & keep[left]
    nodes["left"] = number[left]
    for field in "threshold", "feature", "left", "first_word", "n_words", "missing_right", "gain":
        nodes[field][~split] = 0
    return Tree(nodes, tree.values[keep], tree.bitsets), number


@kernel
def _mark(
    nodes: Records, penalty: float, weakest_link: bool, net_gain: Floats, keep: Flags, number: Ints
) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        left = nodes[node].left
        if left:
            own, below = nodes[node].gain - penalty, net_gain[left] + net_gain[left + 1]
            useful = own >= 0 or below > 0
            net_gain[node] = max(own + below, 0.0) if weakest_link else 1.0 * useful
    keep[0], kept = True, 0
    for node in range(len(nodes)):
        if keep[node]:
            number[node], kept = kept, kept + 1
        left = nodes[node].left
        if left:
            keep[left] = keep[left + 1] = keep[node] and net_gain[node] > 0
            number[left] = number[left + 1] = number[node]
