"""A parameter means the same for every model, and each library is set up to do well."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from treetrial.features.dataset import Rows
from treetrial.features.metadata import Metadata
from treetrial.models.base import ModelConfig
from treetrial.models.registry import MODELS
from treetrial.training.fitting import fit_model, refit_model
from treetrial.training.tuning import space_of

TUNABLE = [spec.variant_of for spec in MODELS.values() if spec.tuned]

ONE_TREE = {"n_estimators": 1, "learning_rate": 1.0, "min_samples_leaf": 1}
NEWTON = ["xgboost", "lightgbm", "newton_gbdt", "hist_gbdt"]


def accepting(key):
    return [
        name
        for name in TUNABLE
        if key in MODELS[name].params.split() and "regression" in MODELS[name].tasks
    ]


BOOSTERS = accepting("loss")


def rows_of(target, *columns):
    features = pd.DataFrame({f"f{at}": column for at, column in enumerate(columns)})
    return Rows(features, Metadata(), target)


def predicted(name, rows, n_classes=0, **params):
    params = {key: value for key, value in params.items() if key in MODELS[name].params.split()}
    return fit_model(ModelConfig(name, n_classes, 0, params=params), rows, rows).predict(rows)


def leaves(name, **params):
    """Of one tree on a line, which gains from every cut."""
    x = np.tile(np.arange(250.0), 12)
    return len(np.unique(predicted(name, rows_of(x, x), **ONE_TREE | params)))


@pytest.mark.parametrize("name", accepting("max_leaves"))
def test_either_limit_on_a_trees_size_lifts_the_default_of_the_other(name):
    assert leaves(name, max_leaves=100, reg_lambda=0) == 100
    assert 100 < leaves(name, max_depth=7, reg_lambda=0) <= 128
    assert leaves(name, max_depth=3, max_leaves=100, reg_lambda=0) == 8


@pytest.mark.parametrize("name", accepting("max_bins"))
def test_max_bins_counts_bins(name):
    x = np.arange(1.0, 401)
    found = predicted(name, rows_of(x, x), max_bins=4, n_estimators=20, learning_rate=0.5)
    assert 3 <= len(np.unique(found)) <= 4


@pytest.mark.parametrize("name", NEWTON)
def test_max_features_rounds_down(name):
    X = np.random.default_rng(0).normal(size=(5, 600))
    params = {"n_estimators": 1, "max_features": 0.75}
    rows = rows_of(X.sum(axis=0), *X)
    assert (
        np.count_nonzero(fit_model(ModelConfig(name, 0, 0, params=params), rows, rows).gains(rows))
        == 3
    )


@pytest.mark.parametrize("unit", [1e-4, 1, 1e3])
@pytest.mark.parametrize("loss", ["squared_error", "absolute_error", "huber", "poisson", "tweedie"])
@pytest.mark.parametrize("name", NEWTON)
def test_penalties_stop_a_split_where_the_formula_says(name, loss, unit):
    if name == "xgboost" and loss in ("absolute_error", "huber"):
        pytest.skip("XGBoost smooths these losses, so its gradients are not the textbook's")
    # Two groups of 200 lie either side of 40. A lone row at 40 makes that the median too.
    x, y = np.repeat([0.0, 1.0], [200, 201]), np.repeat([30, 40, 50], [200, 1, 200]) * unit
    g = 200 * {"absolute_error": 1, "poisson": 0.25, "tweedie": 0.25}.get(loss, 10 * unit)

    def splits(**params):
        found = predicted(name, rows_of(y, x), loss=loss, **ONE_TREE | {"reg_lambda": 0} | params)
        return np.ptp(found) > 0

    limits = [("gamma", g**2 / 400, {"reg_lambda": 200}), ("reg_alpha", g, {})]
    for key, limit, others in [*limits, ("min_child_weight", 200, {})]:
        assert splits(**{key: 0.85 * limit}, **others), key
        assert not splits(**{key: 1.1 * limit}, **others), key


@pytest.mark.parametrize("name", NEWTON)
def test_penalties_mean_the_same_with_many_classes(name):
    # Either side holds 4 classes of 8. With p = 1/8 and h = p (1 - p) 8/7, it has |G| = H = 50.
    y = np.repeat(np.arange(8), 100)
    rows = rows_of(y, 1.0 * (y >= 4))
    for key, limit in ("gamma", 50**2 / (50 + 30)), ("min_child_weight", 50):
        below, above = (
            predicted(name, rows, 8, **ONE_TREE, reg_lambda=30, **{key: share * limit})
            for share in (0.9, 1.1)
        )
        assert np.ptp(below) > 0.01, key
        assert np.ptp(above) < 1e-6, key


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
@pytest.mark.parametrize("name", BOOSTERS)
def test_a_robust_loss_starts_near_the_median(name, loss):
    random = np.random.default_rng(0)
    x = random.normal(size=1000)
    y = (50 + 5 * x) * np.where(random.random(1000) < 0.03, 1e4, 1)
    start = predicted(name, rows_of(y, x), loss=loss, n_estimators=1, learning_rate=1e-6)
    np.testing.assert_allclose(start, 50, atol=1)


def test_xgboost_does_not_memorise_a_column_of_ids():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 9000))
    y = (5 * a * b + 2.5 * a + random.logistic(size=9000) > 12) * 1
    rows = rows_of(y, a, b, pd.Categorical(random.integers(1500, size=9000)))
    train, valid, test = map(rows.take, np.split(np.arange(9000), [5000, 6500]))

    def precision(name, **params):
        model = fit_model(ModelConfig(name, 2, 0, params=params), train, valid)
        return average_precision_score(test.target, model.predict(test)[:, 1])

    assert precision("xgboost") > precision("lightgbm") - 0.05
    assert precision("xgboost", max_cat_threshold=64) < precision("xgboost") - 0.2


def shops(count=500):
    random = np.random.default_rng(0)
    x, (shop, kind) = random.normal(size=(6, count)), random.integers(6, size=(2, count))
    y = (x[0] + (shop + kind) % 2 + random.normal(size=count) > 1.5) * 1
    return rows_of(y, *x, pd.Categorical(shop), pd.Categorical(kind))


@pytest.mark.parametrize(("n_classes", "loss"), [(2, {}), (0, {}), (0, {"loss": "poisson"})])
@pytest.mark.parametrize("name", BOOSTERS)
def test_a_refit_on_the_same_rows_is_the_validated_model(name, n_classes, loss):
    train, valid = map(shops().take, np.split(np.arange(500), [400]))
    config = ModelConfig(name, n_classes, 0, params={"learning_rate": 0.2} | loss)
    validated = fit_model(config, train, valid)
    refit = refit_model(config, validated.chosen["rounds"], train, more=1)
    np.testing.assert_allclose(refit.predict(valid), validated.predict(valid), rtol=1e-9)


def test_catboost_derives_no_setting_from_the_rows_or_the_rounds():
    rows, config = shops(), ModelConfig("catboost", 2, 0)
    few = rows.take(np.arange(80))
    models = fit_model(config, few, rows), refit_model(config, 13, rows)
    validated, refit = (each.estimator.get_all_params() for each in models)
    differing = {key for key in refit if validated[key] != refit[key]}
    assert differing == {"use_best_model"}


BOOSTED = {"learning_rate": 0.05, "subsample": 1.0, "max_features": 1.0}
LEAFWISE = BOOSTED | {
    "max_leaves": 31,
    "min_samples_leaf": 20,
    "reg_lambda": 0,
    "category_smoothing": 10,
}
DEFAULTS = {
    "xgboost": BOOSTED
    | {"max_depth": 6, "min_child_weight": 1, "reg_lambda": 1, "max_cat_threshold": 4},
    "lightgbm": LEAFWISE,
    "hist_gbdt": LEAFWISE,
    "catboost": {"learning_rate": 0.05, "max_features": 1.0, "max_depth": 6, "reg_lambda": 3},
    "ordered_gbdt": BOOSTED | {"max_depth": 6, "reg_lambda": 3},
    "newton_gbdt": BOOSTED | {"max_depth": 6, "min_samples_leaf": 1, "reg_lambda": 1},
    "gbdt": BOOSTED | {"max_depth": 3, "min_samples_leaf": 1},
    "sklearn_tree": {"max_depth": 6, "min_samples_leaf": 20, "max_features": 1.0},
    "cart": {"max_depth": 6, "min_samples_leaf": 20, "max_features": 1.0},
    "sklearn_forest": {"min_samples_leaf": 5, "max_features": 0.33},
    "random_forest": {"min_samples_leaf": 5, "max_features": 0.25},
    "bagging": {"min_samples_leaf": 5, "max_features": 1.0},
    "adaboost": {"learning_rate": 1.0, "max_depth": 1},
    "id3": {"max_depth": 2},
    "c45": {"min_samples_leaf": 20},
    "two_stage": LEAFWISE | MODELS["two_stage"].settings,
}


@pytest.mark.parametrize("name", TUNABLE)
def test_the_search_can_reach_the_default(name):
    space, point = space_of(ModelConfig(f"{name}_tuned", 2, 0)), DEFAULTS[name]
    assert space.keys() == point.keys()
    assert all(space[key].low <= value <= space[key].high for key, value in point.items())
    if name != "two_stage":
        usual, reached = (
            predicted(name, shops(), 2, n_estimators=8, **each) for each in ({}, point)
        )
        np.testing.assert_array_equal(reached, usual)


def test_a_size_that_the_study_fixes_is_not_searched_by_another_name():
    config = ModelConfig("xgboost_tuned", 2, 0)
    assert "max_depth" in space_of(config)
    assert "max_depth" not in space_of(replace(config, params={"max_leaves": 8}))
