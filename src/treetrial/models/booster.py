"""What the adapters of boosting libraries share."""

from typing import Any, ClassVar

import numpy as np

from treetrial.arrays import Floats
from treetrial.models.library import Library
from treetrial.models.penalties import in_units
from treetrial.tables.dataset import Rows

PATIENCE = 50
LEARNING_RATE = 0.05
TWEEDIE_POWER = 1.5
POISSON_SAFEGUARD = 0.7  # By default, XGBoost and LightGBM add this to the log of the hessian.


class Booster(Library):
    """A study that fixes `n_estimators` gets that many rounds; otherwise validation picks them."""

    renames: ClassVar[dict[str, str]] = {}
    losses: ClassVar[dict[str, dict[str, Any]]]  # the settings that select each loss

    @property
    def stops_early(self) -> bool:
        return not self.setup.fixed_rounds

    def settings(self) -> dict[str, Any]:
        """The study's parameters under the library's names."""
        params = {
            "n_estimators": self.setup.fixed_rounds or self.setup.most_rounds,
            "learning_rate": LEARNING_RATE,
        } | self.setup.params
        if self.setup.n_classes == 2 and (weights := self.setup.class_weights) is not None:
            params["scale_pos_weight"] = weights[1] / weights[0]
        # The other losses' gradients have no unit: they are signs, or counts over their mean.
        gradient = self.scale if self.setup.loss in ("squared_error", "huber") else 1.0
        # The libraries' gain lacks the paper's half.
        params = in_units(params, gradient, self._hessian_factor(), gain=2)
        params.pop("loss", None)
        if not self.setup.n_classes:
            params |= self.losses[self.setup.loss]
        params["random_state"] = self.setup.seed
        return {self.renames.get(key, key): value for key, value in params.items()}

    def _hessian_factor(self) -> float:
        """How far the library inflates the loss's hessian."""
        return float(np.exp(POISSON_SAFEGUARD)) if self.setup.loss == "poisson" else 1.0

    def row_weights(self, rows: Rows) -> Floats | None:
        """Class weights, where `scale_pos_weight` does not already carry them."""
        return self.setup.weights(rows) if self.setup.n_classes != 2 else None
