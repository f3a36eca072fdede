"""What the adapters of boosting libraries share."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Rows
from treetrial.models.base import ModelConfig
from treetrial.models.libraries.library import Library, by_class
from treetrial.models.penalties import in_units

PATIENCE = 50
LEARNING_RATE = 0.05
TWEEDIE_POWER = 1.5
POISSON_SAFEGUARD = 0.7  # By default, XGBoost and LightGBM add this to the log of the hessian.


class Booster(Library):
    """A study that fixes `n_estimators` gets that many rounds; otherwise validation picks them."""

    renames: ClassVar[dict[str, str]] = {}
    losses: ClassVar[dict[str, dict[str, Any]]]  # the settings that select each loss

    def __init__(self, config: ModelConfig) -> None:
        if config.monotone and config.loss == "absolute_error":
            # Each library sets this loss's leaves after growing the tree, past the constraints.
            config = replace(config, params=config.params | {"loss": "huber"})
        super().__init__(config)

    @property
    def stops_early(self) -> bool:
        return not self.config.fixed_rounds

    @property
    def stops_by_metric(self) -> bool:
        return self.stops_early and self.config.score is not None

    def metric_on(self, rows: Rows, predicted: Floats) -> float:
        assert self.config.score
        return self.config.score(rows.target, by_class(predicted), self.config.weights(rows))

    def settings(self) -> dict[str, Any]:
        """The study's parameters under the library's names."""
        rounds = self.config.fixed_rounds or self.config.most_rounds
        params = {"n_estimators": rounds, "learning_rate": LEARNING_RATE} | self.config.params
        if self.config.n_classes == 2 and (weights := self.config.class_weights) is not None:
            params["scale_pos_weight"] = weights[1] / weights[0]
        # The other losses' gradients have no unit: they are signs, or counts over their mean.
        gradient = self.scale if self.config.loss in ("squared_error", "huber") else 1.0
        # The libraries' gain lacks the paper's half.
        params = in_units(params, gradient, self._hessian_factor(), gain=2)
        params.pop("loss", None)
        if not self.config.n_classes:
            params |= self.losses[self.config.loss]
        params["random_state"] = self.config.seed
        return {self.renames.get(key, key): value for key, value in params.items()}

    def _hessian_factor(self) -> float:
        """How far the library inflates the loss's hessian."""
        return float(np.exp(POISSON_SAFEGUARD)) if self.config.loss == "poisson" else 1.0

    def row_weights(self, rows: Rows) -> Floats | None:
        """With two classes, `scale_pos_weight` carries the class weights."""
        return self.config.weights(rows) if self.config.n_classes != 2 else rows.weights
