"""Models that are made of other models."""

from pathlib import Path
from typing import ClassVar

import numpy as np
from scipy.special import softmax

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import Model, ModelConfig, load_model
from treetrial.models.losses import SMALLEST_PROBABILITY, main_loss, row_losses
from treetrial.models.spec import SERIES, TABLES, ModelSpec
from treetrial.spread import robust_spread

BLEND_STEPS = 40
STACK_PENALTY = 2.0  # in rows' worth of loss
FEW_ROWS = 1000  # Below so many, the penalty grows.
CORNER = 0.02  # Absolute error is rounded off within this share of the target's spread.

SPECS = [
    ModelSpec("average", "Average", "ensemble"),
    # Free weights suit a table, but a backtest has too few independent errors for them.
    ModelSpec("blend", "Blend", "ensemble", favoured_for=SERIES, for_panels="forecast_blend"),
    ModelSpec("stack", "Stack", "ensemble", favoured_for=TABLES, for_panels="forecast_stack"),
    ModelSpec("committee", "FoldAverage", "part"),  # as saved models name it
]


class FoldAverage(Model):
    """The mean of one model's fits on several folds, or with several seeds."""

    saved = ("size",)

    @classmethod
    def of(cls, models: list[Model]) -> Model:
        average = cls(ModelConfig("committee", models[0].config.n_classes, seed=0))
        average.parts, average.size = models, len(models)
        average.chosen, average.curve = dict(models[0].chosen), models[0].curve
        if "rounds" in average.chosen:
            average.chosen["rounds"] = round(np.mean([each.chosen["rounds"] for each in models]))
        if "smearing" in average.chosen:
            average.chosen["smearing"] = float(
                np.mean([each.chosen["smearing"] for each in models])
            )
        return average

    parts: list[Model]
    size: int

    def predict(self, rows: Inputs) -> Floats:
        return np.mean([part.predict(rows) for part in self.parts], axis=0)

    def explainer_model(self) -> Model:
        return self.parts[0]

    def _write(self, folder: Path) -> None:
        for at, part in enumerate(self.parts):
            part.save(folder / str(at))

    def _read(self, folder: Path) -> None:
        self.parts = [load_model(folder / str(at), self.config.threads) for at in range(self.size)]


class Average(Model):
    """The plain mean of other models. It learns from their predictions, not from rows.

    Its members are saved beside it, under their own names.
    """

    saved: ClassVar[tuple[str, ...]] = ("weights",)

    def learn(
        self, predictions: dict[str, Floats], target: Floats, weights: Floats | None = None
    ) -> None:
        self.weights = dict.fromkeys(predictions, 1 / len(predictions))

    def combine(self, predictions: dict[str, Floats]) -> Floats:
        return np.sum([weight * predictions[name] for name, weight in self.weights.items()], axis=0)

    def learn_from(self, predictions: dict[str, Floats], rows: Rows) -> None:
        self.learn(predictions, rows.target, rows.weights)

    def combine_for(self, predictions: dict[str, Floats], rows: Inputs) -> Floats:
        return rows.floored(self.combine(predictions))

    def predict(self, rows: Inputs) -> Floats:
        predictions = {name: each.predict(rows) for name, each in self.members.items()}
        return self.combine_for(predictions, rows)

    def explainer_model(self) -> Model:
        by_weight = sorted(self.members, key=lambda name: -self.weights[name])
        explainers = [self.members[name].explainer_model() for name in by_weight]
        return next((each for each in explainers if each.explains), explainers[0])

    def _read(self, folder: Path) -> None:
        threads = self.config.threads
        self.members: dict[str, Model] = {
            name: load_model(folder.parent / name, threads) for name in self.weights
        }


class Blend(Average):
    """Non-negative weights, by adding whichever model helps most, again and again (Caruana 2004)."""

    def learn(
        self, predictions: dict[str, Floats], target: Floats, weights: Floats | None = None
    ) -> None:
        picks, total = [], np.zeros_like(next(iter(predictions.values())))
        score = self.config.score or main_loss
        for count in range(1, BLEND_STEPS + 1):
            losses = {
                name: score(target, (total + each) / count, weights)
                for name, each in predictions.items()
            }
            picks.append(min(losses, key=losses.__getitem__))
            total = total + predictions[picks[-1]]
        picked = [name for name in predictions if name in picks]
        self.weights = {name: picks.count(name) / len(picks) for name in picked}


class Stack(Average):
    """A linear model of the members' predictions, or of their log-probabilities.

    Its weights may be negative and need not add up to 1. A penalty pulls them towards the average.
    Under monotone constraints none is negative, since that would turn a member upside down.
    """

    saved = ("weights", "intercepts")

    def learn(
        self, predictions: dict[str, Floats], target: Floats, weights: Floats | None = None
    ) -> None:
        from scipy.optimize import minimize

        inputs, count = self._inputs(list(predictions.values())), len(predictions)
        classify = inputs.ndim == 3
        share = np.ones(len(target)) if weights is None else weights / weights.mean()
        spread = robust_spread if self.config.wants_median else np.std
        centre, unit = (0.0, 1.0) if classify else (target.mean(), spread(target) or 1.0)
        inputs = (inputs - centre) / unit
        truth = np.eye(inputs.shape[2])[target] if classify else (target - centre) / unit
        even = np.append(np.full(count, 1 / count), np.zeros(truth[0].size))
        strength = STACK_PENALTY * max(1, FEW_ROWS / len(target))

        def loss_and_slope(guess: Floats) -> tuple[float, Floats]:
            predicted = self._link(np.einsum("m,m...->...", guess[:count], inputs) + guess[count:])
            error, pull = predicted - truth, strength * (guess - even)
            losses = row_losses(target, predicted) if classify else np.square(error) / 2
            if self.config.wants_median:
                losses = np.hypot(error, CORNER)
                error = error / losses
            loss, error = (losses * share).sum(), (error.T * share).T
            slope = np.append((inputs * error).reshape(count, -1).sum(axis=1), error.sum(axis=0))
            penalty = (pull * (guess - even)).sum() / 2
            return (loss + penalty) / len(target), (slope + pull) / len(target)

        bounds = [
            (0 if self.config.monotone and at < count else None, None) for at in range(len(even))
        ]
        best = minimize(
            loss_and_slope, even, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-12
        ).x
        self.weights = dict(zip(predictions, best[:count].tolist(), strict=True))
        self.intercepts = (best[count:] * unit + centre * (1 - best[:count].sum())).tolist()

    def combine(self, predictions: dict[str, Floats]) -> Floats:
        stacked = self._inputs([predictions[name] for name in self.weights])
        inputs = dict(zip(self.weights, stacked, strict=True))
        return self._link(super().combine(inputs) + self.intercepts)

    @staticmethod
    def _inputs(predictions: list[Floats]) -> Floats:
        stacked, floor = np.array(predictions), SMALLEST_PROBABILITY**0.3
        return np.log(np.maximum(stacked, floor)) if stacked.ndim == 3 else stacked

    @staticmethod
    def _link(scores: Floats) -> Floats:
        return softmax(scores, axis=1) if scores.ndim == 2 else scores
