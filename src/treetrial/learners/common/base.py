"""What makes a learner a scikit-learn estimator. None of this is about trees."""

from dataclasses import dataclass, fields
from functools import cached_property
from os import PathLike
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state, column_or_1d
from sklearn.utils._param_validation import validate_parameter_constraints
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.columns import Columns, as_table
from treetrial.learners.common.export import Outline, as_rules, binary_outline
from treetrial.learners.common.parameters import CONSTRAINTS
from treetrial.learners.common.plotting import draw
from treetrial.learners.common.saving import save, storable
from treetrial.trees.core.ensemble import Ensemble
from treetrial.trees.core.growth import Limits, limits
from treetrial.trees.runtime.chunking import by_column
from treetrial.trees.runtime.thread_pool import Team, thread_count

LARGEST_TARGET = 1e100
CELLS_FOR_THREADS = 200_000
LIMITS = {"min_samples_leaf": "min_rows", "min_child_weight": "min_weight"} | {
    name: name
    for name in (
        "max_depth",
        "max_leaves",
        "min_level_rows",
        "unguarded_levels",
        "reg_lambda",
        "reg_alpha",
    )
}


@dataclass(frozen=True)
class Sample:
    X: Floats  # categories as codes, and NaN where missing
    y: Floats  # quantities, or class numbers
    weights: Floats  # all positive

    @cached_property
    def columns(self) -> Floats:
        return by_column(self.X)

    def take(self, rows: Any) -> "Sample":
        return Sample(self.X[rows], self.y[rows], self.weights[rows])


@dataclass_transform(kw_only_default=True, eq_default=False)
class Learner(BaseEstimator):
    """A subclass declares its parameters as annotated attributes, and implements `_fit`."""

    choices: ClassVar[dict[str, list[Any]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(cls, kw_only=True, eq=False, repr=False)
        if cls.__module__.startswith("treetrial."):
            storable(cls)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self._fit(self._begin(X, y, sample_weight))
        return self

    def _fit(self, sample: Sample) -> None:
        raise NotImplementedError

    def _begin(self, X: Any, y: Any, sample_weight: Any) -> Sample:
        params = {field.name: getattr(self, field.name) for field in fields(self)}
        validate_parameter_constraints(CONSTRAINTS | self.choices, params, type(self).__name__)
        # If this fit fails, no trees of an earlier one may be left to meet the new columns.
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        table = as_table(X)
        validate_data(self, table, y, skip_check_array=True)
        self.columns_ = Columns.of(table)
        return self._sample(self.columns_.matrix(table), y, sample_weight, training=True)

    def _sample(self, X: Floats, y: Any, sample_weight: Any, training: bool) -> Sample:
        target = self._target(column_or_1d(y, warn=True), training)
        if len(target) != len(X):
            raise ValueError(
                f"X and y have inconsistent numbers of samples: {len(X)} and {len(target)}"
            )
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        if weights.max() > LARGEST_TARGET or 0 < weights.max() < 1 / LARGEST_TARGET:
            raise ValueError("the largest sample_weight must be between 1e-100 and 1e100")
        sample = Sample(X, *(np.require(each, float, ["C", "W"]) for each in (target, weights)))
        return sample if weights.all() else sample.take(weights > 0)

    def _target(self, y: Any, training: bool) -> Floats:
        raise NotImplementedError

    def _encoded(self, X: Any) -> Floats:
        table = as_table(X)
        # scikit-learn's checks take longer than predicting a row, so they run only if they may fail.
        if isinstance(table, np.ndarray):
            named = hasattr(self, "feature_names_in_")
            fits = not named and table.shape[1] == self.n_features_in_
        else:
            fits = (
                hasattr(self, "feature_names_in_") and table.columns.tolist() == self.columns_.names
            )
        if not fits:
            validate_data(self, table, reset=False, skip_check_array=True)
        # An ensemble looks for infinity as it predicts.
        return self.columns_.matrix(
            table, check=not isinstance(getattr(self, "trees_", None), Ensemble)
        )

    def _matrix(self, X: Any) -> Floats:
        """New rows, as the trees see them."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._encoded(X)

    @property
    def _tree_columns(self) -> Columns:
        return self.columns_

    def _to_columns(self) -> Floats:
        """How much of each of the trees' features belongs to each column of X."""
        return np.eye(self.n_features_in_)

    def as_trees_see(self, X: Any) -> tuple[Floats, Ints, Floats]:
        """For tools that walk `trees_`: the rows, each feature's number of levels, and its columns."""
        return self._matrix(X), self._tree_columns.n_levels, self._to_columns()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trees_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _random(self) -> np.random.Generator:
        state = getattr(self, "random_state", None)
        seed = (
            state
            if isinstance(state, int | np.integer)
            else check_random_state(state).randint(2**31)
        )
        return np.random.default_rng(seed)

    def _limits(self, rows: int, **others: Any) -> Limits:
        """The limits on a tree, from those of their parameters that this learner has."""
        own = {limit: getattr(self, name) for name, limit in LIMITS.items() if hasattr(self, name)}
        return limits(rows, **own, **others)

    def _team(self, wanted: bool = True) -> Team:
        return Team(thread_count(getattr(self, "n_jobs", 1)) if wanted else 1)

    @property
    def _width(self) -> int:
        """How many numbers are predicted for a row."""
        return len(getattr(self, "classes_", [0]))

    def _sum_of_trees(self, X: Floats, start: Floats, trees: int | None = None) -> Floats:
        sums = np.empty((len(X), len(start)))
        sums[:] = start
        with self._team(len(X) * len(self.trees_) > CELLS_FOR_THREADS) as team:
            self.trees_.add_to(sums, X, team, trees)
        return sums

    def _predict(self, X: Floats) -> Floats:
        """By default, the mean of the trees."""
        return self._sum_of_trees(X, np.zeros(self._width)) / len(self.trees_)

    def _is_sound(self) -> bool:
        return self.trees_.is_sound(self._tree_columns.n_levels, self._width)

    def _gains(self) -> Floats:
        return self.trees_.gains(self.n_features_in_)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the gain of all the splits."""
        check_is_fitted(self)
        gains = self._gains()
        return gains / (gains.sum() or 1)

    def _label(self, value: Floats) -> str:
        if len(value) == 1:
            return f"{value[0]:.6g}"
        return f"{self.classes_[value.argmax()]} ({value.max() / value.sum():.0%})"

    def _outline(self, tree: int) -> Outline:
        return binary_outline(self.trees_[tree], self._tree_columns, self._label)

    def _checked_outline(self, tree: int) -> Outline:
        check_is_fitted(self)
        if not -len(self.trees_) <= tree < len(self.trees_):
            raise ValueError(f"there is no tree {tree}: the model has {len(self.trees_)}")
        return self._outline(tree)

    def rules(self, tree: int = 0, max_depth: int | None = None) -> str:
        """One tree, as an if-then rule for each leaf."""
        return as_rules(self._checked_outline(tree), max_depth)

    def plot(self, tree: int = 0, max_depth: int | None = 4, ax: Any = None) -> Any:
        """Draw one tree, and return the Matplotlib axes."""
        return draw(self._checked_outline(tree), max_depth, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `treetrial.learners.load` reads."""
        check_is_fitted(self)
        save(self, path)


class Classifier(ClassifierMixin, Learner):
    def _target(self, y: Any, training: bool) -> Floats:
        check_array(y, dtype=None, ensure_2d=False, input_name="y")
        if training:
            try:
                classes = np.sort(pd.unique(y))
            except TypeError:
                raise ValueError(
                    "Unknown label type: y mixes kinds of label, or has gaps"
                ) from None
            check_classification_targets(np.repeat(classes, 2))
            self.classes_ = classes
        numbers = pd.Index(self.classes_).get_indexer(y)
        if (numbers < 0).any():
            raise ValueError(f"the class {y[numbers.argmin()]!r} was not in the training rows")
        return numbers

    def predict_proba(self, X: Any) -> Floats:
        return self._predict(self._matrix(X))

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class Regressor(RegressorMixin, Learner):
    def _target(self, y: Any, training: bool) -> Floats:
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        if np.abs(y).max() > LARGEST_TARGET:
            raise ValueError("y must be at most 1e100 in size")
        return y

    def predict(self, X: Any) -> Floats:
        return self._predict(self._matrix(X)).ravel()


def require_counts(y: Floats, loss: str) -> None:
    if y.min() < 0 or not y.any():
        raise ValueError(f"{loss!r} needs y to be non-negative, and not all zero")
