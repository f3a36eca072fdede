"""How much effort a model gets. It follows from the size of the table, never from the clock."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treetrial.arrays import Floats
from treetrial.errors import InputError
from treetrial.evaluation.metrics.base import Metric
from treetrial.evaluation.metrics.registry import main_metric
from treetrial.features.dataset import Dataset
from treetrial.models.base import MOST_ROUNDS, ModelConfig
from treetrial.models.losses import main_loss
from treetrial.models.registry import MODELS
from treetrial.models.spec import ModelSpec
from treetrial.spread import is_skewed

SMALL_CELLS = 200_000
LARGE_CELLS = 3_000_000
FEWEST_ROUNDS, MOST_TREES, FEWEST_BINS = 300, 3500, 32
MANY_CLASSES, SHORTEST_PATH = 10, 20
LEAF = "min_samples_leaf"
WIDE, FEWEST_COLUMNS = 100, 0.15
OUTWEIGHS = 1e6  # XGBoost keeps only six decimals of a score, so the loss cannot be made small.


def outputs_of(n_classes: int) -> int:
    return n_classes if n_classes > 2 else 1


def cells(dataset: Dataset) -> int:
    return dataset.n_labelled * len(dataset.features) * outputs_of(dataset.n_classes)


def fold_count(dataset: Dataset, asked: int | str | None) -> int | None:
    if not isinstance(asked, str):
        return asked
    costly = cells(dataset) > LARGE_CELLS or dataset.n_classes >= MANY_CLASSES
    return 3 if dataset.metadata.time is not None or costly else 5


def model_config(
    dataset: Dataset, name: str, params: dict[str, Any], seed: int, threads: int
) -> ModelConfig:
    spec = MODELS[name]
    own, rounds = _effort(dataset, spec) if spec.settings else ({}, MOST_ROUNDS)
    if params.get("transform") == "log" and _train_target(dataset).min() < 0:
        raise InputError("'transform: log' needs a target that is never negative")
    config = base_config(dataset, name, seed, threads)
    if config.wants_median and spec.accepts("loss"):
        own.setdefault("loss", "absolute_error")
    may_log = spec.portfolio_for and spec.accepts("transform") and "loss" not in params
    if may_log and (spec.logs or config.wants_median) and _has_skewed_target(dataset):
        own["transform"] = "log"
    return replace(config, params=own | params, most_rounds=rounds)


def _effort(dataset: Dataset, spec: ModelSpec) -> tuple[dict[str, Any], int]:
    """A member's settings and its most rounds. On a larger table it takes fewer, longer steps."""
    own, outputs = dict(spec.settings), outputs_of(dataset.n_classes)
    if spec.most_rounds:
        # Leaves that suit a large panel would leave a small one without a split.
        leaf = {key: min(own[key], dataset.n_labelled // 100 + 2) for key in own.keys() & {LEAF}}
        return own | leaf, spec.most_rounds
    size_factor = max(1.0, float(np.sqrt(cells(dataset) / SMALL_CELLS)))
    rounds = int(np.clip(MOST_ROUNDS * 2 / size_factor, FEWEST_ROUNDS, MOST_ROUNDS))
    rate = own.get("learning_rate", 0) * size_factor
    if rounds * outputs > MOST_TREES:
        # Each class costs a tree in each round, and fewer steps must still go as far.
        rounds = max(MOST_TREES // outputs, FEWEST_ROUNDS // 3)
        rate = max(rate, SHORTEST_PATH / rounds)
    if "learning_rate" in own:
        own["learning_rate"] = min(0.25, round(rate, 3))
    if spec.grows:
        own["max_leaves"] = round(own["max_leaves"] * np.clip(size_factor / 3, 1, 4))
    if (width := len(dataset.features)) > WIDE:
        share = round(max(WIDE / width, FEWEST_COLUMNS), 3)
        own["max_features"] = min(own.get("max_features", 1), share)
    if not spec.stops_early:
        # A forest of small leaves grows with the table, and is slow to save and to explain.
        leaf = round(np.sqrt(dataset.n_labelled) / 25)
        own["min_samples_leaf"] = max(own["min_samples_leaf"], leaf)
    if "max_bins" in own:
        # With few rows, the search of the bins costs more than the rows do.
        enough = max(FEWEST_BINS, round(2 * np.sqrt(dataset.n_labelled / outputs)))
        own["max_bins"] = min(own["max_bins"], enough)
    # A category's statistics take a column for each class, and so do those of each cross.
    if "max_combinations" in own:
        own["max_combinations"] //= outputs
        own["one_hot_max_size"] = max(own["one_hot_max_size"], outputs)
    elif "one_hot_max_size" in own and outputs > 1:
        own |= {"max_ctr_complexity": 1, "one_hot_max_size": 255}
    return own, rounds


def base_config(dataset: Dataset, name: str, seed: int, threads: int = 1) -> ModelConfig:
    """What the study's metric and constraints ask of any model."""
    metric = main_metric(dataset)
    # A booster of quantities is fitted to the metric's own loss, which then tells it when to stop.
    scaled = metric.of == "series"
    by_loss = metric.main or scaled or (metric.loss and MODELS[name].accepts("loss"))
    return ModelConfig(
        name,
        dataset.n_classes,
        seed,
        threads,
        monotone=dataset.monotone if MODELS[name].can_be_monotone else {},
        score=None if by_loss else partial(_score, metric),
        wants_median=metric.loss == "absolute_error",
        scaled_errors=scaled,
        train_rows=len(_train_target(dataset)),
        relative=dataset.relative,
    )


def _score(metric: Metric, target: Floats, predicted: Floats, weights: Floats | None) -> float:
    """A metric such as accuracy stays level for many rounds, so the loss breaks its ties."""
    error = np.nan_to_num(metric.error(target, predicted, weights))
    return float(
        error if metric.loss else OUTWEIGHS * error + main_loss(target, predicted, weights)
    )


def _has_skewed_target(dataset: Dataset) -> bool:
    plain = not dataset.n_classes and dataset.metadata.scale is None
    return plain and is_skewed(_train_target(dataset))


def _train_target(dataset: Dataset) -> Floats:
    return dataset.table["target"][dataset.table["split"] == "train"].to_numpy()
