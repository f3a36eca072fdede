"""Turning scores into probabilities that can be taken at their word."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression, minimize
from scipy.special import log_softmax, softmax

from treetrial.arrays import Floats, Ints
from treetrial.evaluation.metrics.classification import brier_scores
from treetrial.evaluation.predictions import Predictions
from treetrial.evaluation.results import DECISION_TABLES
from treetrial.models.losses import SMALLEST_PROBABILITY, main_loss

METHODS = ("none", "sigmoid", "isotonic")
MOST_ROWS = 200_000
MOST_BINS, POSITIVES_IN_A_BIN = 10, 10
GENTLEST_SLOPE = 0.01  # Above zero, so that the order of the rows survives.


@dataclass(frozen=True)
class Calibrator:
    """softmax(slope x log p + shifts), or for each class a line through (scores, chances)."""

    slope: float = 1.0
    shifts: list[float] = field(default_factory=list)
    steps: list[tuple[list[float], list[float]]] = field(default_factory=list)

    def __call__(self, predicted: Floats) -> Floats:
        if self.steps:
            lines = zip(predicted.T, self.steps, strict=True)
            chances = np.column_stack([np.interp(own, *line) for own, line in lines])
            return chances / chances.sum(axis=1, keepdims=True)
        if self.shifts:
            return softmax(self.slope * _logs(predicted) + self.shifts, axis=1)
        return predicted


def _logs(predicted: Floats) -> Floats:
    return np.log(np.maximum(predicted, SMALLEST_PROBABILITY))


def calibrate(
    method: str, labels: Ints, predicted: Floats, weights: Floats | None = None
) -> Calibrator:
    """From predictions for rows that the model did not learn from."""
    if method == "none":
        return Calibrator()
    step = -(-len(labels) // MOST_ROWS)
    labels, predicted = labels[::step], predicted[::step]
    # Uneven weights make the rows worth fewer, and these add up to that number.
    weights = np.ones(len(labels)) if weights is None else weights[::step]
    weights = weights * weights.sum() / np.square(weights).sum()
    # Platt's targets: one imagined row of the other classes keeps a perfect split from certainty.
    own, sizes = np.eye(predicted.shape[1])[labels], np.bincount(labels, weights)[labels, None]
    truth = np.where(own, sizes + 1, 1 / (own.shape[1] - 1)) / (sizes + 2)
    if method == "sigmoid":
        return _sigmoid(own, truth, _logs(predicted), weights[:, None])
    return Calibrator(
        steps=list(map(partial(_isotonic, weights), truth.T, predicted.T, strict=True))
    )


def _sigmoid(actual: Floats, softened: Floats, logs: Floats, weights: Floats) -> Calibrator:
    def loss_and_slope(guess: Floats, truth: Floats = softened) -> tuple[float, Floats]:
        fitted = log_softmax(guess[0] * logs + guess[1:], axis=1)
        error = (np.exp(fitted) - truth) * weights
        loss = -(truth * fitted * weights).sum()
        return loss, np.append((error * logs).sum(), error.sum(axis=0))

    classes = actual.shape[1]
    unchanged = np.append(1.0, np.zeros(classes))
    bounds = [(GENTLEST_SLOPE, None), *[(None, None)] * classes]
    best = minimize(loss_and_slope, unchanged, jac=True, method="L-BFGS-B", bounds=bounds)
    # Only evidence beyond Akaike's bar of 2 for each parameter is acted on. Imagined rows are none.
    evidence = 2 * (loss_and_slope(unchanged, actual)[0] - loss_and_slope(best.x, actual)[0])
    if evidence <= 2 * classes:
        return Calibrator()
    slope, *shifts = (unchanged + (1 - 2 * classes / evidence) * (best.x - unchanged)).tolist()
    return Calibrator(slope, shifts)


def _isotonic(weights: Floats, truth: Floats, scores: Floats) -> tuple[list[float], list[float]]:
    """A point for each level step, at its mean score. Lines between them keep most ranks apart."""
    distinct, which = np.unique(scores, return_inverse=True)
    counts = np.bincount(which, weights)
    fitted = isotonic_regression(np.bincount(which, truth * weights) / counts, weights=counts)
    starts = fitted.blocks[:-1]
    centres = np.add.reduceat(distinct * counts, starts) / fitted.weights
    return centres.tolist(), fitted.x[starts].tolist()


def calibration_tables(
    pairs: Iterable[tuple[Predictions, Predictions]], positive: int | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each method, learnt on the first of a pair and judged on the second: overall, and in bins."""
    overall, bins = [], []
    for held_out, test in pairs:
        for method in METHODS:
            calibrator = calibrate(method, held_out.target, held_out.predicted, held_out.weights)
            chances = calibrator(test.predicted)
            keys = test.model, test.condition, method
            watched = chances.argmax(axis=1) if positive is None else positive
            said, right = chances[np.arange(len(chances)), watched], test.target == watched
            mean = partial(np.average, weights=test.weights)
            losses = (
                mean(brier_scores(test.target, chances)),
                main_loss(test.target, chances, test.weights),
            )
            overall.append((*keys, *losses, mean(said), mean(right)))
            bins += [(*keys, *each) for each in _reliability(said, right, test.weights)]
    calibration = pd.DataFrame(overall, columns=DECISION_TABLES["calibration"])
    return calibration, pd.DataFrame(bins, columns=DECISION_TABLES["reliability"])


def _reliability(
    said: Floats, right: Floats, weights: Floats | None
) -> list[tuple[int, float, float]]:
    """Bins hold equal shares of the predicted positives, so rare ones are not all in the last."""
    ordered = np.sort(said)
    mass = (ordered + 1e-3 * ordered.mean()).cumsum()
    bins = int(np.clip(right.sum() // POSITIVES_IN_A_BIN, 3, MOST_BINS))
    edges = ordered[np.searchsorted(mass, mass[-1] * np.arange(1, bins) / bins)]
    which = np.searchsorted(np.unique(edges), said)
    weights = np.ones(len(said)) if weights is None else weights
    sums = (np.bincount(which, each) for each in (None, weights, said * weights, right * weights))
    return [(int(rows), p / n, a / n) for rows, n, p, a in zip(*sums, strict=True) if rows]
