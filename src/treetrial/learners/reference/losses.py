"""The losses of the boosting twins, with their gradients g and hessians h in the raw score F.

    squared error   (y - F)² / 2                    g = F - y       h = 1
    logistic        -log p(y),  p = sigmoid(F)      g = p - y       h = p(1 - p)
    softmax         -log p_y,   p = softmax(F)      g = p_k - y_k   h = factor × p_k(1 - p_k)

Y and F have a column for each tree of a round: K for softmax, and otherwise one.
"""

from dataclasses import dataclass

import numpy as np

from treetrial.learners.reference.base import Floats


def sigmoid(F: Floats) -> Floats:
    return 1 / (1 + np.exp(-F))


def softmax(F: Floats) -> Floats:
    odds = np.exp(F - F.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


class SquaredError:
    def start(self, Y: Floats) -> Floats:
        """F_0: the constant with the least loss."""
        return Y.mean(axis=0)

    def derivatives(self, Y: Floats, F: Floats) -> tuple[Floats, Floats]:
        return F - Y, np.ones_like(F)

    def output(self, F: Floats) -> Floats:
        return F


class Logistic:
    def start(self, Y: Floats) -> Floats:
        p = Y.mean(axis=0).clip(1e-12, 1 - 1e-12)
        return np.log(p / (1 - p))

    def derivatives(self, Y: Floats, F: Floats) -> tuple[Floats, Floats]:
        p = sigmoid(F)
        return p - Y, np.maximum(p * (1 - p), 1e-16)

    def output(self, F: Floats) -> Floats:
        return np.hstack([1 - sigmoid(F), sigmoid(F)])


@dataclass
class Softmax:
    factor: float  # shortens each class's step, because all the classes move at once

    def start(self, Y: Floats) -> Floats:
        return np.log(Y.mean(axis=0).clip(1e-12))

    def derivatives(self, Y: Floats, F: Floats) -> tuple[Floats, Floats]:
        p = softmax(F)
        return p - Y, np.maximum(self.factor * p * (1 - p), 1e-16)

    def output(self, F: Floats) -> Floats:
        return softmax(F)


type Loss = SquaredError | Logistic | Softmax
