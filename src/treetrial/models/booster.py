"""What the adapters of boosting libraries share."""

from typing import Any, ClassVar

from treetrial.arrays import Floats
from treetrial.models.library import Library
from treetrial.tables.dataset import Rows

PATIENCE = 50
LEARNING_RATE = 0.05
TWEEDIE_POWER = 1.5


class Booster(Library):
    """A study that fixes `n_estimators` gets that many rounds; otherwise validation picks them."""

    renames: ClassVar[dict[str, str]] = {}
    losses: ClassVar[dict[str, dict[str, Any]]]  # the settings that select each loss

    @property
    def stops_early(self) -> bool:
        return "n_estimators" not in self.setup.params

    def settings(self) -> dict[str, Any]:
        """The study's parameters under the library's names."""
        params = {
            "n_estimators": self.setup.most_rounds,
            "learning_rate": LEARNING_RATE,
        } | self.setup.params
        if self.setup.n_classes == 2 and (weights := self.setup.class_weights) is not None:
            params["scale_pos_weight"] = weights[1] / weights[0]
        if "gamma" in params:
            # The libraries' gain lacks the paper's half.
            params["gamma"] *= 2 * self.scale**2
        if "reg_alpha" in params:
            params["reg_alpha"] *= self.scale
        params.pop("loss", None)
        if not self.setup.n_classes:
            params |= self.losses[self.setup.loss]
        params["random_state"] = self.setup.seed
        return {self.renames.get(key, key): value for key, value in params.items()}

    def row_weights(self, rows: Rows) -> Floats | None:
        """Class weights, where `scale_pos_weight` does not already carry them."""
        return self.setup.weights(rows) if self.setup.n_classes != 2 else None
