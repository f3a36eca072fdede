"""What `metric`, `weight` and `monotone` do to fits, ensembles and the winner."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import dataset_of, mixed_table
from sklearn import metrics

from treetrial.errors import InputError
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.evaluation.metrics.registry import all_metrics, resampled_metrics
from treetrial.evaluation.predictions import Predictions
from treetrial.evaluation.scoring import choose_winner
from treetrial.experiments.registry import Study
from treetrial.models.base import load_model, make_model
from treetrial.tasks.classification.calibration import calibrate
from treetrial.training.budget import base_config, model_config
from treetrial.training.fitting import fit_model

BOOSTERS = ["xgboost", "lightgbm", "catboost", "hist_gbdt"]
QUANTITY = {"task": "regression", "target": "y"}
X, Y = mixed_table(900)


def fitted(dataset, name, **params):
    config = model_config(dataset, name, params, 0, 1)
    return fit_model(replace(config, most_rounds=150), dataset.rows("train"), dataset.rows("valid"))


def test_weighted_metrics_are_scikit_learns():
    random = np.random.default_rng(0)
    weights, y, p = (
        random.exponential(0.1, 300),
        random.integers(2, size=300),
        random.random(300).round(1),
    )
    p = p.clip(0.05, 0.95)
    oracles = {
        "log_loss": metrics.log_loss,
        "average_precision": metrics.average_precision_score,
        "roc_auc": metrics.roc_auc_score,
        "brier": metrics.brier_score_loss,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
    }
    chances = np.column_stack([1 - p, p])
    found = all_metrics(y, chances, weights=weights) | all_metrics(y, p, weights=weights)
    resamples = Bootstrap.of(np.arange(300), 0, weights)
    drawn = resampled_metrics(y, chances, resamples) | resampled_metrics(y, p, resamples)
    for name, oracle in oracles.items():
        assert found[name] == pytest.approx(oracle(y, p, sample_weight=weights))
        assert drawn[name][5] == pytest.approx(
            oracle(y, p, sample_weight=weights * resamples.counts[5])
        )


@pytest.mark.parametrize("name", [*BOOSTERS, "sklearn_tree", "linear", "prior"])
def test_weights_move_every_models_probabilities(name):
    y = np.arange(900) % 2
    dataset = dataset_of(X[["a"]].assign(outcome=y, w=1 + 8 * y), weight="w")
    assert [each.name for each in dataset.features] == ["a"]
    assert fitted(dataset, name).predict(dataset.rows("test"))[:, 1].mean() == pytest.approx(
        0.9, abs=0.05
    )


def test_a_logarithm_of_negative_targets_is_refused():
    table = pd.DataFrame({"x": np.arange(50) / 7, "y": np.arange(50) - 25.5})
    dataset = dataset_of(table, task="regression", target="y")
    with pytest.raises(InputError, match="never negative"):
        model_config(dataset, "lightgbm", {"transform": "log"}, 0, 1)


def test_calibration_keeps_what_the_weights_taught():
    y, chances = np.arange(900) % 2, np.tile([0.1, 0.9], (900, 1))
    for method in "sigmoid", "isotonic":
        assert calibrate(method, y, chances, 1 + 8.0 * y)(chances)[0, 1] == pytest.approx(
            0.9, abs=0.01
        )


@pytest.mark.parametrize("bad", [-1, np.nan])
def test_a_weight_that_is_none_is_refused_by_its_row(bad):
    table = X.assign(y=Y, w=np.where(np.arange(900) == 5, bad, 1))
    with pytest.raises(InputError, match=r"column 'w', row 7: .* is no weight"):
        dataset_of(table, **QUANTITY, weight="w")


@pytest.mark.parametrize("name", BOOSTERS)
def test_the_metric_tells_a_booster_when_to_stop(name):
    table = X.assign(outcome=Y > 1)
    dataset = dataset_of(table, metric="accuracy")
    config = replace(model_config(dataset, name, {}, 0, 1), most_rounds=100)
    train, valid = dataset.rows("train"), dataset.rows("valid")
    truth = fit_model(config, train, valid)
    # A score that is best for the least confident model must stop it at once.
    timid = fit_model(replace(config, score=lambda _, p, __: p.std(axis=0)[1]), train, valid)
    assert timid.chosen["rounds"] <= 4 < truth.chosen["rounds"]


@pytest.mark.parametrize("name", [*BOOSTERS, "ordered_gbdt", "linear"])
@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_every_model_that_may_be_served_obeys_monotone(name, metric):
    dataset = dataset_of(X.assign(y=Y), **QUANTITY, monotone={"a": -1, "c": 1}, metric=metric)
    model, test = (
        fitted(dataset, name, **{} if name == "linear" else {"n_estimators": 30}),
        dataset.rows("test"),
    )
    for column, direction in dataset.monotone.items():
        moved = [
            replace(test, features=test.features.assign(**{column: v}))
            for v in np.linspace(-2, 2, 9)
        ]
        assert (direction * np.diff(list(map(model.predict, moved)), axis=0)).min() > -1e-6


def test_a_stack_turns_no_member_upside_down_under_monotone():
    members = {"good": Y + X["c"].to_numpy(), "bad": X["c"].to_numpy()}
    for keys, lowest in ({}, -1), ({"monotone": {"a": 1}}, 0):
        stack = make_model(base_config(dataset_of(X.assign(y=Y), **QUANTITY, **keys), "stack", 0))
        stack.learn(members, Y)
        assert stack.weights["bad"] == pytest.approx(lowest, abs=0.02)


@pytest.mark.parametrize(("metric", "centre"), [("rmse", np.exp(0.5)), ("mae", 1)])
def test_the_way_back_from_a_logarithm_suits_the_metric(metric, centre, tmp_path):
    random = np.random.default_rng(0)
    size = random.choice([10, 100], 6000)
    table = pd.DataFrame({"size": size, "y": size * random.lognormal(0, 1, 6000)})
    dataset = dataset_of(table, **QUANTITY, metric=metric)
    fitted(dataset, "hist_deep", learning_rate=0.2).save(tmp_path)
    model, test = load_model(tmp_path), dataset.rows("test")
    assert model.config.name == "log_target"
    assert model.predict(test) == pytest.approx(centre * test.features["f0"].to_numpy(), 0.15)


@pytest.mark.parametrize(("metric", "best"), [("rmse", "mean"), ("mae", "linear")])
def test_the_metric_picks_the_winner_and_weighs_the_ensembles(metric, best):
    y = np.random.default_rng(0).exponential(1, 3000)
    dataset = dataset_of(
        pd.DataFrame({"x": np.arange(3000) % 7, "y": y}), **QUANTITY, metric=metric
    )
    truth = dataset.rows("valid").target
    members = {
        "mean": np.full(len(truth), truth.mean()),
        "linear": np.full(len(truth), np.median(truth)),
    }
    scored = [
        Predictions(name, "base", "valid", truth, truth, own, {}) for name, own in members.items()
    ]
    assert choose_winner(scored, dataset, 0) == best
    for name in "blend", "stack":
        model = make_model(base_config(dataset, name, 0))
        model.learn(members, truth)
        assert model.combine(members) == pytest.approx(members[best], abs=0.03)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"metric": "roc_auc"}, "no metric 'roc_auc' for task: regression"),
        ({"metric": "bias"}, "no metric 'bias'"),
        ({"monotone": {"a": "2"}}, "1, 0 or -1"),
        ({"monotone": {"y": "1"}}, "both target and monotone"),
        ({"monotone": {"a": "1"}, "models": "cart"}, "'cart' cannot obey"),
        ({"weight": "y"}, "both target and weight"),
    ],
)
def test_keys_that_cannot_work_are_refused(keys, words):
    with pytest.raises(ValueError, match=words):
        Study(**QUANTITY, data="d.csv", **keys)
