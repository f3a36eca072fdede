"""One fit of one model. Every experiment fits through this, so all treat the rows alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from treetrial.catalog import MODELS
from treetrial.experiments.conditions import balanced
from treetrial.experiments.portfolio import MOST_CELLS, outputs_of
from treetrial.models.base import COUNT_LOSSES, Model, Setup, make_model
from treetrial.models.forecaster import Forecaster
from treetrial.streams import stream
from treetrial.tables.dataset import Rows
from treetrial.trees.threads import map_in_threads

FEWEST_ROWS, MOST_STOPPING = 5000, 100_000
SIDE_BY_SIDE_CELLS = 20_000_000
MORE_ROUNDS = 1.15  # for a fit on more rows than the ones that chose the number
LEARNING_BASELINES = ("linear", "best_column")


def fit_model(setup: Setup, train: Rows, stopping: Rows, repeat: int = 0) -> Model:
    """Each of several repeats has a seed of its own."""
    setup = replace(setup, seed=(setup.seed + repeat) % 2**31)
    random, classify = stream(setup.seed, "resampling"), setup.n_classes > 0
    if setup.name in MOST_CELLS:
        most = MOST_CELLS[setup.name] // (train.features.shape[1] * outputs_of(setup.n_classes))
        train = _thinned(train, max(most, FEWEST_ROWS), classify, random)
    stopping = _thinned(stopping, MOST_STOPPING, classify, random)
    if setup.resampling:
        # Here, inside the fold, no copy of a row can land on both sides. The rows that stop
        # the fit are balanced too, as weights would do; those that are scored stay as they are.
        train = balanced(train, setup.resampling, random)
        stopping = balanced(stopping, "oversampled", random)
    if setup.loss in COUNT_LOSSES and train.target.max() <= 0:
        setup = replace(setup, params=setup.params | {"loss": "squared_error"})
    learns = MODELS[setup.name].kind in ("library", "ours") or setup.name in LEARNING_BASELINES
    model = Forecaster(setup) if learns and "origin" in train.references else make_model(setup)
    model.fit(train, stopping)
    return model


def refit_model(
    setup: Setup, rounds: float | None, rows: Rows, repeat: int = 0, more: float = MORE_ROUNDS
) -> Model:
    """A fit on all these rows, for as many rounds as cross-validation chose."""
    if rounds and "n_estimators" not in setup.params:
        setup = replace(setup, rounds=round(more * rounds))
    return fit_model(setup, rows, rows.take(np.arange(len(rows.target))[-32:]), repeat)


def side_by_side[T](
    fit: Callable[[T, int], Model], tasks: Sequence[T], threads: int, rows: Rows
) -> list[Model]:
    """`fit` is told its threads. Fits side by side use cores best, but each holds its own rows."""
    at_once = min(len(tasks), threads) if rows.features.size <= SIDE_BY_SIDE_CELLS else 1
    return map_in_threads(lambda task: fit(task, threads // at_once), tasks, at_once)


def _thinned(rows: Rows, most: int, classify: bool, random: np.random.Generator) -> Rows:
    """At most so many rows, drawn at random, and one of each class."""
    if len(rows.target) <= most:
        return rows
    kept = random.random(len(rows.target)) < most / len(rows.target)
    if classify:
        kept[rows.first_of_each_class()] = True
    return rows.take(np.flatnonzero(kept))
