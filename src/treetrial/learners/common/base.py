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
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from treetrial.arrays import Floats, Ints
from treetrial.learners.common.columns import Columns, as_table
from treetrial.learners.common.export import TextNode, binary_text_tree, export_rules
from treetrial.learners.common.parameters import CONSTRAINTS
from treetrial.learners.common.plotting import plot_tree
from treetrial.learners.common.saving import save, storable
from treetrial.trees.core.ensemble import Ensemble
from treetrial.trees.core.growth import Limits, limits
from treetrial.trees.runtime.chunking import column_major
from treetrial.trees.runtime.thread_pool import ThreadPool, thread_count

MAX_TARGET = 1e100
CELLS_FOR_THREADS = 200_000
# The parameters that go by another name in `Limits`.
LIMIT_NAMES = {"min_rows": "min_samples_leaf", "min_weight": "min_child_weight"}


@dataclass(frozen=True)
class Dataset:
    X: Floats  # categories as codes, and NaN where missing
    y: Floats  # quantities, or class numbers
    weights: Floats  # all positive

    @cached_property
    def columns(self) -> Floats:
        return column_major(self.X)

    def take(self, rows: Any) -> Dataset:
        return Dataset(self.X[rows], self.y[rows], self.weights[rows])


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
        self._fit(self._validate_fit(X, y, sample_weight))
        return self

    def _fit(self, data: Dataset) -> None:
        raise NotImplementedError

    def _validate_fit(self, X: Any, y: Any, sample_weight: Any) -> Dataset:
        params = {field.name: getattr(self, field.name) for field in fields(self)}
        validate_parameter_constraints(CONSTRAINTS | self.choices, params, type(self).__name__)
        # If this fit fails, the trees of an earlier fit must not be used with the new columns.
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        table = as_table(X)
        validate_data(self, table, y, skip_check_array=True)
        self.columns_ = Columns.of(table)
        return self._dataset(self.columns_.matrix(table), y, sample_weight, training=True)

    def _dataset(self, X: Floats, y: Any, sample_weight: Any, training: bool) -> Dataset:
        target = self._target(column_or_1d(y, warn=True), training)
        if len(target) != len(X):
            sizes = f"{len(X)} and {len(target)}"
            raise ValueError(f"X and y have inconsistent numbers of samples: {sizes}")
        weights = _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=True)
        if weights.max() > MAX_TARGET or 0 < weights.max() < 1 / MAX_TARGET:
            raise ValueError("the largest sample_weight must be between 1e-100 and 1e100")
        weights = self._weighted(target, weights, training)
        data = Dataset(X, *(np.require(each, float, ["C", "W"]) for each in (target, weights)))
        return data if weights.all() else data.take(weights > 0)

    def _target(self, y: Any, training: bool) -> Floats:
        raise NotImplementedError

    def _weighted(self, target: Floats, weights: Floats, training: bool) -> Floats:
        return weights

    def _encoded(self, X: Any) -> Floats:
        table = as_table(X)
        # scikit-learn's checks take longer than predicting a row, so they run only if they may fail.
        named = hasattr(self, "feature_names_in_")
        if isinstance(table, np.ndarray):
            fits = not named and table.shape[1] == self.n_features_in_
        else:
            fits = named and table.columns.tolist() == self.columns_.names
        if not fits:
            validate_data(self, table, reset=False, skip_check_array=True)
        # An ensemble looks for infinity as it predicts.
        is_ensemble = isinstance(getattr(self, "trees_", None), Ensemble)
        return self.columns_.matrix(table, check=not is_ensemble)

    def _matrix(self, X: Any) -> Floats:
        """New rows, as the trees see them."""
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._encoded(X)

    @property
    def _tree_columns(self) -> Columns:
        return self.columns_

    def _column_shares(self) -> Floats:
        """How much of each of the trees' features belongs to each column of X."""
        return np.eye(self.n_features_in_)

    def tree_inputs(self, X: Any) -> tuple[Floats, Ints, Floats]:
        """For tools that read `trees_`: the rows, each feature's number of levels, and its columns."""
        return self._matrix(X), self._tree_columns.n_levels, self._column_shares()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "trees_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _random(self) -> np.random.Generator:
        state = getattr(self, "random_state", None)
        is_seed = isinstance(state, int | np.integer)
        return np.random.default_rng(state if is_seed else check_random_state(state).randint(2**31))

    def _limits(self, rows: int, **others: Any) -> Limits:
        """The limits on a tree, from those of their parameters that this learner has."""
        names = {limit: LIMIT_NAMES.get(limit, limit) for limit in Limits._fields}
        own = {limit: getattr(self, name) for limit, name in names.items() if hasattr(self, name)}
        return limits(rows, **own | others)

    def _thread_pool(self, wanted: bool = True) -> ThreadPool:
        return ThreadPool(thread_count(getattr(self, "n_jobs", 1)) if wanted else 1)

    @property
    def _n_classes(self) -> int:
        """1 for a regressor, as in scikit-learn's trees."""
        return len(getattr(self, "classes_", [0]))

    def _sum_of_trees(self, X: Floats, start: Floats, trees: int | None = None) -> Floats:
        sums = np.empty((len(X), len(start)))
        sums[:] = start
        with self._thread_pool(len(X) * len(self.trees_) > CELLS_FOR_THREADS) as pool:
            self.trees_.add_to(sums, X, pool, trees)
        return sums

    def _predict(self, X: Floats) -> Floats:
        """By default, the mean of the trees."""
        return self._sum_of_trees(X, np.zeros(self._n_classes)) / len(self.trees_)

    def _is_valid(self) -> bool:
        return self.trees_.is_valid(self._tree_columns.n_levels, self._n_classes)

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

    def _text_tree(self, tree: int) -> TextNode:
        return binary_text_tree(self.trees_[tree], self._tree_columns, self._label)

    def _checked_text_tree(self, tree: int) -> TextNode:
        check_is_fitted(self)
        if not -len(self.trees_) <= tree < len(self.trees_):
            raise ValueError(f"there is no tree {tree}: the model has {len(self.trees_)}")
        return self._text_tree(tree)

    def rules(self, tree: int = 0, max_depth: int | None = None) -> str:
        """One tree, as an if-then rule for each leaf."""
        return export_rules(self._checked_text_tree(tree), max_depth)

    def plot(self, tree: int = 0, max_depth: int | None = 4, ax: Any = None) -> Any:
        """Draw one tree, and return the Matplotlib axes."""
        return plot_tree(self._checked_text_tree(tree), max_depth, ax)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a file that `treetrial.learners.load` reads."""
        check_is_fitted(self)
        save(self, path)


class Classifier(ClassifierMixin, Learner):
    class_weight: dict[Any, float] | str | None = None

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

    def _weighted(self, target: Floats, weights: Floats, training: bool) -> Floats:
        """The rows that early stopping watches get the training rows' class weights."""
        if self.class_weight is None:
            return weights
        if training:
            given = {"classes": self.classes_, "y": self.classes_[target], "sample_weight": weights}
            with np.errstate(divide="ignore"):
                found = compute_class_weight(self.class_weight, **given)
            # A class may have no weight to balance.
            self.class_weight_ = (
                np.nan_to_num(found, posinf=0) if self.class_weight == "balanced" else found
            )
            total = (weights * self.class_weight_[target]).sum()
            if not (self.class_weight_.min() >= 0 and 0 < total < np.inf):
                raise ValueError(
                    "class_weight must be finite, not negative, and not zero for every row"
                )
        return weights * self.class_weight_[target]

    def predict_proba(self, X: Any) -> Floats:
        return self._predict(self._matrix(X))

    def predict(self, X: Any) -> Any:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]


class Regressor(RegressorMixin, Learner):
    def _target(self, y: Any, training: bool) -> Floats:
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y")
        if np.abs(y).max() > MAX_TARGET:
            raise ValueError("y must be at most 1e100 in size")
        return y

    def predict(self, X: Any) -> Floats:
        return self._predict(self._matrix(X)).ravel()


def require_counts(y: Floats, loss: str) -> None:
    if y.min() < 0 or not y.any():
        raise ValueError(f"{loss!r} needs y to be non-negative, and not all zero")
