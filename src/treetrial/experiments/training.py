"""One model, trained under each of a study's conditions."""

from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.experiments.backtesting import backtest
from treetrial.experiments.conditions import conditions
from treetrial.experiments.fitting import fit_model
from treetrial.experiments.folds import cross_validate, make_folds, model_for_new_rows
from treetrial.experiments.predictions import prediction_table
from treetrial.models.base import Model, Setup
from treetrial.sections import Backtest
from treetrial.study import TrainingSettings
from treetrial.tables.dataset import Dataset, Rows


def train_model(
    dataset: Dataset, setup: Setup, study: TrainingSettings, folds: int | None = None
) -> tuple[pd.DataFrame, dict[str, Any], Model]:
    """Its predictions, what happened under each condition, and the model of the base condition."""
    train, valid, test = map(dataset.rows, ("train", "valid", "test"))
    tables, record, models = [], {}, []
    for condition in conditions(train, setup, study):
        own = condition.setup
        if not folds:
            model, held_out = _fit_once(own, condition.train, valid)
        elif dataset.is_panel:
            model, held_out = backtest(
                dataset, own, condition.train, folds, study.backtest or Backtest()
            )
        else:
            model, held_out = _fit_folds(own, condition.train, valid, folds)
        for split, (rows, predicted) in (held_out | {"test": (test, model.predict(test))}).items():
            tables.append(prediction_table(condition.name, split, rows, predicted))
        altered = int((condition.train.target != train.target).sum())
        facts: dict[str, Any] = {"altered_targets": altered, "params": setup.params} | model.chosen
        if "column" in facts:
            facts["column"] = dataset.features[facts["column"]].name
        record[condition.name] = facts | {"curve": model.curve}
        models.append(model)
    return pd.concat(tables, ignore_index=True), record, models[0]


type HeldOut = dict[str, tuple[Rows, Floats]]


def _fit_once(setup: Setup, train: Rows, valid: Rows) -> tuple[Model, HeldOut]:
    model = fit_model(setup, train, valid)
    return model, {"valid": (valid, model.predict(valid))}


def _fit_folds(setup: Setup, train: Rows, valid: Rows, count: int) -> tuple[Model, HeldOut]:
    """Every train and valid row is predicted by a model that did not see it."""
    pool, n_train = train.followed_by(valid), len(train.target)
    done = cross_validate(
        setup, pool, make_folds(pool, n_train, count, setup.n_classes > 0, setup.seed)
    )
    sides = {
        "oof": np.flatnonzero(done.held < n_train),
        "valid": np.flatnonzero(done.held >= n_train),
    }
    held_out = {
        split: (pool.take(done.held[at]), done.predicted[at]) for split, at in sides.items()
    }
    return model_for_new_rows(setup, pool, done), held_out
