import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from treetrial.evaluation.metrics.registry import all_metrics


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(2, 50))
def test_classification_metrics_match_scikit_learn_despite_ties(seed, classes, grades):
    random = np.random.default_rng(seed)
    labels = np.append(np.arange(classes), random.integers(0, classes, 40))
    scores = random.integers(1, grades + 1, (len(labels), classes)).astype(float)
    scores /= scores.sum(axis=1, keepdims=True)
    truth, ranked = (labels, scores[:, 1]) if classes == 2 else (np.eye(classes)[labels], scores)
    assert all_metrics(labels, scores) == pytest.approx(
        {
            "log_loss": oracle.log_loss(labels, scores),
            "average_precision": oracle.average_precision_score(truth, ranked),
            "roc_auc": oracle.roc_auc_score(truth, ranked),
            "brier": oracle.brier_score_loss(labels, scores, scale_by_half=True),
            "accuracy": oracle.accuracy_score(labels, scores.argmax(axis=1)),
        }
    )


def test_regression_metrics_by_hand():
    found = all_metrics(np.array([10.0, -2, 0]), np.array([13.0, -6, 0]))
    by_hand = {"rmse": (25 / 3) ** 0.5, "mae": 7 / 3, "wape": 7 / 12, "bias": -1 / 8}
    assert found == pytest.approx(by_hand)


def test_undefined_metrics_are_nan():
    assert np.isnan(all_metrics(np.zeros(2), np.ones(2))["wape"])
    assert np.isnan(all_metrics(np.array([1, 1]), np.eye(2))["roc_auc"])
