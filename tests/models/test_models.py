from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import claims_table, dataset_of

from treetrial.config.study import TrainingSettings
from treetrial.experiments.conditions import conditions
from treetrial.models.base import ModelConfig, make_model
from treetrial.models.registry import MODELS
from treetrial.models.spec import SERIES
from treetrial.training.train import train_model

TABLE = claims_table(900).drop(columns=["claim", "opened"])
TABLE.loc[::17, ["age", "channel"]] = np.nan
SIZE = np.log(TABLE["amount"]) + np.random.default_rng(1).normal(0, 0.2, len(TABLE))
TARGETS = {
    "two classes": ((SIZE + 0.5 * (TABLE["channel"] == "web") > 6.6) * 1, "classification"),
    "three classes": (np.digitize(SIZE, [5.5, 7]), "classification"),
    "quantity": (SIZE, "regression"),
    "tiny quantity": (SIZE * 1e-5, "regression"),
    "distant quantity": (SIZE + 1e9, "regression"),
}
CONTENDERS = [
    name
    for name, entry in MODELS.items()
    if entry.kind in ("library", "ours") and not entry.variant_of and entry.tasks != SERIES
]


def dataset(target):
    values, task = TARGETS[target]
    return dataset_of(TABLE.assign(outcome=values), task=task)


def fitted(name, data, **config):
    n_classes = len(data.classes.names) if data.classes else 0
    model = make_model(ModelConfig(name, n_classes, seed=0, **config))
    model.fit(data.rows("train"), data.rows("valid"))
    return model.predict(data.rows("test"))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", [*CONTENDERS, "linear", "best_column"])
def test_every_model_learns(name, target):
    data = dataset(target)
    if TARGETS[target][1] not in MODELS[name].tasks:
        pytest.skip("not a task of this model")
    truth = data.rows("test").target
    # Squared error, since log loss punishes a single tree's probabilities of zero without limit.
    truth = np.eye(len(data.classes.names))[truth] if data.classes else truth
    error, baseline = (np.square(fitted(each, data) - truth).mean() for each in (name, "mean"))
    # AdaBoost's probabilities stay near 1 / K by design.
    assert error < (0.95 if name == "adaboost" else 0.8) * baseline


@pytest.mark.parametrize("target", ["two classes", "three classes"])
@pytest.mark.parametrize("name", [*CONTENDERS, "linear", "prior"])
def test_a_class_weight_raises_that_class(name, target):
    data = dataset(target)
    weights = np.where(np.arange(len(data.classes.names)) == 1, 8.0, 1.0)
    plain, weighted = fitted(name, data), fitted(name, data, class_weights=weights)
    assert weighted[:, 1].mean() > plain[:, 1].mean() + 0.02
    np.testing.assert_allclose(weighted.sum(axis=1), 1, rtol=1e-6)


@pytest.mark.parametrize("name", CONTENDERS)
def test_threads_change_nothing(name):
    data = dataset("two classes")
    np.testing.assert_array_equal(fitted(name, data, threads=1), fitted(name, data, threads=2))


CHANGES = {
    "n_estimators": 3,
    "learning_rate": 0.5,
    "max_depth": 1,
    "max_leaves": 2,
    "min_samples_leaf": 60,
    "max_features": 0.34,
    "subsample": 0.5,
    "reg_lambda": 50,
    "reg_alpha": 5,
    "gamma": 5,
    "min_child_weight": 15,
    "max_bins": 4,
    "boosting": "ordered",
    "category_smoothing": 900,
    "max_cat_threshold": 2,
}


@pytest.mark.parametrize("name", CONTENDERS)
def test_every_accepted_parameter_has_an_effect(name):
    shops = ((SIZE + 2 * np.sin(TABLE.index)).clip(3, 9) // 0.3).map("s{}".format)
    table = TABLE.assign(shop=shops)
    data = dataset_of(pd.concat([table.drop(columns="amount"), table]))
    accepted = MODELS[name].params.split()
    short = {"n_estimators": 20} if "n_estimators" in accepted else {}
    usual = fitted(name, data, params=short)
    # These apply to quantities, and have tests of their own.
    for key in set(accepted) - {"loss", "transform"}:
        change = {
            ("adaboost", "max_depth"): 2,
            ("ordered_gbdt", "boosting"): "plain",
            ("random_forest", "max_features"): 1.0,
            ("sklearn_forest", "max_features"): 1.0,
        }.get((name, key), CHANGES[key])
        assert not np.array_equal(fitted(name, data, params=short | {key: change}), usual), key


@pytest.mark.parametrize("name", [*CONTENDERS, "best_column"])
def test_test_labels_change_no_prediction(name):
    data = dataset("two classes")
    flipped = data.table["target"].mask(data.table["split"] == "test", 1 - data.table["target"])
    tables = [
        train_model(each, conditions(each, ModelConfig(name, 2, 0), TrainingSettings()))[0].drop(
            columns="target"
        )
        for each in (data, replace(data, table=data.table.assign(target=flipped)))
    ]
    assert tables[0].equals(tables[1])


def test_the_best_column_is_not_one_that_memorises():
    data = dataset_of(claims_table(600), keep=["claim"])
    _, record, _ = train_model(
        data, conditions(data, ModelConfig("best_column", 2, 0), TrainingSettings())
    )
    assert record["base"]["column"] == "amount"


@pytest.mark.parametrize(
    "name", [name for name in [*CONTENDERS, "linear"] if "regression" in MODELS[name].tasks]
)
def test_a_fold_may_hold_a_constant_target_or_column(name):
    data = dataset("quantity")
    train, valid = data.rows("train"), data.rows("valid")
    model = make_model(ModelConfig(name, 0, 0))
    model.fit(
        replace(train, target=train.target * 0, features=train.features.assign(f0=0.35)), valid
    )
    np.testing.assert_allclose(model.predict(valid), 0, atol=1e-6)
