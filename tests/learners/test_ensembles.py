import numpy as np
import pandas as pd
import pytest
from helpers import mixed_table

from treetrial import learners
from treetrial.trees.core.losses import REGRESSION_LOSSES

BOOSTERS = ["GBDT", "NewtonGBDT", "HistGBDT", "OrderedGBDT"]
X, Y = mixed_table(2000)
NEW_X, NEW_Y = mixed_table(2000, seed=1)


def regressor(name, **params):
    return getattr(learners, f"{name}Regressor")(random_state=0, **params)


def test_the_out_of_bag_score_is_near_a_held_out_one():
    model = regressor("RandomForest", oob_score=True).fit(X, Y)
    assert model.oob_score_ == pytest.approx(model.score(NEW_X, NEW_Y), abs=0.02)
    assert model.score(X, Y) > model.oob_score_ + 0.05


def test_a_forest_draws_features_at_each_node():
    trees = regressor("RandomForest", n_estimators=30, max_features=1).fit(X, Y).trees_
    assert len({trees[at].nodes["feature"][0] for at in range(30)}) == 5
    assert len(set(trees[0].nodes["feature"])) == 5


@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.parametrize("loss", REGRESSION_LOSSES)
def test_every_loss_works_at_any_scale(name, loss):
    y, model = np.exp(Y / 3), regressor(name, loss=loss, n_estimators=80, learning_rate=0.2)
    usual = model.fit(X, y).score(NEW_X, np.exp(NEW_Y / 3))
    assert usual > 0.8
    for scale in 1e-8, 1e9:
        scaled = model.fit(X, y * scale).score(NEW_X, np.exp(NEW_Y / 3) * scale)
        assert scaled == pytest.approx(usual, abs=0.02)


@pytest.mark.parametrize("name", BOOSTERS)
def test_a_quantile_covers_its_share_of_the_training_rows(name):
    model = regressor(name, loss="quantile", quantile=0.9, max_depth=3, learning_rate=0.1).fit(X, Y)
    assert (model.predict(X) >= Y).mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("name", BOOSTERS)
def test_history_and_early_stopping(name):
    model = regressor(name, n_estimators=500, learning_rate=0.6, early_stopping_rounds=5)
    history = model.fit(X, Y, eval_set=(NEW_X, NEW_Y)).history_
    assert model.n_estimators_ == len(model.trees_) == history["valid"].argmin() + 1
    assert len(history["train"]) == model.n_estimators_ + 5
    assert history["valid"].min() == pytest.approx(
        np.square(model.predict(NEW_X) - NEW_Y).mean() / 2
    )
    assert history["valid"][1] == pytest.approx(
        np.square(model.raw_scores(NEW_X, 2) - NEW_Y).mean() / 2
    )
    assert model.fit(X, Y).n_estimators_ < 500


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("GBDT", {}),
        ("NewtonGBDT", {"gamma": 1}),
        ("NewtonGBDT", {"search": "quantile", "max_bins": 8}),
        ("HistGBDT", {}),
        ("HistGBDT", {"max_leaves": None, "min_samples_leaf": 2, "min_group_rows": 5}),
        ("HistGBDT", {"growth": "level"}),
    ],
)
def test_training_and_prediction_send_each_row_the_same_way(name, params):
    rows, y = mixed_table(6000, levels=350)
    sparse = pd.get_dummies(np.digitize(y, [-1, 0, 1, 2, 3]) * (rows.index % 2), prefix="is") * 1.0
    rows = rows.join(sparse.assign(rare=np.where(sparse["is_1"], y, np.nan)))
    model = regressor(name, n_estimators=15, **params).fit(rows, y)
    assert model.history_["train"][-1] == pytest.approx(
        np.square(model.predict(rows) - y).mean() / 2
    )


def test_bundling_changes_no_prediction():
    rows = pd.get_dummies(X)
    apart, bundled = (regressor("HistGBDT", bundle=each).fit(rows, Y) for each in (False, True))
    assert sorted(map(len, bundled.bundles_)) == [3, 30]
    np.testing.assert_array_equal(apart.predict(rows), bundled.predict(rows))


def test_growth_orders():
    def depths(growth):
        rules = (
            regressor("HistGBDT", n_estimators=1, max_leaves=8, min_samples_leaf=1, growth=growth)
            .fit(X[["a"]], X["a"] + np.sin(9 * X["a"]) * (X["a"] > 0.5))
            .rules()
        )
        return {rule.count(" and ") + 1 for rule in rules.splitlines()}

    assert depths("level") == {3}
    assert max(depths("leaf")) > 3


def test_goss_learns_from_a_third_of_the_rows():
    model = regressor("HistGBDT", goss=True).fit(X, Y)
    root = model.trees_[3].nodes[0]
    assert (root["rows"], root["weight"]) == (600, pytest.approx(2000))
    assert model.score(NEW_X, NEW_Y) > 0.85


def test_quantile_candidates_follow_the_hessian():
    x, weights = np.arange(100.0)[:, None], np.where(np.arange(100) < 20, 4.0, 1.0)
    model = regressor("NewtonGBDT", search="quantile", max_bins=4, n_estimators=1, reg_lambda=0)
    tree = model.fit(x, x[:, 0], weights).trees_[0]
    assert sorted(tree.nodes["threshold"][~tree.is_leaf]) == pytest.approx([9.5, 19.5, 59.5])


def test_integer_sums_survive_extreme_weights_and_rare_classes():
    random = np.random.default_rng(0)
    x = random.integers(50, size=(300_000, 2)).astype(float)
    y, weights = (x[:, 0] == 7) & (random.random(len(x)) < 0.004), np.ones(len(x))
    weights[:3] = 1e6
    shape = {
        "n_estimators": 4,
        "learning_rate": 0.3,
        "max_depth": 2,
        "min_child_weight": 1e-3,
        "reg_lambda": 0.01,
    }
    binned = learners.HistGBDTClassifier(min_samples_leaf=1, **shape).fit(x, y, weights)
    exact = learners.NewtonGBDTClassifier(**shape).fit(x, y, weights)
    np.testing.assert_allclose(binned.raw_scores(x), exact.raw_scores(x), atol=1e-4)


def test_a_forest_draws_past_its_limit_only_while_every_column_is_constant():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(200, 2)), np.zeros((200, 2))])
    forest = learners.RandomForestClassifier(
        n_estimators=3000, max_depth=1, max_features=2, random_state=0
    ).fit(X, X[:, 0] > 0)
    roots = forest.trees_.nodes[forest.trees_.starts[:-1, 0]]
    assert roots["left"].all()
    # Column 0 is in half of the pairs, and comes next after half of the constant ones.
    assert np.mean(roots["feature"] == 0) == pytest.approx(1 / 2 + 1 / 12, abs=0.03)
