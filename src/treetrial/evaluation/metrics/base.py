"""One implementation of each metric, so that every model is scored alike.

A metric gives a value for each resample of the rows. None calls BLAS, whose sums depend on the
number of threads. One that is undefined is NaN.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from treetrial.arrays import Flags, Floats, Ints

SMALLEST_PROBABILITY = 1e-15
MOST_STEPS = 2000  # of a ranking curve, in a resample


@dataclass(frozen=True)
class BootstrapWeights:
    """How often each row counts in each resample. The first is the rows as they are."""

    counts: Floats  # resample by unit
    units: Ints  # of each row

    @classmethod
    def once(cls, rows: int) -> "BootstrapWeights":
        return cls(np.ones((1, 1)), np.zeros(rows, np.intp))

    def totals(self, values: Floats | None = None) -> Floats:
        return np.einsum(
            "ru,u->r", self.counts, np.bincount(self.units, values, self.counts.shape[1])
        )

    def means(self, values: Floats) -> Floats:
        return ratio(self.totals(values), self.totals())

    def totals_by(self, keys: Ints, values: Floats) -> Floats:
        """Resample by key."""
        if self.counts.shape[1] == 1:
            return self.counts * np.bincount(keys, values)
        shape = keys.max() + 1, self.counts.shape[1]
        return (
            sparse.csr_array((values.astype(float), (keys, self.units)), shape) @ self.counts.T
        ).T


@dataclass(frozen=True)
class Scales:
    """Each row's series, and the mean size and square of that series' changes in training."""

    series: Ints
    error: Floats
    square: Floats


def ratio(part: Any, whole: Any) -> Any:
    return part / np.where(whole == 0, np.nan, whole)


def row_losses(target: Floats, predicted: Floats) -> Floats:
    """Each row's log loss, or squared error. Probabilities have a column for each class."""
    if predicted.ndim == 1:
        return np.square(predicted - target)
    return -np.log(np.maximum(predicted[np.arange(len(target)), target], SMALLEST_PROBABILITY))


def brier_scores(labels: Ints, probabilities: Floats) -> Floats:
    """Half of each row's squared distance from the truth: for two classes, (p - y)²."""
    own = probabilities[np.arange(len(labels)), labels]
    return (np.einsum("nk,nk->n", probabilities, probabilities) - 2 * own + 1) / 2


def main_losses(target: Floats, predicted: Floats, tally: BootstrapWeights) -> Floats:
    """Log loss or RMSE: the metric that ranks models."""
    mean = tally.means(row_losses(target, predicted))
    return mean if predicted.ndim == 2 else np.sqrt(mean)


def main_loss(target: Floats, predicted: Floats) -> float:
    return float(main_losses(target, predicted, BootstrapWeights.once(len(target)))[0])


def counts_at_each_score(positive: Flags, scores: Floats) -> tuple[Floats, Floats, Floats]:
    """The distinct scores from the highest down, and the positives and negatives at each."""
    distinct, rows = np.unique(scores, return_counts=True)
    positives = np.bincount(
        np.searchsorted(distinct, np.sort(scores[positive])), minlength=len(rows)
    )
    return distinct[::-1], positives[::-1], (rows - positives)[::-1]


def _from_curve(positives: Floats, negatives: Floats) -> Floats:
    found, wrong = positives.cumsum(axis=1), negatives.cumsum(axis=1)
    precision = found / np.maximum(found + wrong, 1)
    pairs_in_order = (negatives * (found - positives / 2)).sum(axis=1)
    average_precision = ratio((positives * precision).sum(axis=1), found[:, -1])
    return np.array([average_precision, ratio(pairs_in_order, found[:, -1] * wrong[:, -1])])


def ranking_metrics(positive: Flags, scores: Floats, tally: BootstrapWeights) -> Floats:
    """Average precision and ROC-AUC."""
    distinct, positives, negatives = counts_at_each_score(positive, scores)
    exact = _from_curve(positives[None], negatives[None])
    if len(tally.counts) == 1:
        return exact
    # Negatives with no positive between them can share a step, and nothing changes.
    tops = distinct[(positives > 0) | (np.append(1, positives[:-1]) > 0)]
    # A longer curve is resampled coarsely, and moved onto the exact value.
    steps = np.searchsorted(-tops[:: -(-len(tops) // MOST_STEPS)], -scores, "right") - 1
    drawn = _from_curve(tally.totals_by(steps, positive), tally.totals_by(steps, ~positive))
    return drawn - drawn[:, :1] + exact


def _classification(
    labels: Ints, probabilities: Floats, tally: BootstrapWeights
) -> dict[str, Floats]:
    # Class 1 of two; otherwise the mean over the classes present, each against the rest.
    classes = [1] if probabilities.shape[1] == 2 else np.unique(labels)
    ranked = np.array([ranking_metrics(labels == k, probabilities[:, k], tally) for k in classes])
    average_precision, roc_auc = ratio(np.nansum(ranked, axis=0), np.isfinite(ranked).sum(axis=0))
    return {
        "log_loss": main_losses(labels, probabilities, tally),
        "average_precision": average_precision,
        "roc_auc": roc_auc,
        "brier": tally.means(brier_scores(labels, probabilities)),
        "accuracy": tally.means(probabilities.argmax(axis=1) == labels),
    }


def _regression(actual: Floats, predicted: Floats, tally: BootstrapWeights) -> dict[str, Floats]:
    error = predicted - actual
    return {
        "rmse": main_losses(actual, predicted, tally),
        "mae": tally.means(np.abs(error)),
        "wape": ratio(tally.totals(np.abs(error)), tally.totals(np.abs(actual))),
        "bias": ratio(tally.totals(error), tally.totals(actual)),
    }


def _scaled(error: Floats, scales: Scales, tally: BootstrapWeights) -> dict[str, Floats]:
    """Means over the series. One that never changed in training has no scale, and is left out."""
    usable = scales.error > 0
    rows, squares, sizes = (
        tally.totals_by(scales.series, np.where(usable, values, 0))
        for values in (usable, ratio(error**2, scales.square), ratio(np.abs(error), scales.error))
    )
    each = {"rmsse": np.sqrt(ratio(squares, rows)), "mase": ratio(sizes, rows)}
    return {
        name: ratio(np.nansum(values, axis=1), (rows > 0).sum(axis=1))
        for name, values in each.items()
    }


def resampled_metrics(
    target: Floats, predicted: Floats, tally: BootstrapWeights, scales: Scales | None = None
) -> dict[str, Floats]:
    """Every metric of the task, the main one first."""
    found = (_classification if predicted.ndim == 2 else _regression)(target, predicted, tally)
    return found | _scaled(predicted - target, scales, tally) if scales else found


def all_metrics(
    target: Floats, predicted: Floats, scales: Scales | None = None
) -> dict[str, float]:
    found = resampled_metrics(target, predicted, BootstrapWeights.once(len(target)), scales)
    return {name: float(values[0]) for name, values in found.items()}
