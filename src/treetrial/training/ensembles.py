"""Does combining models help? Each way of combining learns from out-of-fold predictions."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats
from treetrial.errors import InputError
from treetrial.evaluation.predictions import (
    EVERY_SPLIT,
    Predictions,
    failures_in,
    in_base,
    load_predictions,
    with_predictions,
)
from treetrial.features.dataset import Dataset
from treetrial.files import read_parquet
from treetrial.models.base import make_model
from treetrial.models.ensembles import Average
from treetrial.models.registry import MODELS
from treetrial.training.budget import base_config


def combine(
    name: str, paths: Sequence[Path], dataset: Dataset
) -> tuple[pd.DataFrame, dict[str, Any], Average]:
    """Like `train_model`, from the members' saved predictions."""
    parts: dict[tuple[str, str], list[Predictions]] = {}
    for each in load_predictions(paths, EVERY_SPLIT):
        parts.setdefault((each.condition, each.split), []).append(each)
    if not parts:
        raise InputError("none of its members could be trained")
    layout, _ = read_parquet(next(path for path in paths if not failures_in([path])))
    favoured = dataset.task in MODELS[name].favoured_for
    tables, record, models = [], {}, {}
    for (condition, split), members in parts.items():
        predictions = {each.model: each.predicted for each in members}
        if split == "oof":
            model = make_model(base_config(dataset, name, seed=0))
            assert isinstance(model, Average)
            model.learn(predictions, members[0].target, members[0].weights)
            models[condition] = model
            record[condition] = {"weights": model.weights, "curve": [], "favoured": favoured}
        rows = layout[(layout["condition"] == condition) & (layout["split"] == split)]
        combined = models[condition].combine(predictions)
        if dataset.metadata.floor is not None:
            combined = dataset.rows(split).take(np.arange(-len(rows), 0)).floored(combined)
        tables.append(with_predictions(rows, combined))
    return pd.concat(tables, ignore_index=True), record, models["base"]


def weights_table(scored: Iterable[Predictions]) -> pd.DataFrame:
    rows = [
        (each.model, *item)
        for each in in_base(scored, "valid")
        for item in each.fit_info.get("weights", {}).items()
    ]
    return pd.DataFrame(rows, columns=["model", "member", "weight"])


def correlations_table(scored: Iterable[Predictions]) -> pd.DataFrame:
    """The correlation of each two models' errors on the validation rows."""
    errors = {
        each.model: _errors(each.target, each.predicted)
        for each in in_base(scored, "valid")
        if MODELS[each.model].learns and MODELS[each.model].folds
    }
    matrix = pd.DataFrame(errors).corr().rename_axis("model").reset_index()
    return matrix.melt("model", var_name="other", value_name="correlation")


def _errors(target: Floats, predicted: Floats) -> Floats:
    truth = np.eye(predicted.shape[1])[target] if predicted.ndim == 2 else target
    return (predicted - truth).ravel()
