"""Bundling columns that never meet

Of a category's one-hot columns only one is ever set, so they can share a single column of bins and
lose nothing. Sparse columns that seldom meet can be bundled too, but in a row where two do, one is
forgotten. Work is counted against a dense histogram, which adds every column of every row.
"""

import numpy as np

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, Sample
from treetrial.article.lessons.work import histogram_work
from treetrial.learners.hist_gbdt import HistGBDTRegressor

SEEDS = 10
SAVED = "One-hot columns: work"
SAME = "One-hot columns: error"
COLUMNS = "Sparse columns: width"
COST = "Sparse columns: error"
PANELS = {
    SAVED: ("levels in each of 5 categories", "millions of additions"),
    SAME: ("levels in each of 5 categories", "test RMSE"),
    COLUMNS: ("max_conflict_rate", "columns after bundling"),
    COST: ("max_conflict_rate", "test RMSE"),
}


def width(model: HistGBDTRegressor) -> int:
    return model.n_features_in_ - sum(len(bundle) - 1 for bundle in model.bundles_)


def measure(draw: Draw) -> Points:
    random, rows = draw.random, draw.size(4000, 400)

    def sides(X: np.ndarray) -> tuple[Sample, Sample]:
        signal = (X * random.normal(size=X.shape[1])).sum(axis=1)
        return Sample(X, signal + random.normal(0, 0.5, len(X))).cut(rows)

    for levels in 4, 10, 25:
        one_hot = [np.eye(levels)[random.integers(levels, size=2 * rows)] for _ in range(5)]
        train, test = sides(np.hstack(one_hot))
        for name, bundle in ("separate", False), ("bundled", True):
            model = HistGBDTRegressor(bundle=bundle, **draw.settings()).fit(*train)
            yield SAVED, name, levels, histogram_work(model.trees_, width(model), 0)[0] / 1e6
            yield SAME, name, levels, test.loss(model)
    train, test = sides((random.random((2 * rows, 60)) < 0.04) * 1.0)
    for rate in 0, 0.003, 0.01, 0.03, 0.1, 0.3:
        model = HistGBDTRegressor(max_conflict_rate=rate, **draw.settings()).fit(*train)
        yield COLUMNS, "bundled", rate, width(model)
        yield COST, "bundled", rate, test.loss(model)


def claims(found: Found) -> Claims:
    claim = "Bundling saves most of the work on one-hot columns"
    margin = 0.5 - found(SAVED, "bundled", 25) / found(SAVED, "separate", 25)
    yield claim, "0.5 less the share that is left", margin
    margin = 0.001 - np.abs(found(SAME, "bundled", 25) - found(SAME, "separate", 25))
    yield "It costs nothing there", "0.001 less the change in RMSE", margin
    margin = 1.02 - found(COST, "bundled", 0.003) / found(COST, "bundled", 0)
    yield "A few conflicts cost under 2%", "0.02 less the relative rise in RMSE at 0.003", margin
    margin = found(COST, "bundled", 0.3) - found(COST, "bundled", 0)
    yield "Many conflicts cost more", "RMSE, rate 0.3 less none", margin
