"""The conditions under which each model is trained. They change training rows only."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from treetrial.arrays import Floats
from treetrial.streams import stream
from treetrial.study import Contamination, TrainingSettings
from treetrial.tables.dataset import Rows


@dataclass(frozen=True)
class Condition:
    name: str
    train: Rows
    class_weights: Floats | None = None


def conditions(train: Rows, n_classes: int, study: TrainingSettings) -> Iterator[Condition]:
    yield Condition("base", train)
    if study.weighting:
        yield Condition("weighted", train, balancing_weights(train.target))
    if study.contamination:
        target = contaminate(train.target, n_classes, study.contamination, study.seed)
        yield Condition("contaminated", replace(train, target=target))


def balancing_weights(labels: Floats) -> Floats:
    """Weights that give every class the total weight of the commonest."""
    counts = np.bincount(labels)
    return counts.max() / counts


def contaminate(target: Floats, n_classes: int, how: Contamination, seed: int) -> Floats:
    """Quantities move by `size` standard deviations, up or down; labels move to another class."""
    random = stream(seed, "contamination") if how.seed is None else np.random.default_rng(how.seed)
    rows = random.choice(len(target), round(how.rate * len(target)), replace=False)
    altered = target.copy()
    if n_classes:
        altered[rows] = (target[rows] + random.integers(1, n_classes, len(rows))) % n_classes
        # Libraries cannot learn a class that has lost every row, so its rows are put back.
        while (lost := ~np.isin(target, altered)).any():
            altered[lost] = target[lost]
    else:
        altered[rows] += random.choice([-1, 1], len(rows)) * how.size * target.std(ddof=1)
    return altered
