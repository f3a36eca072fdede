"""A study states penalties in HistGBDT's terms. Other models count in units of their own."""

from typing import Any


def in_units(
    params: dict[str, Any], gradient: float = 1.0, hessian: float = 1.0, gain: float = 1.0
) -> dict[str, Any]:
    """For a model that multiplies each gradient, each hessian and the gain's formula by these."""
    factors = {
        "gamma": gain * gradient**2 / hessian,
        "reg_alpha": gradient,
        "reg_lambda": hessian,
        "min_child_weight": hessian,
    }
    return params | {key: params[key] * factors[key] for key in factors if key in params}


def xgboost_softmax_factor(n_classes: int) -> float:
    """XGBoost and NewtonGBDT multiply p (1 - p) by 2, where the others take K / (K - 1)."""
    return 2 * (n_classes - 1) / n_classes if n_classes > 2 else 1.0
