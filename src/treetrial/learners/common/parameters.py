"""What each parameter may be. A name means the same in every learner."""

from numbers import Integral, Real
from typing import Any

from sklearn.utils._param_validation import Interval, StrOptions


def _count(least: int, most: int | None = None) -> Any:
    return Interval(Integral, least, most, closed="left" if most is None else "both")


_AMOUNT = Interval(Real, 0, 1e100, closed="both")
_SHARE = Interval(Real, 0, 1, closed="right")
_PROPER_SHARE = Interval(Real, 0, 1, closed="neither")

CONSTRAINTS: dict[str, list[Any]] = {
    "boosting": [StrOptions({"ordered", "plain"})],
    "bundle": ["boolean"],
    "category_smoothing": [_AMOUNT],
    "ccp_alpha": [_AMOUNT],
    "class_weight": [dict, StrOptions({"balanced"}), None],
    "confidence": [Interval(Real, 0, 0.5, closed="right")],
    "early_stopping_rounds": [_count(1), None],
    "gamma": [_AMOUNT],
    "goss": ["boolean"],
    "growth": [StrOptions({"leaf", "level"})],
    "huber_delta": [Interval(Real, 0, None, closed="neither"), None],
    "learning_rate": [Interval(Real, 0, 10, closed="right")],
    "max_bins": [_count(2, 255)],
    "max_combinations": [_count(0)],
    "max_conflict_rate": [Interval(Real, 0, 1, closed="left")],
    "max_depth": [_count(1), None],
    "max_features": [_count(1), _SHARE, StrOptions({"sqrt", "log2"}), None],
    "max_leaves": [_count(2), None],
    "min_child_weight": [_AMOUNT],
    "min_gain": [_AMOUNT],
    "min_group_rows": [_count(1)],
    "min_level_rows": [_count(1)],
    "min_samples_leaf": [_count(1)],
    "min_weight_fraction_leaf": [Interval(Real, 0, 0.5, closed="both")],
    "monotone_constraints": [dict, "array-like", None],
    "n_estimators": [_count(1)],
    "n_jobs": [_count(1, 1024), _count(-1024, -1), None],
    "one_hot_max_size": [_count(0, 255)],
    "oob_score": ["boolean"],
    "other_rate": [_PROPER_SHARE],
    "prior_strength": [Interval(Real, 0, None, closed="neither")],
    "prune": ["boolean"],
    "quantile": [_PROPER_SHARE],
    "random_state": ["random_state"],
    "random_strength": [_AMOUNT],
    "reg_alpha": [_AMOUNT],
    "reg_lambda": [_AMOUNT],
    "search": [StrOptions({"exact", "quantile"})],
    "subsample": [_SHARE],
    "top_rate": [_PROPER_SHARE],
    "tweedie_power": [Interval(Real, 1, 2, closed="neither")],
    "unguarded_levels": [_count(0)],
    "validation_fraction": [_PROPER_SHARE],
}


def one_of(*options: str) -> list[Any]:
    return [StrOptions(set(options))]
