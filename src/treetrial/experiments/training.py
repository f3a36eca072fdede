"""One model, trained under each of a study's conditions."""

from typing import Any

import pandas as pd

from treetrial.experiments.conditions import conditions
from treetrial.experiments.predictions import prediction_table
from treetrial.models.base import Model, Setup, make_model
from treetrial.study import TrainingSettings
from treetrial.tables.dataset import Dataset


def train_model(
    dataset: Dataset, name: str, params: dict[str, Any], study: TrainingSettings, threads: int
) -> tuple[pd.DataFrame, dict[str, Any], Model]:
    """Predictions for the valid and test rows, what happened under each condition, and the
    model of the base condition.
    """
    n_classes = len(dataset.classes.names) if dataset.classes else 0
    train = dataset.rows("train")
    held_out = {split: dataset.rows(split) for split in ("valid", "test")}
    tables, record, models = [], {}, []
    for condition in conditions(train, n_classes, study):
        model = make_model(
            Setup(name, n_classes, study.seed, threads, params, condition.class_weights)
        )
        model.fit(condition.train, held_out["valid"])
        for split, rows in held_out.items():
            tables.append(prediction_table(condition.name, split, rows, model.predict(rows)))
        altered = int((condition.train.target != train.target).sum())
        facts: dict[str, Any] = {"altered_targets": altered} | model.chosen
        if "column" in facts:
            facts["column"] = dataset.features[facts["column"]].name
        record[condition.name] = facts | {"curve": model.curve}
        models.append(model)
    return pd.concat(tables, ignore_index=True), record, models[0]
