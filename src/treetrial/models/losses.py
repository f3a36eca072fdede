"""The loss that models are fitted to, unless a study says otherwise."""

import numpy as np

from treetrial.arrays import Floats

SMALLEST_PROBABILITY = 1e-15


def row_losses(target: Floats, predicted: Floats) -> Floats:
    """Each row's log loss, or squared error. Probabilities have a column for each class."""
    if predicted.ndim == 1:
        return np.square(predicted - target)
    return -np.log(np.maximum(predicted[np.arange(len(target)), target], SMALLEST_PROBABILITY))


def main_loss(target: Floats, predicted: Floats, weights: Floats | None = None) -> float:
    """Log loss or RMSE, summed in row order as the metrics are, so that they agree to the last bit."""
    losses = row_losses(target, predicted) * (1 if weights is None else weights / weights.mean())
    mean = losses.cumsum(dtype=float)[-1] / len(target)
    return float(mean if predicted.ndim == 2 else np.sqrt(mean))
