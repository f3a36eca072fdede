"""The one boosting loop. The four boosters differ only in how they grow a tree."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.base import Classifier, Learner, Regressor, Sample, require_counts
from treetrial.learners.common.parameters import one_of
from treetrial.spread import HUBER_DELTA, robust_spread
from treetrial.trees.core.ensemble import Ensemble
from treetrial.trees.core.losses import REGRESSION_LOSSES, Logistic, Loss, Scores, Softmax
from treetrial.trees.core.predictor import leaves_of
from treetrial.trees.core.sampling import feature_count, subset
from treetrial.trees.core.tree import Tree
from treetrial.trees.runtime.thread_pool import Team

# (output, rows, features) -> a tree whose leaves hold unshrunk steps, and each sampled row's leaf.
type Grow = Callable[[int, Ints | None, Ints | None], tuple[Tree, Ints]]


class Booster(Learner):
    n_estimators: int = 100
    learning_rate: float = 0.1
    subsample: float = 1.0
    max_features: float | str | None = None
    early_stopping_rounds: int | None = None
    validation_fraction: float = 0.1
    n_jobs: int | None = None
    random_state: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, eval_set: Any = None) -> Self:
        """`eval_set` is (X, y) or (X, y, weights). Early stopping without one holds rows out."""
        train, valid, random = self._begin(X, y, sample_weight), None, self._random()
        if eval_set is not None:
            valid = self._evaluation_sample(eval_set)
        elif self.early_stopping_rounds:
            train, valid = self._hold_out(train, random)
        train, valid = self._prepare(train, valid, random)
        with self._team() as team:
            self._boost(train, valid, random, team)
        return self

    def _boost(
        self, train: Sample, valid: Sample | None, random: np.random.Generator, team: Team
    ) -> None:
        unit = self._unit(train)
        loss = self._loss(train)
        y = train.y if unit == 1 else train.y / unit
        start = loss.start(y, train.weights)
        scores = Scores(loss, y, train.weights, start, team)
        held = valid and Scores(loss, valid.y / unit, valid.weights, start)
        grow, columns = self._grower(train.X, scores, random, team), train.X.shape[1]
        history: dict[str, list[float]] = {"train": [], "valid": []}
        trees, best = [], 0
        scores.differentiate()
        for done in range(self.n_estimators):
            rows = self._rows(scores, random)
            for output in range(loss.outputs):
                features = subset(random, feature_count(self.max_features, columns), columns)
                tree, leaves = grow(output, rows, features)
                tree.values[:] *= self.learning_rate
                if rows is not None:
                    leaves = leaves_of(tree, train.columns)
                scores.add(output, tree.values, leaves)
                if valid and held:
                    held.add(output, tree.values, leaves_of(tree, valid.columns))
                trees.append(tree)
            history["train"].append(scores.differentiate())
            if not history["train"][-1] < 1e250:
                raise ValueError(f"the loss diverged in round {done + 1}: lower learning_rate")
            if held:
                history["valid"].append(held.differentiate())
            if not self.early_stopping_rounds or history["valid"][-1] < history["valid"][best]:
                best = done
            elif done - best >= self.early_stopping_rounds:
                break
        self.history_ = {name: np.array(losses) for name, losses in history.items() if losses}
        self.start_, self.n_estimators_, self.loss_ = start + np.log(unit), best + 1, loss
        self.trees_ = Ensemble.of(trees[: self.n_estimators_ * loss.outputs])

    def _grower(self, X: Floats, scores: Scores, random: np.random.Generator, team: Team) -> Grow:
        raise NotImplementedError

    def _loss(self, train: Sample) -> Loss:
        raise NotImplementedError

    def _unit(self, train: Sample) -> float:
        return 1.0

    def _prepare(
        self, train: Sample, valid: Sample | None, random: np.random.Generator
    ) -> tuple[Sample, Sample | None]:
        return train, valid

    def _rows(self, scores: Scores, random: np.random.Generator) -> Ints | None:
        return subset(random, round(self.subsample * len(scores.y)), len(scores.y))

    def _evaluation_sample(self, eval_set: Any) -> Sample:
        given = eval_set[0] if isinstance(eval_set, list) and len(eval_set) == 1 else eval_set
        if not (isinstance(given, tuple) and len(given) in (2, 3)):
            raise ValueError("eval_set must be a tuple: (X, y) or (X, y, sample_weight)")
        X, y, weights = (*given, None)[:3]
        return self._sample(self._encoded(X), y, weights, training=False)

    def _hold_out(self, sample: Sample, random: np.random.Generator) -> tuple[Sample, Sample]:
        """An evenly spaced share of the rows in order of target, which stratifies either task."""
        order = np.lexsort([random.random(len(sample.y)), sample.y])
        count = min(max(1, round(self.validation_fraction * len(order))), len(order) - 1)
        if not count:
            raise ValueError("early stopping cannot hold rows out of 1 sample")
        held = np.zeros(len(order), bool)
        held[order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]] = True
        return sample.take(~held), sample.take(held)

    def _predict(self, X: Floats) -> Floats:
        return self.loss_.predict(self._sum_of_trees(X, self.start_))

    def raw_scores(self, X: Any, rounds: int | None = None) -> Floats:
        """The sum of the start and the first `rounds` rounds' trees, before the link function."""
        X = self._matrix(X)
        if rounds is not None and rounds < 0:
            raise ValueError("rounds must not be negative")
        raw = self._sum_of_trees(X, self.start_, rounds and rounds * len(self.start_))
        return raw[:, 0] if len(self.start_) == 1 else raw

    def _is_sound(self) -> bool:
        outputs = self._width if self._width > 2 else 1
        return (
            self.start_.shape == (outputs,)
            and self.loss_.predict(self.start_[None]).size == self._width
            and self.trees_.is_sound(self._tree_columns.n_levels, outputs)
        )

    def _label(self, value: Floats) -> str:
        return f"{value[0]:+.6g}"


def newton_leaves(tree: Tree, leaves: Ints, scores: Scores, output: int, rows: Ints | None) -> None:
    """Finish leaves that hold Newton steps. A loss with no real hessian needs a line search."""
    if scores.loss.searches:
        tree.values[:] = scores.leaf_values(output, leaves, len(tree.nodes), rows)
    else:
        tree.values[:] = scores.loss.step(tree.values)


class BoostedClassifier(Classifier, Booster):
    def _loss(self, train: Sample) -> Loss:
        if self._width < 2:
            raise ValueError("boosting needs two classes or more, but y has 1 class")
        return Logistic() if self._width == 2 else Softmax(self._curvature(), self._width)

    def _curvature(self) -> float:
        return self._width / (self._width - 1)

    def decision_function(self, X: Any) -> Floats:
        return self.raw_scores(X)


class BoostedRegressor(Regressor, Booster):
    choices: ClassVar = {"loss": one_of(*REGRESSION_LOSSES)}
    loss: str = "squared_error"
    quantile: float = 0.5
    huber_delta: float | None = None
    tweedie_power: float = 1.5

    def _loss(self, train: Sample) -> Loss:
        settings = {"absolute_error": 0.5, "quantile": self.quantile, "tweedie": self.tweedie_power}
        if self.loss == "huber":
            spread = robust_spread(train.y, train.weights)
            settings["huber"] = self.huber_delta or HUBER_DELTA * spread
        return REGRESSION_LOSSES[self.loss](settings.get(self.loss, 0.0))

    def _unit(self, train: Sample) -> float:
        """Counts are divided by their mean, so that the penalties mean the same at any scale."""
        if self.loss not in ("poisson", "tweedie"):
            return 1.0
        require_counts(train.y, self.loss)
        return float(np.average(train.y, weights=train.weights))
