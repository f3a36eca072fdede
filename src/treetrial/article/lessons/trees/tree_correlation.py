"""Why a forest hides columns from its trees

The mean of B trees, each of variance σ² and with correlation ρ, has variance ρσ² + (1 − ρ)σ² / B.
More trees remove only the second term, so the first is attacked by letting each split see only a
few columns. Here ρ and σ² are measured on one set of trees, and the formula is checked on forests
of other trees.
"""

import numpy as np

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, Sample
from treetrial.learners.random_forest import RandomForestRegressor
from treetrial.trees.core.predictor import predict_leaves
from treetrial.trees.runtime.chunking import column_major

SEEDS = 10
RHO, VARIANCE, TREES = "Correlation of two trees", "Variance of 32 trees", "Variance with 3 columns"
PANELS = {
    RHO: ("max_features, of 10", "ρ"),
    VARIANCE: ("max_features, of 10", "variance"),
    TREES: ("trees", "variance"),
}
MEASURED, WIDTHS, TOLERANCE = 16, (1, 2, 3, 6, 10), 0.1


def measure(draw: Draw) -> Points:
    columns = column_major(draw.quantities(300).X)
    samples = [draw.quantities(300) for _ in range(draw.size(15, 3))]

    def tree_predictions(train: Sample, width: int) -> list[np.ndarray]:
        settings = draw.settings(random_state=int(draw.random.integers(2**31)))
        forest = RandomForestRegressor(n_estimators=MEASURED + 32, max_features=width, **settings)
        trees = forest.fit(*train).trees_
        return [trees[at].values[predict_leaves(trees[at], columns), 0] for at in range(len(trees))]

    for width in WIDTHS:
        guesses = np.array([tree_predictions(each, width) for each in samples])
        first, others = guesses[:, :MEASURED], guesses[:, MEASURED:]
        own = first.var(axis=1, ddof=1).mean()
        shared = first.mean(axis=1).var(axis=0, ddof=1).mean() - own / MEASURED
        yield RHO, "measured", width, shared / (shared + own)
        by_count = [(TREES, 2**k, 2**k) for k in range(6) if width == 3]
        for panel, x, count in [(VARIANCE, width, 32), *by_count]:
            yield panel, "formula", x, shared + own / count
            yield panel, "measured", x, others[:, :count].mean(axis=1).var(axis=0, ddof=1).mean()


def claims(found: Found) -> Claims:
    ratios = [found(VARIANCE, "measured", x) / found(VARIANCE, "formula", x) for x in WIDTHS]
    misses = [np.abs(ratio - 1) for ratio in ratios]
    margin = TOLERANCE - np.mean(misses, axis=0)
    yield "The formula holds", f"{TOLERANCE} less its mean relative error", margin
    margin = found(RHO, "measured", 10) - found(RHO, "measured", 1)
    yield "Fewer columns make the trees less alike", "ρ, 10 columns less 1", margin
