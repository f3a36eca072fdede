"""The conditions under which each model is trained. They change training rows only."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from treetrial.arrays import Floats
from treetrial.config.study import TrainingSettings
from treetrial.experiments.contamination import contaminate
from treetrial.features.dataset import Dataset, Rows
from treetrial.models.base import ModelConfig
from treetrial.streams import stream
from treetrial.training.train import Condition


def conditions(
    dataset: Dataset, config: ModelConfig, study: TrainingSettings
) -> Iterator[Condition]:
    train = dataset.rows("train")
    yield Condition("base", train, config)
    if study.weighting:
        weights = balancing_weights(train.target, train.weights)
        yield Condition("weighted", train, replace(config, class_weights=weights))
    for name in ("undersampled", "oversampled") if study.resampling else ():
        yield Condition(name, train, replace(config, resampling=name))
    if study.contamination:
        spoilt = contaminated(train, config.n_classes, study)
        yield Condition("contaminated", spoilt, replace(config, floored=False))


def balancing_weights(labels: Floats, weights: Floats | None = None) -> Floats:
    """Weights that give every class the total weight of the commonest."""
    counts = np.bincount(labels, weights)
    return counts.max() / counts


def contamination_stream(study: TrainingSettings, repeat: int = 0) -> np.random.Generator:
    if study.contamination and study.contamination.seed is not None:
        return np.random.default_rng(study.contamination.seed + repeat)
    return stream(study.seed, "contamination" + str(repeat or ""))


def contaminated(train: Rows, n_classes: int, study: TrainingSettings) -> Rows:
    how = study.contamination
    assert how
    kind = "flip" if n_classes else "shock"
    return contaminate(train, kind, how.rate, how.size, contamination_stream(study), n_classes)
