"""How much effort a model gets. It follows from the size of the table, never from the clock."""

from typing import Any

import numpy as np

from treetrial.features.dataset import Dataset
from treetrial.models.base import MOST_ROUNDS, ModelConfig
from treetrial.models.registry import MODELS

SMALL_CELLS = 200_000
LARGE_CELLS = 3_000_000
FEWEST_ROUNDS = 300


def outputs_of(n_classes: int) -> int:
    return n_classes if n_classes > 2 else 1


def cells(dataset: Dataset) -> int:
    return dataset.n_labelled * len(dataset.features) * outputs_of(dataset.n_classes)


def fold_count(dataset: Dataset, asked: int | str | None) -> int | None:
    if not isinstance(asked, str):
        return asked
    return 3 if dataset.metadata.time is not None or cells(dataset) > LARGE_CELLS else 5


def model_config(
    dataset: Dataset, name: str, params: dict[str, Any], seed: int, threads: int
) -> ModelConfig:
    """On a larger table, a member takes fewer, longer steps."""
    spec, size_factor = MODELS[name], max(1.0, float(np.sqrt(cells(dataset) / SMALL_CELLS)))
    own = dict(spec.settings)
    if "learning_rate" in own:
        own["learning_rate"] = min(0.25, round(own["learning_rate"] * size_factor, 3))
    if spec.grows:
        own["max_leaves"] = round(own["max_leaves"] * np.clip(size_factor / 3, 1, 4))
    rounds = MOST_ROUNDS
    if own:
        rounds = int(np.clip(MOST_ROUNDS * 2 / size_factor, FEWEST_ROUNDS, MOST_ROUNDS))
    return ModelConfig(name, dataset.n_classes, seed, threads, own | params, most_rounds=rounds)
