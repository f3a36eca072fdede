"""What a metric is. It gives a value for each resample of the rows.

None calls BLAS, whose sums depend on the number of threads. One that is undefined is NaN.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from treetrial.arrays import Floats, ratio
from treetrial.evaluation.metrics.ranking import ranking_metrics
from treetrial.evaluation.metrics.weights import BootstrapWeights
from treetrial.features.metadata import Scales


@dataclass(frozen=True)
class Sample:
    """Rows to score. A prediction of classes has a column of probabilities for each."""

    target: Floats
    predicted: Floats
    weights: BootstrapWeights
    scales: Scales | None = None

    @cached_property
    def error(self) -> Floats:
        return self.predicted - self.target

    @cached_property
    def ranking(self) -> Floats:
        """Average precision and ROC-AUC: of class 1 of two, or else the mean over the classes."""
        classes = [1] if self.predicted.shape[1] == 2 else np.unique(self.target)
        ranked = np.array(
            [ranking_metrics(self.target == k, self.predicted[:, k], self.weights) for k in classes]
        )
        return ratio(np.nansum(ranked, axis=0), np.isfinite(ranked).sum(axis=0))


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    function: Callable[[Sample], Floats]
    of: Literal["classes", "quantities", "series"]
    best: Literal["lowest", "highest", "zero"] = "lowest"
    limits: tuple[float, float] = (0, np.inf)
    loss: str | None = None  # the loss that fits a model to it
    main: bool = False  # whether it ranks the models, where a study names no metric

    def suits(self, sample: Sample) -> bool:
        if self.of == "series":
            return sample.scales is not None
        return (self.of == "classes") == (sample.predicted.ndim == 2)

    @property
    def sign(self) -> int:
        """What to multiply it by, so that lower is better."""
        return -1 if self.best == "highest" else 1

    def error(
        self,
        target: Floats,
        predicted: Floats,
        weights: Floats | None = None,
        scales: Scales | None = None,
    ) -> float:
        """Its value on the rows as they are, signed so that lower is better."""
        sample = Sample(target, predicted, BootstrapWeights.once(len(target), weights), scales)
        return self.sign * float(self.function(sample)[0])

    def within_limits(self, interval: tuple[float, float, float]) -> tuple[float, ...]:
        return tuple(np.clip(interval, *self.limits))
