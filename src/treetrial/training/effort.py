"""How much effort a model gets. It follows from the size of the table, never from the clock."""

from typing import Any

import numpy as np

from treetrial.features.dataset import Dataset
from treetrial.models.base import MOST_ROUNDS, ModelConfig
from treetrial.models.registry import MODELS

FORECASTING = {
    "learning_rate": 0.01,
    "max_features": 0.5,
    "reg_lambda": 20,
    "category_smoothing": 50,
}
# Each member's own settings, on a small table. docs/methods.md says how they were chosen.
MEMBERS: dict[str, dict[str, Any]] = {
    "hist_shallow": {
        "learning_rate": 0.04,
        "max_leaves": 4,
        "max_features": 0.5,
        "subsample": 0.7,
        "reg_lambda": 5,
        "min_samples_leaf": 10,
    },
    "hist_deep": {
        "learning_rate": 0.03,
        "max_leaves": 24,
        "max_features": 0.6,
        "subsample": 0.8,
        "reg_lambda": 2,
        "min_samples_leaf": 10,
    },
    "ordered_shallow": {"learning_rate": 0.06, "max_depth": 4, "max_bins": 128},
    "ordered_deep": {
        "learning_rate": 0.05,
        "max_depth": 6,
        "boosting": "plain",
        "max_features": 0.7,
        "subsample": 0.7,
    },
    # CatBoost crosses many-level categories with each other and with ranges of numbers.
    "catboost_crossed": {"learning_rate": 0.1, "one_hot_max_size": 32, "max_bins": 129},
    "forest": {"n_estimators": 100, "max_features": 0.33, "min_samples_leaf": 2},
    "hist_direct": FORECASTING | {"max_leaves": 24, "min_samples_leaf": 40},
    "hist_tweedie": FORECASTING | {"max_leaves": 48, "min_samples_leaf": 40, "loss": "tweedie"},
    "two_stage": FORECASTING | {"max_leaves": 10, "min_samples_leaf": 40},
    "ordered_direct": {
        "learning_rate": 0.02,
        "max_depth": 6,
        "boosting": "plain",
        "max_features": 0.6,
        "reg_lambda": 20,
    },
}
SMALL_CELLS = 200_000
LARGE_CELLS = 3_000_000
# The slower a model, the smaller the sample that it learns from, in rows times columns.
MOST_CELLS = dict.fromkeys(MEMBERS, 60_000_000) | {
    "forest": 1_000_000,
    "catboost_crossed": 2_000_000,
    "linear": 3_000_000,
    "best_column": 3_000_000,
    "ordered_shallow": 8_000_000,
}
FEWEST_ROUNDS = 300


def outputs_of(n_classes: int) -> int:
    return n_classes if n_classes > 2 else 1


def cells(dataset: Dataset) -> int:
    return dataset.n_labelled * len(dataset.features) * outputs_of(dataset.n_classes)


def fold_count(dataset: Dataset, asked: int | str | None, name: str) -> int | None:
    if asked is None or not MODELS[name].folds:
        return None
    if isinstance(asked, int):
        return asked
    return 3 if "time" in dataset.table or cells(dataset) > LARGE_CELLS else 5


def model_config(
    dataset: Dataset, name: str, params: dict[str, Any], seed: int, threads: int
) -> ModelConfig:
    """On a larger table, a member takes fewer, longer steps."""
    own, size_factor = (
        dict(MEMBERS.get(name, {})),
        max(1.0, float(np.sqrt(cells(dataset) / SMALL_CELLS))),
    )
    if "learning_rate" in own:
        own["learning_rate"] = min(0.25, round(own["learning_rate"] * size_factor, 3))
    if name == "hist_deep":
        own["max_leaves"] = round(own["max_leaves"] * np.clip(size_factor / 3, 1, 4))
    rounds = (
        int(np.clip(MOST_ROUNDS * 2 / size_factor, FEWEST_ROUNDS, MOST_ROUNDS))
        if own
        else MOST_ROUNDS
    )
    return ModelConfig(name, dataset.n_classes, seed, threads, own | params, most_rounds=rounds)
