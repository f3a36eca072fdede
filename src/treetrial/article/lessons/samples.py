"""The data that several lessons share."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from treetrial.arrays import Floats
from treetrial.models.losses import main_loss

TEST_ROWS = 3000


class Sample(NamedTuple):
    X: Any
    y: Floats

    def loss(self, model: Any) -> float:
        """Log loss, or RMSE."""
        return main_loss(self.y, getattr(model, "predict_proba", model.predict)(self.X))

    def cut(self, rows: int) -> tuple[Sample, Sample]:
        return Sample(self.X[:rows], self.y[:rows]), Sample(self.X[rows:], self.y[rows:])


def friedman(X: Floats) -> Floats:
    """Friedman's first test function (1991): an interaction, a bend and two slopes, in five columns."""
    interaction, bend = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]), 20 * (X[:, 2] - 0.5) ** 2
    return interaction + bend + 10 * X[:, 3] + 5 * X[:, 4]


@dataclass(frozen=True)
class Draw:
    seed: int
    random: np.random.Generator
    scale: float

    def settings(self, **others: object) -> dict[str, Any]:
        """These, and what every learner is given."""
        return {"n_jobs": 1, "random_state": self.seed} | others

    def size(self, full: int, least: int = 60) -> int:
        return min(full, max(least, round(full * self.scale)))

    def quantities(self, rows: int = TEST_ROWS, noise: float = 2.0) -> Sample:
        X = self.random.random((self.size(rows), 10))
        return Sample(X, friedman(X) + self.random.normal(0, noise, len(X)))

    def classes(self, rows: int = TEST_ROWS) -> Sample:
        X, score = self.quantities(rows, noise=0)
        return Sample(X, (self.random.random(len(X)) < expit((score - 16) / 2)) * 1)
