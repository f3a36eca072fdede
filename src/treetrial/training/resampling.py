"""Classes of equal size, by dropping rows or by repeating them."""

import numpy as np

from treetrial.features.dataset import Rows


def balanced(rows: Rows, how: str, random: np.random.Generator) -> Rows:
    """Every class cut to the size of the rarest, or repeated to that of the commonest."""
    classes = [np.flatnonzero(rows.target == each) for each in np.unique(rows.target)]
    size = (min if how == "undersampled" else max)(map(len, classes))
    drawn = [np.resize(random.permutation(each), size) for each in classes]
    return rows.take(np.sort(np.concatenate(drawn)))
