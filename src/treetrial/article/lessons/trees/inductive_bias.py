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
NET_TRAINING = {"learning_rate_init": 0.01, "max_iter": 1000, "tol": 1e-3}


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
        y = (truth - truth.mean()) / truth.std() + noise
        train, test = Sample(columns, y).cut(30 if name == "30 rows" else rows)
        net = MLPRegressor(hidden_layer_sizes=(64, 64), random_state=draw.seed, **NET_TRAINING)
        rivals = RidgeCV(np.logspace(-1, 3, 5)), KNeighborsRegressor(), net
        settings = draw.settings(n_estimators=200, max_leaves=8, min_samples_leaf=5)
        yield ERROR, "trees", name, test.loss(HistGBDTRegressor(**settings).fit(*train))
        for key, rival in zip(RIVALS, rivals, strict=True):
            yield ERROR, key, name, test.loss(make_pipeline(StandardScaler(), rival).fit(*train))


def claims(found: Found) -> Claims:
    def rise(method: str, table: str, start: str = "smooth") -> np.ndarray:
        return found(ERROR, method, table) - found(ERROR, method, start)

    def lead(table: str) -> np.ndarray:
        best_rival = np.min([found(ERROR, each, table) for each in RIVALS], axis=0)
        return best_rival - found(ERROR, "trees", table)

    yield "Trees win on steps", "the best rival's error less theirs", lead("steps")
    margin = rise("MLP", "useless columns") - rise("trees", "useless columns")
    yield "Useless columns hurt them less than an MLP", "rise in error, MLP less trees", margin
    margin = 0.01 - np.abs(rise("trees", "skewed columns"))
    yield "Skewing a column does not matter to them", "0.01 less the change in error", margin
    margin = rise("trees", "rotated smooth") - rise("MLP", "rotated smooth")
    yield "Rotation hurts them more than an MLP", "rise in error, trees less MLP", margin
    for table in "30 rows", "wide sparse":
        margin = found(ERROR, "trees", table) - found(ERROR, "linear", table)
        yield f"A linear model beats them on: {table}", "error, trees less linear", margin
