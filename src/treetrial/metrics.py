"""One implementation of each metric, so that every model is scored alike.

No metric calls BLAS, whose sums depend on the number of threads. One that is undefined is NaN.
"""

from collections.abc import Callable

import numpy as np

from treetrial.arrays import Flags, Floats, Ints

SMALLEST_PROBABILITY = 1e-15


def ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else float("nan")


def log_loss(labels: Ints, probabilities: Floats) -> float:
    of_truth = probabilities[np.arange(len(labels)), labels]
    return float(-np.log(np.maximum(of_truth, SMALLEST_PROBABILITY)).mean())


def accuracy(labels: Ints, probabilities: Floats) -> float:
    return float((probabilities.argmax(axis=1) == labels).mean())


def counts_at_each_score(positive: Flags, scores: Floats) -> tuple[Ints, Ints]:
    """Positives and negatives at each distinct score, from the highest score down."""
    _, group = np.unique(-scores, return_inverse=True)
    rows = np.bincount(group)
    positives = np.bincount(group[positive], minlength=len(rows))
    return positives, rows - positives


def average_precision(positive: Flags, scores: Floats) -> float:
    positives, negatives = counts_at_each_score(positive, scores)
    precision = positives.cumsum() / (positives + negatives).cumsum()
    return ratio((positives * precision).sum(), positives.sum())


def roc_auc(positive: Flags, scores: Floats) -> float:
    positives, negatives = counts_at_each_score(positive, scores)
    positives_above = positives.cumsum() - positives / 2
    return ratio((negatives * positives_above).sum(), positives.sum() * negatives.sum())


def _ranking(metric: Callable[[Flags, Floats], float], labels: Ints, scores: Floats) -> float:
    """Class 1 of two; otherwise the mean over the classes present, each against the rest."""
    classes = [1] if scores.shape[1] == 2 else np.unique(labels)
    return float(np.mean([metric(labels == each, scores[:, each]) for each in classes]))


def classification_metrics(labels: Ints, probabilities: Floats) -> dict[str, float]:
    return {
        "log_loss": log_loss(labels, probabilities),
        "average_precision": _ranking(average_precision, labels, probabilities),
        "roc_auc": _ranking(roc_auc, labels, probabilities),
        "accuracy": accuracy(labels, probabilities),
    }


def regression_metrics(actual: Floats, predicted: Floats) -> dict[str, float]:
    error = predicted - actual
    return {
        "rmse": float(np.sqrt(np.square(error).mean())),
        "mae": float(np.abs(error).mean()),
        "wape": ratio(np.abs(error).sum(), np.abs(actual).sum()),
        "bias": ratio(error.sum(), actual.sum()),
    }


def all_metrics(target: Floats, predicted: Floats) -> dict[str, float]:
    """Probabilities have a column for each class. The first metric is the one that ranks models."""
    if predicted.ndim == 2:
        return classification_metrics(target, predicted)
    return regression_metrics(target, predicted)


def main_loss(target: Floats, predicted: Floats) -> float:
    if predicted.ndim == 2:
        return log_loss(target, predicted)
    return regression_metrics(target, predicted)["rmse"]
