"""A stack of forecasts, in each row's own units, so that one intercept suits series of every size."""

import numpy as np

from treetrial.arrays import Floats, filled, ratio
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.ensembles import Stack
from treetrial.models.forecast.scaled_target import MOST_ERRORS
from treetrial.models.spec import ModelSpec

SPECS = [ModelSpec("forecast_stack", "ForecastStack", "part")]


class ForecastStack(Stack):
    """A row that has no units gets the members' mean."""

    def learn_from(self, predictions: dict[str, Floats], rows: Rows) -> None:
        usable = (rows.panel.scale > 0).to_numpy()
        self.weights, self.intercepts = dict.fromkeys(predictions, 1 / len(predictions)), [0.0]
        if usable.any():
            errors = MOST_ERRORS if self.config.scaled_errors else np.inf
            target = _relative(rows.target, rows).clip(-errors, errors)[usable]
            own = {name: _relative(each, rows)[usable] for name, each in predictions.items()}
            self.learn(own, target, None if rows.weights is None else rows.weights[usable])

    def combine_for(self, predictions: dict[str, Floats], rows: Inputs) -> Floats:
        own = {name: _relative(predictions[name], rows) for name in self.weights}
        combined = self.combine(own) * rows.panel.scale.to_numpy() + rows.panel.shift.to_numpy()
        return rows.floored(filled(combined, np.mean([predictions[name] for name in own], axis=0)))


def _relative(values: Floats, rows: Inputs) -> Floats:
    return ratio(values - rows.panel.shift.to_numpy(), rows.panel.scale.to_numpy())
