"""Does combining models help? Each way of combining learns from out-of-fold predictions."""

from collections.abc import Iterable, Sequence
from functools import reduce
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
from treetrial.features.dataset import Dataset, Rows
from treetrial.features.metadata import Metadata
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
    tables, record, models = [], dict[str, Any](), {}
    for (condition, split), members in parts.items():
        own = {part: each for (kind, part), each in parts.items() if kind == condition}
        # In a forecast it learns from the rounds before each, and so never from what follows an origin.
        earlier = EVERY_SPLIT[: EVERY_SPLIT.index(split)] if _in_turn(name, dataset) else ["oof"]
        if split == "oof" or _in_turn(name, dataset):
            models[condition] = learnt(name, [own[each] for each in earlier], members, dataset)
        model = models[condition]
        record[condition] = {"weights": model.weights, "curve": [], "favoured": favoured}
        predictions = {each.model: each.predicted for each in members}
        record[condition]["members"] = list(predictions)
        combined = model.combine_for(predictions, _rows_of(members[0], dataset))
        rows = layout[(layout["condition"] == condition) & (layout["split"] == split)]
        tables.append(with_predictions(rows, combined))
    return pd.concat(tables, ignore_index=True), record, models["base"]


def _in_turn(name: str, dataset: Dataset) -> bool:
    return bool(MODELS[name].for_panels and dataset.metadata.scales)


def learnt(
    name: str, splits: list[list[Predictions]], members: list[Predictions], dataset: Dataset
) -> Average:
    """The ensemble of these members, from their predictions for some splits, or for none."""
    own = MODELS[name].for_panels if _in_turn(name, dataset) else name
    model = make_model(base_config(dataset, own, seed=0))
    assert isinstance(model, Average)
    first, *later = splits or [members]
    rows = reduce(Rows.followed_by, (_rows_of(split[0], dataset) for split in (first, *later)))
    rows = rows if splits else rows.take(np.arange(0))
    predictions = {
        same[0].model: np.concatenate([each.predicted for each in same])[: len(rows.target)]
        for same in zip(first, *later, strict=True)
    }
    model.learn_from(predictions, rows)
    return model


def relearnt(name: str, scored: Sequence[Predictions], dataset: Dataset) -> Average | None:
    """A forecast's ensemble, from every round. The latest are most like the future."""
    if not _in_turn(name, dataset):
        return None
    [members] = (
        each.fit_info["members"] for each in in_base(scored, "valid") if each.model == name
    )
    splits = [[e for e in in_base(scored, split) if e.model in members] for split in EVERY_SPLIT]
    return learnt(name, splits, splits[0], dataset)


def _rows_of(predictions: Predictions, dataset: Dataset) -> Rows:
    """Without features. A table's held-out rows need nothing but their weights."""
    index = pd.RangeIndex(len(predictions.target))
    weight = None if predictions.weights is None else pd.Series(predictions.weights)
    metadata = Metadata(weight=weight)
    if dataset.metadata.scales:
        metadata = dataset.predicted_rows(predictions.split, len(index)).metadata
    return Rows(pd.DataFrame(index=index), metadata, predictions.target)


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
