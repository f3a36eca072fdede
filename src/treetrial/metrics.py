"""One implementation of each metric, so that every model is scored alike.

`counts` has a row for each resample of the rows, and a metric gives a value for each. No metric
calls BLAS, whose sums depend on the number of threads. One that is undefined is NaN.
"""

from typing import Any

import numpy as np

from treetrial.arrays import Flags, Floats, Ints

SMALLEST_PROBABILITY = 1e-15


def ratio(part: Any, whole: Any) -> Any:
    return part / np.where(whole == 0, np.nan, whole)


def _total(values: Floats, counts: Floats) -> Floats:
    return np.einsum("rn,n->r", counts, values.astype(float))


def _mean(values: Floats, counts: Floats) -> Floats:
    return ratio(_total(values, counts), counts.sum(axis=1))


def row_losses(target: Floats, predicted: Floats) -> Floats:
    """Each row's log loss, or squared error. Probabilities have a column for each class."""
    if predicted.ndim == 1:
        return np.square(predicted - target)
    return -np.log(np.maximum(predicted[np.arange(len(target)), target], SMALLEST_PROBABILITY))


def brier_scores(labels: Ints, probabilities: Floats) -> Floats:
    """Half of each row's squared distance from the truth: for two classes, (p - y)²."""
    own = probabilities[np.arange(len(labels)), labels]
    return (np.square(probabilities).sum(axis=1) - 2 * own + 1) / 2


def main_losses(target: Floats, predicted: Floats, counts: Floats) -> Floats:
    """Log loss or RMSE: the metric that ranks models."""
    mean = _mean(row_losses(target, predicted), counts)
    return mean if predicted.ndim == 2 else np.sqrt(mean)


def main_loss(target: Floats, predicted: Floats) -> float:
    return float(main_losses(target, predicted, np.ones((1, len(target))))[0])


def counts_at_each_score(positive: Flags, scores: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Positives and negatives at each distinct score, from the highest score down."""
    order = np.argsort(-scores, kind="stable")
    ordered = scores[order]
    starts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
    rows = counts.take(order, axis=1)
    positives = rows * positive[order]
    if len(starts) < len(order):
        rows, positives = (np.add.reduceat(each, starts, axis=1) for each in (rows, positives))
    return positives, rows - positives


def ranking_metrics(positive: Flags, scores: Floats, counts: Floats) -> tuple[Floats, Floats]:
    """Average precision and ROC-AUC."""
    positives, negatives = counts_at_each_score(positive, scores, counts)
    found, wrong = positives.cumsum(axis=1), negatives.cumsum(axis=1)
    precision = found / np.maximum(found + wrong, 1)
    pairs_in_order = (negatives * (found - positives / 2)).sum(axis=1)
    return (
        ratio((positives * precision).sum(axis=1), found[:, -1]),
        ratio(pairs_in_order, found[:, -1] * wrong[:, -1]),
    )


def _classification(labels: Ints, probabilities: Floats, counts: Floats) -> dict[str, Floats]:
    # Class 1 of two; otherwise the mean over the classes present, each against the rest.
    classes = [1] if probabilities.shape[1] == 2 else np.unique(labels)
    ranked = np.array([ranking_metrics(labels == k, probabilities[:, k], counts) for k in classes])
    average_precision, roc_auc = ratio(np.nansum(ranked, axis=0), np.isfinite(ranked).sum(axis=0))
    return {
        "log_loss": main_losses(labels, probabilities, counts),
        "average_precision": average_precision,
        "roc_auc": roc_auc,
        "brier": _mean(brier_scores(labels, probabilities), counts),
        "accuracy": _mean(probabilities.argmax(axis=1) == labels, counts),
    }


def _regression(actual: Floats, predicted: Floats, counts: Floats) -> dict[str, Floats]:
    error = predicted - actual
    return {
        "rmse": main_losses(actual, predicted, counts),
        "mae": _mean(np.abs(error), counts),
        "wape": ratio(_total(np.abs(error), counts), _total(np.abs(actual), counts)),
        "bias": ratio(_total(error, counts), _total(actual, counts)),
    }


def resampled_metrics(target: Floats, predicted: Floats, counts: Floats) -> dict[str, Floats]:
    """Every metric of the task, the main one first."""
    return (_classification if predicted.ndim == 2 else _regression)(target, predicted, counts)


def all_metrics(target: Floats, predicted: Floats) -> dict[str, float]:
    found = resampled_metrics(target, predicted, np.ones((1, len(target))))
    return {name: float(values[0]) for name, values in found.items()}
