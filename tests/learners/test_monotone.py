import lightgbm
import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table
from sklearn.metrics import roc_auc_score

from treetrial import learners

BOOSTERS = ["GBDT", "NewtonGBDT", "HistGBDT", "OrderedGBDT"]
X, Y = mixed_table(600)
WAVY = Y + 2 * np.sin(3 * X["a"].to_numpy())


def steps(predict, name):
    """How each of 60 rows' predictions changes as one column rises."""
    rows = pd.concat([X[:60].assign(**{name: value}) for value in np.linspace(-3, 3, 40)])
    return np.diff(predict(rows).reshape(40, 60), axis=0)


@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "classes"])
def test_no_prediction_moves_against_its_constraint(name, loss, tmp_path):
    kind, target = ("Classifier", WAVY > 1) if loss == "classes" else ("Regressor", WAVY)
    model = getattr(learners, name + kind)(n_estimators=25, subsample=0.8, random_state=0)
    model.set_params(**{"loss": loss} if kind == "Regressor" else {})
    assert steps(model.fit(X, target).raw_scores, "a").min() < 0
    model.set_params(monotone_constraints={"a": 1, "b": -1}).fit(X, target).save(tmp_path / "m")
    scores = learners.load(tmp_path / "m").raw_scores
    assert steps(scores, "a").min() >= -1e-12 and steps(scores, "b").max() <= 1e-12
    assert steps(scores, "a").sum(axis=0).min() > 0


@pytest.mark.parametrize("name", BOOSTERS)
def test_a_constrained_fit_is_about_as_good_as_lightgbms(name):
    random = np.random.default_rng(0)
    rows = random.normal(size=(4000, 3))
    y = 2 * np.sin(3 * rows[:, 0]) + rows[:, 0] + rows[:, 1] * (rows[:, 2] > 0) + rows[:, 2] ** 2
    shared = {
        "monotone_constraints": [1, 1, 0],
        "n_estimators": 100,
        "learning_rate": 0.1,
        "max_depth": 4,
    }

    def error(model):
        return np.square(model.fit(rows[:2000], y[:2000]).predict(rows[2000:]) - y[2000:]).mean()

    # Ordered boosting is noisy, and one seed in ten is worse than this bound.
    make = getattr(learners, name + "Regressor")
    own = np.median([error(make(random_state=seed, **shared)) for seed in range(9)])
    other = error(lightgbm.LGBMRegressor(verbose=-1, n_jobs=1, **shared))
    assert own < 1.06 * other


@pytest.mark.parametrize("given", [{"z": 1}, {"shop": 1}, {"a": 2}, [1, 0]])
def test_a_constraint_that_cannot_hold_is_refused(given):
    with pytest.raises(ValueError, match="monotone_constraints"):
        learners.HistGBDTRegressor(monotone_constraints=given).fit(X, Y)


def test_early_stopping_can_watch_any_metric():
    def error(y, chances, weights):
        return -roc_auc_score(y, chances[:, 1], sample_weight=weights)

    model = learners.HistGBDTClassifier(early_stopping_rounds=5)
    model.fit(X[:400], Y[:400] > 1, eval_set=(X[400:], Y[400:] > 1), eval_metric=error)
    assert roc_auc_score(Y[400:] > 1, model.predict_proba(X[400:])[:, 1]) == pytest.approx(
        -model.history_["valid"].min()
    )
