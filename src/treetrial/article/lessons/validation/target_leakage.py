"""Five ways to give a tree a category

Replacing a level by the mean of its targets is compact, but each row's own target is in that mean.
With few rows to a level, the tree reads the answer from the column and learns to trust it. An
ordered statistic uses only the rows before. The same booster gets each encoding, on 3,000 rows.
"""

import numpy as np
import pandas as pd

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, Sample
from treetrial.learners.hist_gbdt import HistGBDTRegressor
from treetrial.trees.symmetric.target_statistics import ordered_statistics

SEEDS = 10
TRAIN, TEST = "On the training rows", "On new rows"
PANELS = {TRAIN: ("levels", "RMSE"), TEST: ("levels", "RMSE")}


def measure(draw: Draw) -> Points:
    rows, random = draw.size(3000), draw.random
    for levels in 5, 30, 200, 1000:
        level, x = random.integers(levels, size=2 * rows), random.normal(size=2 * rows)
        y = x + random.normal(0, 0.7, levels)[level] + random.normal(size=2 * rows)
        by_level = pd.Series(y[:rows]).groupby(level[:rows]).mean()
        means = by_level.reindex(level, fill_value=y[:rows].mean())
        own, later = ordered_statistics(level[:rows], y[:rows], np.ones(rows), 5)
        ordered = np.append(own, later.take(level[rows:], mode="clip"))
        encodings = {
            "integer codes": np.column_stack([x, level]),
            "one-hot": np.column_stack([x, np.eye(levels)[level]]),
            "native splits": pd.DataFrame({"x": x, "level": pd.Categorical(level)}),
            "plain means": np.column_stack([x, means]),
            "ordered statistics": np.column_stack([x, ordered]),
        }
        for name, X in encodings.items():
            train, test = Sample(X, y).cut(rows)
            model = HistGBDTRegressor(max_leaves=8, min_samples_leaf=10, **draw.settings())
            model.fit(*train)
            yield TRAIN, name, levels, train.loss(model)
            yield TEST, name, levels, test.loss(model)


def claims(found: Found) -> Claims:
    def gap(name: str) -> np.ndarray:
        return found(TEST, name, 1000) - found(TRAIN, name, 1000)

    claim = "Plain means flatter the training rows"
    margin = gap("plain means") - gap("ordered statistics")
    yield claim, "test less training RMSE at 1,000 levels, plain less ordered", margin
    for name in "plain means", "integer codes", "one-hot", "native splits":
        claim = f"Ordered statistics beat {name} at 1,000 levels"
        margin = found(TEST, name, 1000) - found(TEST, "ordered statistics", 1000)
        yield claim, "test RMSE, those less ordered", margin
