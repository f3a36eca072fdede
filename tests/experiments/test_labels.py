"""Rare, late and wrong labels."""

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, claims_table, dataset_of
from hypothesis import given
from hypothesis import strategies as st

from treetrial.config.study import FeatureSettings, TrainingSettings
from treetrial.data.generators import fraud, sales
from treetrial.errors import InputError
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.experiments.audit import audit, score_labels
from treetrial.experiments.conditions import balancing_weights, conditions
from treetrial.experiments.contamination import contaminate
from treetrial.experiments.registry import load_study
from treetrial.experiments.sweep import Settings as Sweep
from treetrial.experiments.sweep import sweep
from treetrial.features.dataset import Rows
from treetrial.features.metadata import Metadata
from treetrial.models.base import ModelConfig, load_model
from treetrial.tasks.classification.calibration import calibrate
from treetrial.training.fitting import fit_model
from treetrial.training.folds import make_folds
from treetrial.training.resampling import balanced
from treetrial.training.train import train_model

SALES = load_study(ROOT / "config/studies/sales_labels.yaml")
BOOSTERS = SALES.tree_models


@pytest.fixture(scope="module")
def sales_rows():
    return dataset_of(sales(42)[0], **SALES.part(FeatureSettings))


def rows_of(target):
    frame = pd.DataFrame(index=range(len(target)))
    return Rows(frame, Metadata(), np.array(target))


def test_weights_and_resampling_balance_the_classes():
    labels, random = [0, 0, 0, 0, 0, 1, 1, 2, 2, 2], np.random.default_rng(0)
    assert balancing_weights(np.array(labels)).tolist() == [1, 2.5, 5 / 3]
    under, over = (
        balanced(rows_of(labels), how, random) for how in ("undersampled", "oversampled")
    )
    assert [np.bincount(each.target).tolist() for each in (under, over)] == [[2] * 3, [5] * 3]
    assert under.features.index.is_unique
    assert set(over.features.index) == set(range(10))


def test_each_kind_of_error_alters_the_stated_share():
    random = np.random.default_rng(0)
    y, labels = rows_of(random.normal(size=200)), rows_of(np.arange(200) % 4 // 3)
    moves = contaminate(y, "shock", 0.1, 2, random).target - y.target
    np.testing.assert_allclose(np.abs(moves[moves != 0]), [2 * y.target.std(ddof=1)] * 20)
    assert (
        sorted((contaminate(y, "unit", 0.1, 12, random).target / y.target).round())
        == [1] * 180 + [12] * 20
    )
    assert (
        sorted(contaminate(y, "duplicate", 0.1, 2, random).features.index.value_counts())
        == [1] * 180 + [3] * 20
    )
    changed = {
        kind: np.flatnonzero(
            contaminate(labels, kind, 0.1, 0, random, 2, 1, np.arange(200) < 60).target
            != labels.target
        )
        for kind in ("flip", "missed", "segment")
    }
    assert [len(each) for each in changed.values()] == [20, 5, 20]
    assert labels.target[changed["missed"]].all()
    assert changed["segment"].max() < 60


@given(st.integers(0, 1000))
def test_contamination_never_removes_a_class(seed):
    spoilt = contaminate(rows_of([0, 0, 0, 1, 2]), "flip", 0.6, 0, np.random.default_rng(seed), 3)
    assert set(spoilt.target) == {0, 1, 2}


@pytest.mark.parametrize("name", ["xgboost", "lightgbm"])
def test_a_robust_loss_recovers_what_the_articles_shocks_cost(sales_rows, name):
    config = ModelConfig(name, 0, 42, params=SALES.params_of(name))
    found = sweep(sales_rows, config, SALES, Sweep(kinds=["shock"], rates=[0.03], repeats=1))
    mae = found.query("metric == 'mae' and kind == 'shock'").set_index("loss")
    lost = mae["value"]["squared_error"] - mae["clean"]["squared_error"]
    assert mae["recovered"]["huber"] == pytest.approx(
        (mae["value"]["squared_error"] - mae["value"]["huber"]) / lost
    )
    assert mae["recovered"].max() >= 0.8


@pytest.mark.parametrize("name", BOOSTERS)
@pytest.mark.parametrize("unit", [1e-4, 1e5])
def test_every_loss_learns_at_any_scale(name, unit, tmp_path):
    random = np.random.default_rng(0)
    x = random.normal(size=600)
    data = dataset_of(
        pd.DataFrame({"x": x, "outcome": unit * (10 + x + random.normal(0, 0.1, 600))}),
        task="regression",
    )
    test = data.rows("test")
    for loss in "absolute_error", "huber", "poisson", "tweedie":
        config = ModelConfig(
            name,
            0,
            0,
            params={"loss": loss, "n_estimators": 60, "learning_rate": 0.2, "max_depth": 3},
        )
        fit_model(config, data.rows("train"), data.rows("valid")).save(tmp_path / loss)
        assert (
            np.abs(load_model(tmp_path / loss).predict(test) - test.target).mean() < 0.25 * unit
        ), loss


def test_the_audit_finds_the_articles_altered_rows(sales_rows):
    resamples = Bootstrap.of(np.arange(800), 0)
    config = ModelConfig("lightgbm", 0, 42, params=SALES.params_of("lightgbm"))
    suspects, effects = audit(sales_rows, [config], SALES, 0.024, resamples)
    assert suspects.query("condition == 'contaminated'")["altered"][:88].mean() >= 0.9
    assert set(suspects["split"]) == {"train", "valid"}
    assert effects.query("condition == 'contaminated' and metric == 'mae'")["high"].item() < 0


def test_the_audit_passes_over_promotions_and_rare_classes():
    random = np.random.default_rng(0)
    promo, base = np.arange(3000) % 150 == 0, random.uniform(20, 60, 3000)
    sold = base * np.where(promo, 5, 1) * random.normal(1, 0.08, 3000)
    wrong = np.arange(3000) % 150 == 1
    data = dataset_of(
        pd.DataFrame({"promo": promo * 1, "base": base, "outcome": sold * np.where(wrong, 2.5, 1)}),
        task="regression",
    )
    pool = data.rows("train", "valid")
    at = pool.features.index[np.argsort(-score_labels(data, pool, 0, 1)[1])] - 2
    assert wrong[at[: wrong[at].sum()]].mean() >= 0.9

    x = random.normal(size=3000)
    data = dataset_of(
        pd.DataFrame(
            {"x": x, "outcome": (x > 2) & ~(hidden := (x > 2.3) & (np.arange(3000) % 4 == 0))}
        )
    )
    pool = data.rows("train", "valid")
    at = pool.features.index[np.argsort(-score_labels(data, pool, 0, 1)[1])] - 2
    assert hidden[at[: 3 * hidden[at].sum()]].sum() >= 0.8 * hidden[at].sum() > 0


def test_calibration_restores_the_rate_after_weighting_and_resampling():
    table, truth = fraud(1, 30_000)
    data = dataset_of(table, target="y", id="record_id", split={"column": "split"})
    study = TrainingSettings(weighting=True, resampling=True)
    predictions, _, _ = train_model(
        data, conditions(data, ModelConfig("hist_gbdt", 2, 0, params={"max_leaves": 4}), study)
    )
    for condition in "weighted", "undersampled", "oversampled":
        valid, test = (
            predictions.query(f"condition == '{condition}' and split == '{each}'")
            for each in ("valid", "test")
        )
        assert (len(valid), len(test)) == (6000, 6000)
        raw = test.filter(like="probability").to_numpy()
        assert raw[:, 1].mean() > 5 * truth.mean()
        for method in "sigmoid", "isotonic":
            calibrator = calibrate(
                method, valid["target"].to_numpy(), valid.filter(like="probability").to_numpy()
            )
            assert calibrator(raw)[:, 1].mean() == pytest.approx(truth.mean(), rel=0.2)


@given(st.integers(1, 60))
def test_no_fit_sees_a_label_before_it_matured(delay):
    data = dataset_of(claims_table(600), time="opened", label_delay=delay)
    wait = pd.Timedelta(days=delay)
    days = data.table.groupby("split")["time"]
    assert days.max()["test"] + wait == pd.Timestamp(claims_table(600)["opened"].max())
    assert (
        days.min()["valid"] - days.max()["train"],
        days.min()["test"] - days.max()["valid"],
    ) == (wait, wait)
    assert len(data.labelled().target) == 600 - delay
    pool = data.rows("train").followed_by(data.rows("valid"))
    times = pool.metadata.time
    for fit, held in make_folds(pool, len(data.rows("train").target), 3, True, 0):
        assert times.iloc[fit].max() + wait <= times.iloc[held].min()


def test_a_later_export_has_more_mature_rows():
    keys = {"time": "opened", "label_delay": 30}
    assert len(dataset_of(claims_table(), as_of="2030-01-01", **keys).labelled().target) == 400
    with pytest.raises(InputError, match="'as_of' must be a date"):
        dataset_of(claims_table(), as_of="soon", **keys)
    with pytest.raises(InputError, match="'label_delay' too long"):
        dataset_of(claims_table(), time="opened", label_delay=300)


def test_a_label_that_is_not_known_is_no_class():
    table = claims_table()
    table.loc[::4, "outcome"] = "Unkn"
    data = dataset_of(table, unknown=["unkn"])
    assert data.rows("train").target.dtype == int
    assert (data.classes.names, len(data.table)) == (["ok", "fraud"], 300)
    numbers = table.assign(outcome=table["outcome"].map({"ok": 0.0, "fraud": 1.0, "Unkn": -1.0}))
    assert len(dataset_of(numbers, unknown=["-1"]).table) == 300
