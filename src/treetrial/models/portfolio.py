"""The default study's members: other models with settings of their own.

docs/methods.md says how the settings were chosen.
"""

from dataclasses import replace
from typing import Any

from treetrial.models.spec import FORECASTING, MEMBER_CELLS, SERIES, TABLES, ModelSpec

# What an experiment fits when the study gives it no model to try.
USUAL_MODEL = "hist_gbdt"
# Its settings where features are on trial, and it is fitted again and again.
QUICK_SETTINGS = {
    "learning_rate": 0.12,
    "max_leaves": 12,
    "max_bins": 63,
    "min_samples_leaf": 10,
    "reg_lambda": 3,
}


def members(models: dict[str, ModelSpec]) -> list[ModelSpec]:
    def member(name: str, model: str, settings: dict[str, Any], **changes: Any) -> ModelSpec:
        own: dict[str, Any] = {"portfolio_for": TABLES, "most_cells": MEMBER_CELLS} | changes
        return replace(models[model], name=name, variant_of=model, settings=settings, rank=0, **own)

    def forecaster(name: str, model: str, settings: dict[str, Any], **changes: Any) -> ModelSpec:
        own: dict[str, Any] = {"tasks": SERIES, "portfolio_for": SERIES, "most_rounds": 500}
        return member(name, model, settings, **own | changes)

    shallow = {"learning_rate": 0.04, "max_leaves": 4, "max_features": 0.5, "subsample": 0.7}
    deep = {"learning_rate": 0.03, "max_leaves": 24, "max_features": 0.6, "subsample": 0.8}
    hist_shallow = shallow | {"reg_lambda": 5, "min_samples_leaf": 10}
    hist_deep = deep | {"reg_lambda": 2, "min_samples_leaf": 10}
    plain = {"max_depth": 6, "boosting": "plain"}
    encoding = {"one_hot_max_size": 4, "max_combinations": 6}
    ordered_shallow = encoding | {"learning_rate": 0.06, "max_depth": 4, "max_bins": 128}
    sampling = {"max_features": 0.7, "subsample": 0.7}
    ordered_deep = plain | encoding | sampling | {"learning_rate": 0.05, "max_bins": 255}
    # CatBoost crosses many-level categories with each other and with ranges of numbers.
    crossed = {"learning_rate": 0.1, "one_hot_max_size": 32, "max_bins": 129}
    forest = {"n_estimators": 60, "max_features": 0.33, "min_samples_leaf": 2}
    hist_direct = FORECASTING | {"max_leaves": 20, "max_features": 0.3, "min_samples_leaf": 100}
    hist_huber = hist_direct | {"max_leaves": 32, "max_features": 0.5, "loss": "huber"}
    hist_huber |= {"learning_rate": 0.12, "min_samples_leaf": 60}
    hist_tweedie = hist_direct | {"max_leaves": 16, "max_features": 0.5, "loss": "tweedie"}
    ordered_direct = {"learning_rate": 0.08, **plain, "max_features": 0.6, "reg_lambda": 20}
    return [
        member("hist_shallow", "hist_gbdt", hist_shallow),
        member("hist_deep", "hist_gbdt", hist_deep, grows=True, logs=True),
        member("ordered_shallow", "ordered_gbdt", ordered_shallow, most_cells=8_000_000),
        member("ordered_deep", "ordered_gbdt", ordered_deep, logs=True),
        member("catboost_crossed", "catboost", crossed, most_cells=300_000),
        member("forest", "random_forest", forest, most_cells=1_000_000),
        forecaster("hist_direct", "hist_gbdt", hist_direct),
        forecaster("hist_huber", "hist_gbdt", hist_huber, prior=(1, 0)),
        forecaster("hist_tweedie", "hist_gbdt", hist_tweedie, prior=(1, 2)),
        forecaster("ordered_direct", "ordered_gbdt", ordered_direct, portfolio_for=()),
    ]
