"""Cross-validation that respects strata, groups and time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.catalog import MODELS
from treetrial.errors import InputError
from treetrial.experiments.conditions import balanced
from treetrial.experiments.portfolio import MOST_CELLS, thinned
from treetrial.models.base import COUNT_LOSSES, Model, Setup, make_model
from treetrial.models.forecaster import Forecaster
from treetrial.models.mixtures import Committee
from treetrial.streams import stream
from treetrial.tables.dataset import Rows
from treetrial.tables.splits import shares_before

type Fold = tuple[Ints, Ints]  # the positions to fit on, and those held out
FEWEST_ROWS, MOST_STOPPING, MOST_OUT_OF_FOLD = 5000, 100_000, 200_000
SIDE_BY_SIDE_CELLS = 20_000_000
MORE_ROUNDS = 1.15  # for a fit on more rows than the ones that chose the number


def random_blocks(rows: Rows, count: int, classify: bool, seed: int) -> Ints:
    """A number below `count` for each row, with classes spread evenly and groups kept whole."""
    strata = pd.Series(rows.target if classify else np.zeros(len(rows.target)))
    groups = pd.Series(np.asarray(rows.references.get("group", strata.index)))
    return (shares_before(strata, groups, stream(seed, "folds")).to_numpy() * count).astype(int)


def make_folds(pool: Rows, n_train: int, count: int, classify: bool, seed: int) -> list[Fold]:
    """Folds over the train rows and the valid rows that follow them. The test rows are in none."""
    links = pool.references
    if "time" in links:
        # The later half of the train rows, in blocks, and then the valid rows. Each follows its past.
        share = (links["time"][:n_train].rank().to_numpy() - 0.5) / n_train
        block = np.append(
            np.floor((2 * share - 1) * (count - 1)), np.full(len(links) - n_train, count - 1)
        )
        masks = [(block < at, block == at) for at in range(count)]
    else:
        block = random_blocks(pool, count, classify, seed)
        masks = [(block != at, block == at) for at in range(count)]
    # A sample of the train rows is enough to tune, combine and calibrate on.
    judged, folds = np.arange(len(links)) >= n_train, []
    judged |= (
        stream(seed, "out of fold").random(len(links)) < MOST_OUT_OF_FOLD / n_train
        if n_train < len(links)
        else True
    )
    for fit, held in masks:
        if "matures" in links and "time" in links:
            fit = fit & (links["matures"] <= links["time"][held].min()).to_numpy()
        if "group" in links:
            held = held & ~links["group"].isin(links["group"][fit]).to_numpy()
        if fit.any() and held.any():
            # Libraries cannot predict a class that they never met, so it lends the fold one row.
            absent = _absent_classes(pool.target, fit) if classify else []
            fit[[np.argmax(pool.target == each) for each in absent]] = True
            folds.append((np.flatnonzero(fit), np.flatnonzero(held & judged)))
    if not any(held[0] < n_train for _, held in folds):
        raise InputError(
            "the train rows hold too few distinct times or groups to cross-validate. Set 'folds: 1'"
        )
    return folds


def _absent_classes(labels: Ints, rows: Flags) -> list[int]:
    return np.flatnonzero((np.bincount(labels) > 0) & (np.bincount(labels, rows) == 0)).tolist()


def fit_all(tasks: Sequence[Callable[[int], Model]], threads: int, rows: Rows) -> list[Model]:
    """Each task is told its threads. Fits side by side use cores best, but each holds its own rows."""
    at_once = min(len(tasks), threads) if rows.features.size <= SIDE_BY_SIDE_CELLS else 1
    with ThreadPoolExecutor(at_once) as workers:
        return list(workers.map(lambda task: task(threads // at_once), tasks))


def fitting(
    setup: Setup, repeat: int, rows: Callable[[], tuple[Rows, Rows]]
) -> Callable[[int], Model]:
    """One of several fits of a model, each with a seed of its own."""

    def fit(threads: int) -> Model:
        own = replace(setup, threads=threads, seed=(setup.seed + repeat) % 2**31)
        train, stopping = rows()
        random, classify = stream(own.seed, "resampling"), own.n_classes > 0
        if own.name in MOST_CELLS:
            width = train.features.shape[1] * (own.n_classes if own.n_classes > 2 else 1)
            train = thinned(
                train, max(MOST_CELLS[own.name] // width, FEWEST_ROWS), classify, random
            )
        stopping = thinned(stopping, MOST_STOPPING, classify, random)
        if own.resampling:
            # Here, inside the fold, no copy of a row can land on both sides. The rows that stop
            # the fit are balanced too, as weights would do; those that are scored stay as they are.
            train = balanced(train, own.resampling, random)
            stopping = balanced(stopping, "oversampled", random)
        if own.loss in COUNT_LOSSES and train.target.max() <= 0:
            own = replace(own, params=own.params | {"loss": "squared_error"})
        learns = MODELS[own.name].kind in ("library", "ours") or own.name in (
            "linear",
            "best_column",
        )
        model = Forecaster(own) if learns and "origin" in train.references else make_model(own)
        model.fit(train, stopping)
        return model

    return fit


def refitting(
    setup: Setup, rounds: float | None, rows: Rows, repeat: int = 0, more: float = MORE_ROUNDS
) -> Callable[[int], Model]:
    """A fit on all these rows, for as many rounds as cross-validation chose."""
    if rounds and "n_estimators" not in setup.params:
        setup = replace(setup, params=setup.params | {"n_estimators": round(more * rounds)})
    return fitting(setup, repeat, lambda: (rows, rows.take(np.arange(len(rows.target))[-32:])))


@dataclass(frozen=True)
class CrossValidated:
    models: list[Model]
    held: Ints  # the positions that were held out, in order
    predicted: Floats  # for those, each by the model that did not see it


def cross_validate(setup: Setup, pool: Rows, folds: list[Fold]) -> CrossValidated:
    """Each fold's held-out rows tell its model when to stop."""
    tasks = [
        fitting(setup, at, lambda fit=fit, held=held: (pool.take(fit), pool.take(held)))  # type: ignore[misc]
        for at, (fit, held) in enumerate(folds)
    ]
    models = fit_all(tasks, setup.threads, pool)
    held = np.concatenate([rows for _, rows in folds])
    predicted = np.concatenate(
        [m.predict(pool.take(rows)) for m, (_, rows) in zip(models, folds, strict=True)]
    )
    return CrossValidated(models, np.sort(held), predicted[np.argsort(held)])


def model_for_new_rows(setup: Setup, pool: Rows, done: CrossValidated) -> Model:
    """The mean of the folds' models; but in time, where they all lack the latest rows, a refit."""
    if "time" not in pool.references:
        return Committee.of(done.models)
    last = done.models[-1]
    model = refitting(setup, last.chosen.get("rounds"), pool)(setup.threads)
    model.chosen, model.curve = last.chosen, last.curve
    return model
