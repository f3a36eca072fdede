"""The precision-recall and ROC curves, and the areas under them."""

import numpy as np

from treetrial.arrays import Flags, Floats, ratio
from treetrial.evaluation.metrics.weights import BootstrapWeights

MOST_STEPS = 2000  # of a curve, in a resample


def counts_at_each_score(
    positive: Flags, scores: Floats, weights: Floats | None = None
) -> tuple[Floats, Floats, Floats]:
    """The distinct scores from the highest down, and the positives and negatives at each."""
    if weights is not None:
        distinct, places = np.unique(-scores, return_inverse=True)
        return (
            -distinct,
            np.bincount(places, weights * positive),
            np.bincount(places, weights * ~positive),
        )
    distinct, rows = np.unique(scores, return_counts=True)
    places = np.searchsorted(distinct, np.sort(scores[positive]))
    positives = np.bincount(places, minlength=len(rows))
    return distinct[::-1], positives[::-1], (rows - positives)[::-1]


def _from_curve(positives: Floats, negatives: Floats) -> Floats:
    found, wrong = positives.cumsum(axis=1), negatives.cumsum(axis=1)
    precision = found / np.where(found > 0, found + wrong, 1)
    pairs_in_order = (negatives * (found - positives / 2)).sum(axis=1)
    average_precision = ratio((positives * precision).sum(axis=1), found[:, -1])
    return np.array([average_precision, ratio(pairs_in_order, found[:, -1] * wrong[:, -1])])


def ranking_metrics(positive: Flags, scores: Floats, weights: BootstrapWeights) -> Floats:
    """Average precision and ROC-AUC."""
    distinct, positives, negatives = counts_at_each_score(positive, scores, weights.rows)
    exact = _from_curve(positives[None], negatives[None])
    if len(weights.counts) == 1:
        return exact
    # Negatives with no positive between them can share a step, and nothing changes.
    tops = distinct[(positives > 0) | (np.append(1, positives[:-1]) > 0)]
    # A longer curve is resampled coarsely, and moved onto the exact value.
    steps = np.searchsorted(-tops[:: -(-len(tops) // MOST_STEPS)], -scores, "right") - 1
    drawn = _from_curve(weights.totals_by(steps, positive), weights.totals_by(steps, ~positive))
    return drawn - drawn[:, :1] + exact
