"""The operations that growing some trees took, counted from the trees. Unlike time, they repeat."""

import numpy as np

from treetrial.trees.core.ensemble import Ensemble


def exact_work(trees: Ensemble, columns: int) -> int:
    """In each column of each node that was split, every row is added and every cut is weighed."""
    return 2 * columns * int(trees.nodes["rows"][trees.nodes["left"] > 0].sum())


def histogram_work(trees: Ensemble, columns: int, bins: int) -> tuple[int, int]:
    """Additions to histograms, for the root and each smaller child; and cuts weighed."""
    rows = splits = 0
    for tree in map(trees.__getitem__, range(len(trees))):
        sizes, left = tree.nodes["rows"].astype(int), tree.nodes["left"][~tree.is_leaf]
        rows += sizes[0] + np.minimum(sizes[left], sizes[left + 1]).sum()
        splits += len(left)
    return int(rows) * columns, splits * bins
