"""Metrics of probabilities."""

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.evaluation.metrics.base import Metric, Sample
from treetrial.models.losses import row_losses


def brier_scores(labels: Ints, probabilities: Floats) -> Floats:
    """Half of each row's squared distance from the truth: for two classes, (p - y)²."""
    own = probabilities[np.arange(len(labels)), labels]
    return (np.einsum("nk,nk->n", probabilities, probabilities) - 2 * own + 1) / 2


def log_loss(rows: Sample) -> Floats:
    return rows.weights.means(row_losses(rows.target, rows.predicted))


def brier(rows: Sample) -> Floats:
    return rows.weights.means(brier_scores(rows.target, rows.predicted))


def accuracy(rows: Sample) -> Floats:
    return rows.weights.means(rows.predicted.argmax(axis=1) == rows.target)


SHARE = 0, 1
METRICS = [
    Metric("log_loss", "log loss", log_loss, "classes", loss="log_loss", main=True),
    Metric(
        "average_precision",
        "average precision",
        lambda rows: rows.ranking[0],
        "classes",
        "highest",
        SHARE,
    ),
    Metric("roc_auc", "ROC-AUC", lambda rows: rows.ranking[1], "classes", "highest", SHARE),
    Metric("brier", "Brier score", brier, "classes", limits=SHARE),
    Metric("accuracy", "accuracy", accuracy, "classes", "highest", SHARE),
]
