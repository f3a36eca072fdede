"""One fit of one model. Every experiment fits through this, so all treat the rows alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from treetrial.features.dataset import Rows
from treetrial.models.base import COUNT_LOSSES, Model, ModelConfig, make_model
from treetrial.models.forecast.scaled_target import ScaledTarget
from treetrial.models.log_target import LogTarget
from treetrial.streams import stream
from treetrial.threads import map_in_threads
from treetrial.training.budget import outputs_of
from treetrial.training.resampling import balanced

FEWEST_ROWS, MOST_STOPPING = 5000, 100_000
PARALLEL_CELLS = 20_000_000
MORE_ROUNDS = 1.15  # for a fit on more rows than the ones that chose the number


def fit_model(config: ModelConfig, train: Rows, stopping: Rows, repeat: int = 0) -> Model:
    """Each of several repeats has a seed of its own."""
    config = replace(config, seed=(config.seed + repeat) % 2**31)
    random, classify = stream(config.seed, "resampling"), config.n_classes > 0
    if cells := config.spec.most_cells:
        most = cells // (train.features.shape[1] * outputs_of(config.n_classes))
        train = thinned(train, max(most, FEWEST_ROWS), classify, random)
    stopping = thinned(stopping, MOST_STOPPING, classify, random)
    if config.resampling:
        # Here, inside the fold, no copy of a row can land on both sides. The rows that stop
        # the fit are balanced too, as weights would do; those that are scored stay as they are.
        train = balanced(train, config.resampling, random)
        stopping = balanced(stopping, "oversampled", random)
    if config.loss in COUNT_LOSSES and train.target.max() <= 0:
        config = replace(config, params=config.params | {"loss": "squared_error"})
    params = dict(config.params)
    logs, config = params.pop("transform", None) == "log", replace(config, params=params)
    scaled = config.spec.learns and train.metadata.scale is not None
    model = (ScaledTarget if scaled else LogTarget if logs else make_model)(config)
    model.fit(train, stopping)
    return model


def refit_model(
    config: ModelConfig,
    rounds: float | None,
    rows: Rows,
    repeat: int = 0,
    more: float = MORE_ROUNDS,
) -> Model:
    """A fit on all these rows, for as many rounds as cross-validation chose."""
    if rounds and "n_estimators" not in config.params:
        config = replace(config, rounds=round(more * rounds))
    return fit_model(config, rows, rows.take(np.arange(len(rows.target))[-32:]), repeat)


def in_parallel[T](
    fit: Callable[[T, int], Model], tasks: Sequence[T], threads: int, rows: Rows
) -> list[Model]:
    """`fit` is told its threads. Fits side by side use cores best, but each holds its own rows."""
    at_once = min(len(tasks), threads) if rows.features.size <= PARALLEL_CELLS else 1
    return map_in_threads(lambda task: fit(task, threads // at_once), tasks, at_once)


def thinned(rows: Rows, most: int, classify: bool, random: np.random.Generator) -> Rows:
    """At most so many rows, drawn at random, and one of each class."""
    if len(rows.target) <= most:
        return rows
    kept = random.random(len(rows.target)) < most / len(rows.target)
    if classify:
        kept[rows.first_of_each_class()] = True
    return rows.take(np.flatnonzero(kept))
