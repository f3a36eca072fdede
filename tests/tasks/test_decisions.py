"""Rules, savings and calibration, beside brute force."""

import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import betabinom
from sklearn.isotonic import IsotonicRegression
from sklearn.metrics import brier_score_loss

from treetrial.config.study import DecisionSettings
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.evaluation.metrics.registry import all_metrics
from treetrial.evaluation.predictions import Predictions
from treetrial.tasks.classification.calibration import calibrate
from treetrial.tasks.classification.costs import ReviewCosts
from treetrial.tasks.classification.rules import Rule, capacity_threshold
from treetrial.tasks.classification.tables import decision_tables
from treetrial.tasks.classification.thresholds import ThresholdSelector

# Score in eighths, label, loss, day. So few values make heavy ties.
ROW = st.tuples(st.integers(0, 8), st.booleans(), st.sampled_from([0, 8, 40]), st.integers(0, 2))
ROWS = st.lists(ROW, min_size=1, max_size=40)
COSTS = {"review": 2, "loss": "amount", "recovered": 0.5}


def both(scores):
    return np.column_stack([1 - np.asarray(scores), scores])


def tables(valid, test, **keys):
    study = DecisionSettings(calibration="none", **keys)
    table = pd.DataFrame(valid + test, columns=["score", "label", "loss", "day"])
    scored = [
        Predictions(
            "m",
            "base",
            split,
            part.index.to_numpy(),
            part["label"].to_numpy(int),
            both(part["score"] / 8),
            {},
        )
        for split, part in (("valid", table[: len(valid)]), ("test", table[len(valid) :]))
    ]
    stakes = ReviewCosts.of(table.index, table["day"], table["loss"], study)
    return decision_tables(
        ThresholdSelector(study, 1, stakes, False), scored, Bootstrap.of(np.arange(len(test)), 0)
    )


def decide(valid, test, **keys):
    return tables(valid, test, **keys)["decisions"].set_index(["rule", "split"])


def score(row):
    return row[0] / 8


def worth(row):
    return score(row) * row[2] * 0.5 - 2


def check(found, alerted):
    assert (found["alerts"], found["tp"]) == (len(alerted), sum(row[1] for row in alerted))
    assert found["saving"] == pytest.approx(sum(row[1] * row[2] * 0.5 - 2 for row in alerted))
    assert bool(found["note"]) == (not alerted)


def lowest_fitting(rows, measure, room):
    fitting = [t for t in map(measure, rows) if sum(measure(row) >= t for row in rows) <= room]
    return min(fitting, default=math.inf)


@given(ROWS, ROWS, st.integers(1, 100))
def test_a_share_is_met_on_validation_and_frozen(valid, test, percent):
    found = decide(valid, test, capacity=percent / 100, costs=COSTS)
    room = Fraction(percent * len(valid), 100)
    by_score, by_worth = (lowest_fitting(valid, measure, room) for measure in (score, worth))
    for split, rows in ("valid", valid), ("test", test):
        assert found["threshold"]["capacity", split] == by_score
        check(found.loc["capacity", split], [row for row in rows if score(row) >= by_score])
        check(found.loc["cost", split], paying := [row for row in rows if worth(row) > 0])
        check(found.loc["cost_capacity", split], [row for row in paying if worth(row) >= by_worth])


@given(ROWS, ROWS, st.integers(1, 12), st.booleans())
def test_a_count_is_never_broken(valid, test, count, daily):
    capacity = {"per_day": count, "day": 1} if daily else {"count": count}
    found = decide(valid, test, capacity=capacity, costs=COSTS)
    for split, rows in ("valid", valid), ("test", test):
        batches = [[row for row in rows if row[3] == day] for day in range(3)] if daily else [rows]
        for rule, measure, floor in ("capacity", score, -1), ("cost_capacity", worth, 0):
            top = [
                row
                for own in batches
                for row in own
                if measure(row) >= lowest_fitting(own, measure, count)
            ]
            check(found.loc[rule, split], [row for row in top if measure(row) > floor])


@given(ROWS.filter(lambda rows: any(row[1] for row in rows)), st.integers(1, 10))
def test_targets_for_recall_and_precision(rows, tenths):
    found = decide(rows, rows, recall=tenths / 10, precision=tenths / 10)
    cuts = set(map(score, rows))
    labels = {cut: [row[1] for row in rows if score(row) >= cut] for cut in cuts}
    recalled = [cut for cut in cuts if 10 * sum(labels[cut]) >= tenths * sum(labels[min(cuts)])]
    precise = [cut for cut in cuts if 10 * sum(labels[cut]) >= tenths * len(labels[cut])]
    assert found["threshold"]["recall", "test"] == max(recalled)
    assert found["threshold"]["precision", "test"] == min(precise, default=math.inf)


def test_silence_has_its_reason():
    tied, apart = [(4, at < 2, 8, 0) for at in range(10)], [(at, at < 2, 8, 0) for at in range(9)]
    assert "too coarse" in decide(tied, tied, capacity=0.5)["note"]["capacity", "test"]
    assert "under one row" in decide(apart, apart, capacity=0.1)["note"]["capacity", "test"]
    assert "precision" in decide(apart, apart, precision=0.9)["note"]["precision", "test"]
    assert "expected to pay" in decide(tied, tied, costs=COSTS)["note"]["cost", "test"]


def test_a_share_is_read_as_written():
    assert capacity_threshold(np.arange(100), 0.29) == 71


def test_the_capacity_curve_shares_out_a_tie():
    rows = [(8, True, 8, 0)] * 2 + [(4, at < 1, 8, 0) for at in range(4)] + [(0, False, 8, 0)] * 4
    caught = tables(rows, rows)["capacity"].set_index(["model", "share"])["caught"]
    assert [caught["m", 0.2], caught["m", 0.4], caught["random", 0.4]] == pytest.approx(
        [2, 2.5, 1.2]
    )


def test_the_expected_volume_is_beta_binomial():
    assert Rule(0.5, seen=(30, 500)).volume(np.array([300, 400])) == betabinom.interval(
        0.95, 700, 30.5, 470.5
    )


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
def test_calibration_undoes_a_distortion_and_keeps_the_order(method):
    random = np.random.default_rng(0)
    logit = np.sort(random.normal(-3, 1.5, 50_000))
    labels, distorted = (random.logistic(size=len(logit)) < logit) * 1, both(expit(logit / 2 + 2))
    chances = calibrate(method, labels, distorted)(distorted)[:, 1]
    assert np.abs(chances - expit(logit)).mean() < 0.005
    assert np.diff(chances).min() >= -1e-15
    oracle = IsotonicRegression().fit_transform(distorted[:, 1], labels)
    assert np.abs(chances - oracle).mean() < 0.006
    assert all_metrics(labels, both(chances))["brier"] == pytest.approx(
        brier_score_loss(labels, chances)
    )


@pytest.mark.parametrize("classes", [2, 5, 32])
def test_a_model_that_is_sure_and_right_stays_sure_with_few_rows_of_each_class(classes):
    labels = np.arange(8 * classes) % classes
    sure = np.where(np.eye(classes)[labels], 0.999, 0.001 / (classes - 1))
    assert calibrate("sigmoid", labels, sure)(sure) == pytest.approx(sure)
    assert calibrate("isotonic", labels, sure)(sure).max(axis=1) == pytest.approx(0.9)


def test_calibration_mostly_leaves_true_probabilities_alone():
    random, moves = np.random.default_rng(0), []
    for _ in range(40):
        true = both(expit(random.normal(-2, 1, 500)))
        labels = (random.random(500) < true[:, 1]) * 1
        moves.append(np.abs(calibrate("sigmoid", labels, true)(true) - true).mean())
    assert np.median(moves) == 0
    assert np.mean(moves) < 0.008
