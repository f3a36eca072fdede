"""The one boosting loop. The four boosters differ only in how they grow a tree."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.base import Classifier, Dataset, Learner, Regressor, require_counts
from treetrial.learners.common.lightgbm_export import Origin, model_text
from treetrial.learners.common.parameters import one_of
from treetrial.spread import HUBER_DELTA, robust_spread
from treetrial.trees.core.ensemble import Ensemble
from treetrial.trees.core.losses import REGRESSION_LOSSES, Logistic, Loss, Scores, Softmax
from treetrial.trees.core.monotone import make_monotone
from treetrial.trees.core.predictor import predict_leaves
from treetrial.trees.core.sampling import feature_count, sample_indices
from treetrial.trees.core.tree import Tree
from treetrial.trees.runtime.thread_pool import ThreadPool

# Given an output, rows and features: a tree before shrinkage, and the leaf of each of those rows.
type Grow = Callable[[int, Ints | None, Ints | None], tuple[Tree, Ints]]
type EvalMetric = Callable[[Floats, Floats, Floats], float]


class Booster(Learner):
    n_estimators: int = 100
    learning_rate: float = 0.1
    subsample: float = 1.0
    max_features: float | str | None = None
    monotone_constraints: Any = None
    early_stopping_rounds: int | None = None
    validation_fraction: float = 0.1
    n_jobs: int | None = None
    random_state: int | None = None

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        eval_set: Any = None,
        eval_metric: EvalMetric | None = None,
    ) -> Self:
        """`eval_set` is (X, y) or (X, y, weights). Early stopping without one holds rows out.

        `eval_metric(y, predicted, weights)` stands in for the loss on those rows, and lower is better.
        For classes it is given their numbers, and a column of probabilities for each.
        """
        train, valid, random = self._validate_fit(X, y, sample_weight), None, self._random()
        if eval_set is not None:
            valid = self._validation_set(eval_set)
        elif self.early_stopping_rounds:
            train, valid = self._hold_out(train, random)
        train, valid = self._prepare(train, valid, random)
        with self._thread_pool() as pool:
            self._boost(train, valid, eval_metric, random, pool)
        return self

    def _boost(
        self,
        train: Dataset,
        valid: Dataset | None,
        metric: EvalMetric | None,
        random: np.random.Generator,
        pool: ThreadPool,
    ) -> None:
        scale = self._target_scale(train)
        loss = self._loss(train)
        y = train.y if scale == 1 else train.y / scale
        start = loss.init_score(y, train.weights)
        scores = Scores(loss, y, train.weights, start, pool)
        held_out = valid and Scores(loss, valid.y / scale, valid.weights, start)
        grow, columns = self._grower(train.X, scores, random), train.X.shape[1]
        history: dict[str, list[float]] = {"train": [], "valid": []}
        trees, best, per_tree = [], 0, feature_count(self.max_features, columns)
        directions = self._directions()
        scores.update_gradients()
        for done in range(self.n_estimators):
            rows = self._rows(scores, random)
            for output in range(loss.outputs):
                features = sample_indices(random, per_tree, columns)
                tree, leaves = grow(output, rows, features)
                if self.monotone_constraints is not None:
                    make_monotone(tree, directions)
                tree.values[:] *= self.learning_rate
                if rows is not None:
                    leaves = predict_leaves(tree, train.columns)
                scores.add(output, tree.values, leaves)
                if valid and held_out:
                    held_out.add(output, tree.values, predict_leaves(tree, valid.columns))
                trees.append(tree)
            history["train"].append(scores.update_gradients())
            if not history["train"][-1] < 1e250:
                raise ValueError(f"the loss diverged in round {done + 1}: lower learning_rate")
            if valid and held_out and metric:
                predicted = loss.predict(held_out.raw.T + np.log(scale))
                truth = valid.y.astype(int) if predicted.ndim == 2 else valid.y
                history["valid"].append(metric(truth, predicted, valid.weights))
            elif held_out:
                history["valid"].append(held_out.update_gradients())
            if not self.early_stopping_rounds or history["valid"][-1] < history["valid"][best]:
                best = done
            elif done - best >= self.early_stopping_rounds:
                break
        self.history_ = {name: np.array(losses) for name, losses in history.items() if losses}
        self.init_score_, self.n_estimators_, self.loss_ = start + np.log(scale), best + 1, loss
        self.trees_ = Ensemble.of(trees[: self.n_estimators_ * loss.outputs])

    def _grower(self, X: Floats, scores: Scores, random: np.random.Generator) -> Grow:
        raise NotImplementedError

    def _directions(self) -> Ints:
        """1, -1 or 0 for each of the trees' features."""
        given, names = self.monotone_constraints, self.columns_.names
        if given is None:
            return np.zeros(len(names), int)
        if isinstance(given, dict):
            if unknown := given.keys() - set(names):
                raise ValueError(f"monotone_constraints: X has no column {unknown.pop()!r}")
            given = [given.get(name, 0) for name in names]
        if np.shape(given) != (len(names),) or not np.isin(given, [-1, 0, 1]).all():
            raise ValueError("monotone_constraints must hold 1, -1 or 0 for each column")
        directions = np.array(given, int)
        if directions[self.columns_.n_levels > 0].any() or (
            directions.any() and self._n_classes > 2
        ):
            raise ValueError("monotone_constraints apply to numbers, and to at most two classes")
        return directions

    def _loss(self, train: Dataset) -> Loss:
        raise NotImplementedError

    def _target_scale(self, train: Dataset) -> float:
        return 1.0

    def _prepare(
        self, train: Dataset, valid: Dataset | None, random: np.random.Generator
    ) -> tuple[Dataset, Dataset | None]:
        return train, valid

    def _rows(self, scores: Scores, random: np.random.Generator) -> Ints | None:
        return sample_indices(random, round(self.subsample * len(scores.y)), len(scores.y))

    def _validation_set(self, eval_set: Any) -> Dataset:
        given = eval_set[0] if isinstance(eval_set, list) and len(eval_set) == 1 else eval_set
        if not (isinstance(given, tuple) and len(given) in (2, 3)):
            raise ValueError("eval_set must be a tuple: (X, y) or (X, y, sample_weight)")
        X, y, weights = (*given, None)[:3]
        return self._dataset(self._encoded(X), y, weights, training=False)

    def _hold_out(self, data: Dataset, random: np.random.Generator) -> tuple[Dataset, Dataset]:
        """An evenly spaced share of the rows in order of target, which stratifies either task."""
        order = np.lexsort([random.random(len(data.y)), data.y])
        count = min(max(1, round(self.validation_fraction * len(order))), len(order) - 1)
        if not count:
            raise ValueError("early stopping cannot hold rows out of 1 sample")
        held_out = np.zeros(len(order), bool)
        held_out[order[((np.arange(count) + 0.5) * len(order) / count).astype(int)]] = True
        return data.take(~held_out), data.take(held_out)

    def _predict(self, X: Floats) -> Floats:
        return self.loss_.predict(self._sum_of_trees(X, self.init_score_))

    def raw_scores(self, X: Any, rounds: int | None = None) -> Floats:
        """The sum of the initial score and the first `rounds` rounds' trees, before the link function."""
        X = self._matrix(X)
        if rounds is not None and rounds < 0:
            raise ValueError("rounds must not be negative")
        raw = self._sum_of_trees(X, self.init_score_, rounds and rounds * len(self.init_score_))
        return raw[:, 0] if len(self.init_score_) == 1 else raw

    def to_lightgbm(self) -> Any:
        """A `lightgbm.Booster` that predicts the same. Give it categories as pandas categoricals."""
        from lightgbm import Booster

        check_is_fitted(self)
        trees = [self.trees_[at] for at in range(len(self.trees_))]
        text = model_text(trees, self.init_score_, self.loss_, self.columns_, self._origins())
        return Booster(model_str=text)

    def _origins(self) -> list[Origin]:
        return [Origin([at]) for at in range(self.n_features_in_)]

    def _is_valid(self) -> bool:
        outputs = self._n_classes if self._n_classes > 2 else 1
        return (
            self.init_score_.shape == (outputs,)
            and self.loss_.predict(self.init_score_[None]).size == self._n_classes
            and self.trees_.is_valid(self._tree_columns.n_levels, outputs)
        )

    def _label(self, value: Floats) -> str:
        return f"{value[0]:+.6g}"


class BoostedClassifier(Classifier, Booster):
    def _loss(self, train: Dataset) -> Loss:
        if self._n_classes < 2:
            raise ValueError("boosting needs two classes or more, but y has 1 class")
        classes = self._n_classes
        return Logistic() if classes == 2 else Softmax(self._hessian_factor(), classes)

    def _hessian_factor(self) -> float:
        return self._n_classes / (self._n_classes - 1)

    def decision_function(self, X: Any) -> Floats:
        return self.raw_scores(X)


class BoostedRegressor(Regressor, Booster):
    choices: ClassVar = {"loss": one_of(*REGRESSION_LOSSES)}
    loss: str = "squared_error"
    quantile: float = 0.5
    huber_delta: float | None = None
    tweedie_power: float = 1.5

    def _loss(self, train: Dataset) -> Loss:
        settings = {"absolute_error": 0.5, "quantile": self.quantile, "tweedie": self.tweedie_power}
        if self.loss == "huber":
            spread = robust_spread(train.y, train.weights)
            settings["huber"] = self.huber_delta or HUBER_DELTA * spread
        return REGRESSION_LOSSES[self.loss](settings.get(self.loss, 0.0))

    def _target_scale(self, train: Dataset) -> float:
        """Counts are divided by their mean, so that the penalties mean the same at any scale."""
        if self.loss not in ("poisson", "tweedie"):
            return 1.0
        require_counts(train.y, self.loss)
        return float(np.average(train.y, weights=train.weights))
