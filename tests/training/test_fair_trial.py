import numpy as np
import pandas as pd
import pytest
from helpers import claims_table, dataset_of, mixed_table
from sklearn.metrics import average_precision_score, roc_auc_score

from treetrial.errors import InputError
from treetrial.evaluation.bootstrap import Bootstrap, units_of
from treetrial.evaluation.metrics.registry import resampled_metrics
from treetrial.evaluation.metrics.weights import BootstrapWeights
from treetrial.evaluation.predictions import Predictions
from treetrial.evaluation.scoring import choose_winner
from treetrial.features.dataset import Dataset, Rows
from treetrial.features.metadata import Metadata
from treetrial.features.pipeline import FeaturePipeline
from treetrial.models.base import ModelConfig, load_model, make_model
from treetrial.training import tuning
from treetrial.training.folds import make_folds

TABLE = claims_table(600).assign(customer=lambda rows: rows.index // 4)


def folds_of(**keys):
    dataset = dataset_of(TABLE, **keys)
    train = dataset.rows("train")
    pool = train.followed_by(dataset.rows("valid"))
    return pool, make_folds(pool, len(train.target), 4, True, 0)


def test_folds_are_stratified_and_hold_each_row_out_once():
    pool, folds = folds_of()
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(pool.target)))
    assert np.ptp([pool.target[held].sum() for _, held in folds]) <= 1
    assert all(len(np.intersect1d(fit, held)) == 0 for fit, held in folds)


def test_folds_respect_groups_and_time():
    pool, folds = folds_of(split={"group": "customer"})
    customers = TABLE["customer"].to_numpy()[pool.features.index - 2]
    assert all(set(customers[fit]).isdisjoint(customers[held]) for fit, held in folds)
    pool, folds = folds_of(time="opened")
    assert len(folds) == 4
    assert all(
        pool.features.index[fit].max() < pool.features.index[held].min() for fit, held in folds
    )


def test_raising_the_budget_reuses_trials_and_changes_none(tmp_path, monkeypatch):
    dataset, fits = dataset_of(TABLE), []
    config, real = (
        ModelConfig("hist_gbdt_tuned", 2, 0, params={"n_estimators": 5}),
        tuning.cross_validate,
    )
    monkeypatch.setattr(tuning, "cross_validate", lambda *given: fits.append(1) or real(*given))

    def tune(budget, journal, key="same"):
        fits.clear()
        return tuning.tune(dataset, config, 2, budget, tmp_path / journal, key), len(fits)

    straight, _ = tune(12, "a")
    assert tune(9, "b") == (straight[:9], 9)
    assert tune(12, "b") == (straight, 3)
    assert tune(2, "b", "changed") == (straight[:2], 2)


@pytest.mark.parametrize("name", ["blend", "stack"])
def test_combining_finds_the_right_weights(name):
    random = np.random.default_rng(0)
    truth = random.normal(100, 9, 20_000)
    noisy = {"a": 1, "b": 3**0.5, "useless": 40}
    model = make_model(ModelConfig(name, 0, 0))
    model.learn({key: truth + random.normal(0, sd, len(truth)) for key, sd in noisy.items()}, truth)
    assert [model.weights.get(key, 0) for key in noisy] == pytest.approx([0.75, 0.25, 0], abs=0.03)


@pytest.mark.parametrize("group", [1, 10])
def test_intervals_cover_the_truth_about_95_times_in_100(group):
    def sample(random, rows):
        units = np.arange(rows) // group
        logit = random.normal(-1, 1, rows)
        shared = random.normal(0, 1.5, units[-1] + 1)[units] * (group > 1)
        labels = (random.logistic(size=rows) < logit + shared) * 1
        return labels, 1 / (1 + np.exp(logit[:, None] * [1, -1])), units

    random = np.random.default_rng(0)
    labels, scores, _ = sample(random, 400_000)
    truth = resampled_metrics(labels, scores, BootstrapWeights.once(len(labels)))
    resamples, covered = Bootstrap.of(sample(random, 500)[2], seed=0), []
    for _ in range(300):
        drawn = resampled_metrics(*sample(random, 500)[:2], resamples)
        limits = {name: resamples.interval(values)[1:] for name, values in drawn.items()}
        covered.append(
            {name: low <= truth[name][0] <= high for name, (low, high) in limits.items()}
        )
    assert pd.DataFrame(covered).mean().between(0.91, 0.985).all(), pd.DataFrame(covered).mean()


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "name",
    [
        "xgboost",
        "lightgbm",
        "catboost",
        "sklearn_forest",
        "random_forest",
        "newton_gbdt",
        "hist_gbdt",
        "ordered_gbdt",
    ],
)
def test_shap_values_add_up_to_the_raw_score(name, classes, tmp_path):
    X, y = mixed_table(1500, levels=70)
    y = np.digitize(y, [0.5, 1.5][: classes - 1]) if classes else y
    data = dataset_of(X.assign(outcome=y), task="classification" if classes else "regression")
    model = make_model(ModelConfig(name, classes, 0, params={"n_estimators": 10}))
    model.fit(data.rows("train"), data.rows("valid"))
    model.save(tmp_path)
    rows = data.rows("test").take(np.arange(60))
    raw, summed = model.predict(rows), load_model(tmp_path).contributions(rows).sum(axis=1)
    raw = np.log(raw) if classes and "forest" not in name else raw.reshape(60, -1)
    if classes == 2:
        raw = raw[:, 1:] - raw[:, :1] * ("forest" not in name)
    gap = raw - summed
    gap -= gap.mean(axis=1, keepdims=True) * (classes == 3)
    assert np.ptp(summed) > 0.1
    assert np.ptp(gap, axis=0).max() < 1e-5


def test_intervals_over_blocks_of_time_cover_the_truth():
    random, times = np.random.default_rng(0), pd.Series(np.arange(2100) // 10)
    rows = Rows(times.to_frame(), Metadata(time=times), np.zeros(2100))
    resamples, covered = Bootstrap.of(units_of(rows), seed=0), []
    for _ in range(400):
        # All series share a shock, which lasts for some days.
        shocks = np.convolve(random.normal(size=212), np.ones(3), "valid") / 3**0.5
        errors = np.repeat(shocks, 10) + random.normal(size=2100)
        _, low, high = resamples.interval(resampled_metrics(0 * errors, errors, resamples)["rmse"])
        covered.append(low <= 2**0.5 <= high)
    assert 0.91 <= np.mean(covered) <= 0.985


@pytest.mark.parametrize("rows", [300, 30_000])
def test_resampled_ranking_metrics_match_weighted_rows(rows):
    random = np.random.default_rng(0)
    scores = random.random(rows).round(5 if rows > 300 else 2)
    labels, resamples = (random.random(rows) < scores) * 1, Bootstrap.of(np.arange(rows), seed=0)
    found = resampled_metrics(labels, np.column_stack([1 - scores, scores]), resamples)
    for at in range(3):
        weights = resamples.counts[at, resamples.units]
        for name, oracle in (
            ("roc_auc", roc_auc_score),
            ("average_precision", average_precision_score),
        ):
            expected = oracle(labels, scores, sample_weight=weights)
            assert found[name][at] == pytest.approx(
                expected, abs=1e-4 if at and rows > 300 else 1e-12
            )


def test_a_lead_that_comes_from_one_week_does_not_unseat_the_favourite():
    weeks = np.arange(5000) // 1000
    errors = {"blend": np.ones(5000), "cart": np.where(weeks == 0, 0.5, 1.01)}

    scored = [
        Predictions(name, "base", "valid", weeks, 0 * own, own, {"favoured": name == "blend"})
        for name, own in errors.items()
    ]
    rows = pd.DataFrame({"split": "valid", "target": np.zeros(5000)})
    for groups, winner in (np.arange(5000), "cart"), (weeks, "blend"):
        dataset = Dataset(rows.assign(group=groups), FeaturePipeline(), "regression")
        assert choose_winner(scored, dataset, 0) == winner


def test_too_few_times_to_fold_is_explained():
    dataset = dataset_of(TABLE.assign(year=np.repeat([1, 1, 1, 2, 3], 120)), time="year")
    train = dataset.rows("train")
    with pytest.raises(InputError, match="folds: 1"):
        make_folds(train.followed_by(dataset.rows("valid")), len(train.target), 3, True, 0)
