"""One model, trained under each of a study's conditions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from treetrial.evaluation.predictions import prediction_table
from treetrial.features.dataset import Dataset, Rows
from treetrial.models.base import Model, ModelConfig
from treetrial.training.fitting import fit_model
from treetrial.training.folds import HeldOut


@dataclass(frozen=True)
class Condition:
    name: str
    train: Rows
    config: ModelConfig


def train_model(
    dataset: Dataset,
    conditions: Iterable[Condition],
    validate: Callable[[ModelConfig, Rows], tuple[Model, HeldOut]] | None = None,
) -> tuple[pd.DataFrame, dict[str, Any], Model]:
    """Its predictions, what happened under each condition, and the model of the first.

    Without a way to cross-validate, each condition gets one fit, which the valid rows stop.
    """
    train, valid, test = map(dataset.rows, ("train", "valid", "test"))
    tables, record, models = [], {}, []
    for condition in conditions:
        config = condition.config
        if validate and config.spec.folds:
            model, held_out = validate(config, condition.train)
        else:
            model = fit_model(config, condition.train, valid)
            held_out = {"valid": (valid, model.predict(valid))}
        for split, (rows, predicted) in (held_out | {"test": (test, model.predict(test))}).items():
            tables.append(prediction_table(condition.name, split, rows, predicted))
        altered = int((condition.train.target != train.target).sum())
        fit_info: dict[str, Any] = {"altered_targets": altered, "params": config.params}
        fit_info |= model.chosen
        if "column" in fit_info:
            fit_info["column"] = dataset.features[fit_info["column"]].name
        record[condition.name] = fit_info | {"curve": model.curve}
        models.append(model)
    return pd.concat(tables, ignore_index=True), record, models[0]
