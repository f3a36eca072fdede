"""Cross-validation that respects strata, groups and time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.data.splits import shares_before
from treetrial.errors import InputError
from treetrial.features.dataset import Rows
from treetrial.models.base import Model, ModelConfig
from treetrial.models.ensembles import FoldAverage
from treetrial.streams import stream
from treetrial.training.fitting import fit_model, in_parallel, refit_model

type Fold = tuple[Ints, Ints]  # the positions to fit on, and those held out
type HeldOut = dict[str, tuple[Rows, Floats]]  # by split, with their predictions
MOST_OUT_OF_FOLD = 200_000


def random_blocks(rows: Rows, count: int, classify: bool, seed: int) -> Ints:
    """A number below `count` for each row, with classes spread evenly and groups kept whole."""
    strata = pd.Series(rows.target if classify else np.zeros(len(rows.target)))
    group = rows.metadata.group
    groups = pd.Series(np.asarray(strata.index if group is None else group))
    return (shares_before(strata, groups, stream(seed, "folds")).to_numpy() * count).astype(int)


def make_folds(pool: Rows, n_train: int, count: int, classify: bool, seed: int) -> list[Fold]:
    """Folds over the train rows and the valid rows that follow them. The test rows are in none."""
    time, size = pool.metadata.time, len(pool.target)
    if time is not None:
        # The later half of the train rows, in blocks, and then the valid rows. Each follows its past.
        share = (time[:n_train].rank().to_numpy() - 0.5) / n_train
        train_blocks = np.floor((2 * share - 1) * (count - 1))
        block = np.append(train_blocks, np.full(size - n_train, count - 1))
        masks = [(block < at, block == at) for at in range(count)]
    else:
        block = random_blocks(pool, count, classify, seed)
        masks = [(block != at, block == at) for at in range(count)]
    # A sample of the train rows is enough to tune, combine and calibrate on.
    judged, folds = np.arange(size) >= n_train, []
    sampled = MOST_OUT_OF_FOLD / n_train if n_train < size else 1
    judged |= stream(seed, "out of fold").random(size) < sampled
    for fit, held in masks:
        if fold := fold_of(pool, fit, held, classify):
            folds.append((fold[0], fold[1][judged[fold[1]]]))
    if not any(held[0] < n_train for _, held in folds):
        raise InputError(
            "the train rows hold too few distinct times or groups to cross-validate. Set 'folds: 1'"
        )
    return folds


def fold_of(pool: Rows, fit: Flags, held: Flags, classify: bool) -> Fold | None:
    """These rows, less those that would leak: labels that came too late, and groups on both sides."""
    known = pool.metadata
    if known.label_time is not None and known.time is not None:
        fit = fit & (known.label_time <= known.time[held].min()).to_numpy()
    if known.group is not None:
        held = held & ~known.group.isin(known.group[fit]).to_numpy()
    if not (fit.any() and held.any()):
        return None
    # Libraries cannot predict a class that they never met, so it lends the fold one row.
    examples = pool.first_of_each_class() if classify else np.empty(0, int)
    lent = examples[~np.isin(pool.target[examples], pd.unique(pool.target[fit]))]
    return np.sort(np.append(np.flatnonzero(fit), lent)), np.flatnonzero(held)


@dataclass(frozen=True)
class CrossValidated:
    models: list[Model]
    held: Ints  # the positions that were held out, in order
    predicted: Floats  # for those, each by the model that did not see it


def cross_validate(config: ModelConfig, pool: Rows, folds: list[Fold]) -> CrossValidated:
    """Each fold's held-out rows tell its model when to stop."""

    def fit(at: int, threads: int) -> Model:
        fitted, held = folds[at]
        return fit_model(replace(config, threads=threads), pool.take(fitted), pool.take(held), at)

    models = in_parallel(fit, range(len(folds)), config.threads, pool)
    held = np.concatenate([rows for _, rows in folds])
    pairs = zip(models, folds, strict=True)
    predicted = np.concatenate([model.predict(pool.take(rows)) for model, (_, rows) in pairs])
    return CrossValidated(models, np.sort(held), predicted[np.argsort(held)])


def model_for_new_rows(config: ModelConfig, pool: Rows, done: CrossValidated) -> Model:
    """The mean of the folds' models; but in time, where they all lack the latest rows, a refit."""
    average = FoldAverage.of(done.models)
    if pool.metadata.time is None:
        return average
    chosen, last = average.chosen, done.models[-1]
    if "rounds" in chosen:
        # The last fold is most like the future, but one odd week can stop it at once.
        chosen["rounds"] = max(chosen["rounds"], last.chosen["rounds"])
    config = replace(config, smearing=chosen.get("smearing"))
    model = refit_model(config, chosen.get("rounds"), pool)
    model.chosen, model.curve = chosen, last.curve
    return model


def fit_folds(config: ModelConfig, train: Rows, valid: Rows, count: int) -> tuple[Model, HeldOut]:
    """Every train and valid row is predicted by a model that did not see it."""
    pool, n_train = train.followed_by(valid), len(train.target)
    folds = make_folds(pool, n_train, count, config.n_classes > 0, config.seed)
    done = cross_validate(config, pool, folds)
    held_out = {
        split: (pool.take(done.held[side]), done.predicted[side])
        for split, side in [("oof", done.held < n_train), ("valid", done.held >= n_train)]
    }
    return model_for_new_rows(config, pool, done), held_out
