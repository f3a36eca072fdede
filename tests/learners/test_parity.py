import numpy as np
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, tree
from xgboost import XGBClassifier, XGBRegressor

from treetrial import learners
from treetrial.article.parity import LIGHTGBM, ROUNDS, parity_table, raw_scores


def data(seed, missing=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(400, 4)).astype(np.float32).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(0, 0.5, len(X))
    X[random.random(X.shape) < missing] = np.nan
    return X, y, random.uniform(0.5, 2, len(X))


def agree(ours, oracle, X, y, weights=None, centre=False):
    scores = [raw_scores(model.fit(X, y, sample_weight=weights), X) for model in (ours, oracle)]
    if centre:
        scores = [each - each.mean(axis=1, keepdims=True) for each in scores]
    np.testing.assert_allclose(*scores, atol=1e-5, rtol=0)


@pytest.mark.parametrize("seed", range(4))
def test_the_parity_table(seed):
    table = parity_table(seed)
    assert table["agrees"].all(), table.to_string()


@pytest.mark.parametrize(
    "criterion", ["gini", "entropy", "squared_error", "absolute_error", "poisson"]
)
@pytest.mark.parametrize(
    "limit", [{"max_depth": 4}, {"max_leaves": 9}, {"min_gain": 0.01}, {"ccp_alpha": 0.01}], ids=str
)
def test_cart_with_weights_and_each_limit(criterion, limit):
    X, y, weights = data(0)
    names = {"max_leaves": "max_leaf_nodes", "min_gain": "min_impurity_decrease"}
    shape = {"criterion": criterion, "min_samples_leaf": 15}
    theirs = shape | {names.get(key, key): value for key, value in limit.items()}
    if criterion in ("gini", "entropy"):
        models, y = (learners.CARTClassifier, tree.DecisionTreeClassifier), np.digitize(y, [-1, 1])
    else:
        models, y = (learners.CARTRegressor, tree.DecisionTreeRegressor), np.exp(y / 2)
    ours, oracle = models[0](**shape, **limit), models[1](random_state=0, **theirs)
    agree(ours, oracle, X, y, weights)
    np.testing.assert_allclose(ours.feature_importances_, oracle.feature_importances_, atol=1e-9)


def test_cart_with_missing_values():
    shape = {"max_depth": 4, "min_samples_leaf": 10}
    agree(learners.CARTRegressor(**shape), tree.DecisionTreeRegressor(**shape), *data(1, 0.15))


@pytest.mark.parametrize("cuts", [[0], [-1, 1]], ids=["two classes", "three classes"])
def test_classes_and_weights(cuts):
    X, y, weights = data(2)
    y, shape = np.digitize(y, cuts), ROUNDS | {"max_depth": 3}
    agree(
        learners.AdaBoostClassifier(**ROUNDS), ensemble.AdaBoostClassifier(**ROUNDS), X, y, weights
    )
    leafy = shape | {"min_samples_leaf": 10}
    agree(
        learners.GBDTClassifier(**leafy),
        ensemble.GradientBoostingClassifier(**leafy),
        X,
        y,
        weights,
    )
    xgboost = XGBClassifier(tree_method="exact", **shape)
    agree(learners.NewtonGBDTClassifier(**shape), xgboost, X, y, weights)
    shape["min_child_weight"] = 0.9
    lightgbm = LGBMClassifier(reg_lambda=1, **shape, **LIGHTGBM)
    ours = learners.HistGBDTClassifier(reg_lambda=1, min_samples_leaf=1, **shape)
    agree(ours, lightgbm, np.round(3 * X), y, weights, centre=len(cuts) > 1)


def test_learned_directions_for_missing_values():
    X, y, weights = data(3, 0.15)
    shape = ROUNDS | {"max_depth": 3, "reg_lambda": 1}
    xgboost = XGBRegressor(tree_method="exact", **shape)
    agree(learners.NewtonGBDTRegressor(**shape), xgboost, X, y, weights)
    ours = learners.HistGBDTRegressor(min_samples_leaf=1, **shape)
    agree(ours, LGBMRegressor(**shape, **LIGHTGBM), np.round(3 * X), y, weights)
