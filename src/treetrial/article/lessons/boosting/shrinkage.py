"""Small steps, and when to stop

Boosting adds each tree to the last, scaled down by a learning rate. Smaller steps need more rounds,
and a held-out set says when to stop. Unlike a forest's trees, which are only averaged, every
further tree moves the model closer to its training rows.
"""

from treetrial.article.lessons.course import Claims, Found, Points
from treetrial.article.lessons.samples import Draw
from treetrial.learners.hist_gbdt import HistGBDTRegressor
from treetrial.learners.random_forest import RandomForestRegressor

RATE = "Rate"
ROUNDS = "Rounds before stopping"
SAMPLING = "Sampling, at a rate of 0.1"
MORE = "More trees, with no stopping"
PANELS = {
    RATE: ("learning_rate", "test RMSE"),
    ROUNDS: ("learning_rate", "rounds"),
    SAMPLING: ("", "test RMSE"),
    MORE: ("trees", "test RMSE"),
}
SHARES = {
    "none": {},
    "half the rows": {"subsample": 0.5},
    "half the columns": {"max_features": 0.5},
    "both": {"subsample": 0.5, "max_features": 0.5},
}


def measure(draw: Draw) -> Points:
    train, valid, test = draw.quantities(1000), draw.quantities(500), draw.quantities()

    def stopped(**settings: float) -> HistGBDTRegressor:
        usual = draw.settings(n_estimators=3000, max_leaves=8, early_stopping_rounds=50)
        return HistGBDTRegressor(**usual).set_params(**settings).fit(*train, eval_set=valid)

    for rate in 1, 0.3, 0.1, 0.03, 0.01:
        model = stopped(learning_rate=rate)
        yield RATE, "boosting", rate, test.loss(model)
        yield ROUNDS, "boosting", rate, model.n_estimators_
    for name, shares in SHARES.items():
        yield SAMPLING, "boosting", name, test.loss(stopped(**shares))
    for trees in 10, 30, 100, 300, 1000:
        count = draw.settings(n_estimators=draw.size(trees, 1))
        booster = HistGBDTRegressor(learning_rate=0.3, max_leaves=8, **count)
        yield MORE, "boosting", trees, test.loss(booster.fit(*train))
        forest = RandomForestRegressor(max_features=0.5, **count)
        yield MORE, "forest", trees, test.loss(forest.fit(*train))


def claims(found: Found) -> Claims:
    margin = found(RATE, "boosting", 1) - found(RATE, "boosting", 0.03)
    yield "A small rate predicts better", "RMSE, rate 1 less 0.03", margin
    margin = found(ROUNDS, "boosting", 0.03) - found(ROUNDS, "boosting", 0.3)
    yield "It needs more rounds", "rounds, rate 0.03 less 0.3", margin
    for name in "half the rows", "half the columns":
        margin = found(SAMPLING, "boosting", "none") - found(SAMPLING, "boosting", name)
        yield f"Giving each tree {name} helps", "fall in RMSE", margin
    margin = found(MORE, "boosting", 1000) - found(MORE, "boosting", 30)
    yield "Too many trees hurt boosting", "RMSE, 1,000 trees less 30", margin
    margin = found(MORE, "forest", 30) - found(MORE, "forest", 1000)
    yield "They do not hurt a forest", "RMSE, 30 trees less 1,000", margin
