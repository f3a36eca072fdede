"""What trees are good at, and what they are not

A tree cuts along one column at a time, by rank. So it should love steps, ignore useless columns and
not care how a column is scaled; and it should suffer when the signal lies across the columns, or is
spread thinly over many. Each rival keeps its usual settings, on 1,000 rows unless there are few. An
error of 1 is the mean's.
"""

import numpy as np
from scipy.stats import ortho_group
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw, Sample, friedman
from treetrial.learners.hist_gbdt import HistGBDTRegressor

SEEDS = 8
ERROR = "Four models on eight kinds of table"
PANELS = {ERROR: ("", "test RMSE, over the target's spread")}
RIVALS = "linear", "neighbours", "MLP"


def measure(draw: Draw) -> Points:
    random, rows = draw.random, draw.size(1000)
    X, words = random.random((2 * rows, 5)), (random.random((2 * rows, 500)) < 0.02) * 1.0
    smooth = friedman(X)
    steps = 4 * (np.floor(5 * X[:, :3]) % 2).sum(axis=1) + 4 * (X[:, 3] > 0.5) * (X[:, 4] > 0.5)
    tables = {
        "smooth": (X, smooth),
        "steps": (X, steps),
        "useless columns": (np.hstack([X, random.random((2 * rows, 45))]), smooth),
        "skewed columns": (np.exp(12 * X), smooth),
        "rotated steps": (X @ ortho_group.rvs(5, random_state=random), steps),
        "rotated smooth": (X @ ortho_group.rvs(5, random_state=random), smooth),
        "30 rows": (X, smooth),
        "wide sparse": (words, words @ random.normal(size=500)),
    }
    noise = random.normal(0, 0.2, 2 * rows)
    for name, (columns, truth) in tables.items():
        train, test = Sample(columns, (truth - truth.mean()) / truth.std() + noise).cut(
            30 if name == "30 rows" else rows
        )
        net = MLPRegressor(
            hidden_layer_sizes=(64, 64),
            learning_rate_init=0.01,
            max_iter=1000,
            tol=1e-3,
            random_state=draw.seed,
        )
        rivals = RidgeCV(np.logspace(-1, 3, 5)), KNeighborsRegressor(), net
        models = {
            "trees": HistGBDTRegressor(
                n_estimators=200, max_leaves=8, min_samples_leaf=5, **draw.settings()
            )
        }
        models |= {
            key: make_pipeline(StandardScaler(), each)
            for key, each in zip(RIVALS, rivals, strict=True)
        }
        yield from (
            (ERROR, key, name, test.loss(model.fit(*train))) for key, model in models.items()
        )


def claims(found: Found) -> Claims:
    def rise(method: str, table: str, start: str = "smooth") -> np.ndarray:
        return found(ERROR, method, table) - found(ERROR, method, start)

    def lead(table: str) -> np.ndarray:
        return np.min([found(ERROR, each, table) for each in RIVALS], axis=0) - found(
            ERROR, "trees", table
        )

    yield "Trees win on steps", "the best rival's error less theirs", lead("steps")
    yield (
        "Useless columns hurt them less than an MLP",
        "rise in error, MLP less trees",
        rise("MLP", "useless columns") - rise("trees", "useless columns"),
    )
    yield (
        "Skewing a column does not matter to them",
        "0.01 less the change in error",
        0.01 - np.abs(rise("trees", "skewed columns")),
    )
    yield (
        "Rotation hurts them more than an MLP",
        "rise in error, trees less MLP",
        rise("trees", "rotated smooth") - rise("MLP", "rotated smooth"),
    )
    for table in "30 rows", "wide sparse":
        yield (
            f"A linear model beats them on: {table}",
            "error, trees less linear",
            found(ERROR, "trees", table) - found(ERROR, "linear", table),
        )
