"""One model, trained under each of a study's conditions."""

from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.config.sections import Backtest
from treetrial.config.study import TrainingSettings
from treetrial.evaluation.predictions import prediction_table
from treetrial.experiments.conditions import conditions
from treetrial.features.dataset import Dataset, Rows
from treetrial.models.base import Model, ModelConfig
from treetrial.tasks.forecast.backtests import backtest
from treetrial.training.fitting import fit_model
from treetrial.training.folds import cross_validate, make_folds, model_for_new_rows


def train_model(
    dataset: Dataset, config: ModelConfig, study: TrainingSettings, folds: int | None = None
) -> tuple[pd.DataFrame, dict[str, Any], Model]:
    """Its predictions, what happened under each condition, and the model of the base condition."""
    train, valid, test = map(dataset.rows, ("train", "valid", "test"))
    tables, record, models = [], {}, []
    for condition in conditions(train, config, study):
        own = condition.config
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
        facts: dict[str, Any] = {"altered_targets": altered, "params": config.params} | model.chosen
        if "column" in facts:
            facts["column"] = dataset.features[facts["column"]].name
        record[condition.name] = facts | {"curve": model.curve}
        models.append(model)
    return pd.concat(tables, ignore_index=True), record, models[0]


type HeldOut = dict[str, tuple[Rows, Floats]]


def _fit_once(config: ModelConfig, train: Rows, valid: Rows) -> tuple[Model, HeldOut]:
    model = fit_model(config, train, valid)
    return model, {"valid": (valid, model.predict(valid))}


def _fit_folds(config: ModelConfig, train: Rows, valid: Rows, count: int) -> tuple[Model, HeldOut]:
    """Every train and valid row is predicted by a model that did not see it."""
    pool, n_train = train.followed_by(valid), len(train.target)
    done = cross_validate(
        config, pool, make_folds(pool, n_train, count, config.n_classes > 0, config.seed)
    )
    sides = {
        "oof": np.flatnonzero(done.held < n_train),
        "valid": np.flatnonzero(done.held >= n_train),
    }
    held_out = {
        split: (pool.take(done.held[at]), done.predicted[at]) for split, at in sides.items()
    }
    return model_for_new_rows(config, pool, done), held_out
