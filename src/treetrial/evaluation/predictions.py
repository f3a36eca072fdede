"""Saved predictions: all that later stages know of a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from treetrial.arrays import Floats, Ints
from treetrial.features.dataset import Rows
from treetrial.files import read_about, read_parquet

CONDITIONS = ("base", "weighted", "undersampled", "oversampled", "contaminated")
EVERY_SPLIT = ("oof", "valid", "test")


@dataclass(frozen=True)
class Predictions:
    """One model's predictions for one split, under one condition."""

    model: str
    condition: str
    split: str
    rows: Ints
    target: Floats
    predicted: Floats
    fit_info: dict[str, Any]  # what happened in training
    weights: Floats | None = None


def in_base(scored: Iterable[Predictions], split: str) -> list[Predictions]:
    return [each for each in scored if (each.condition, each.split) == ("base", split)]


def by_split(scored: Iterable[Predictions]) -> list[dict[str, Predictions]]:
    """The splits of each model under each condition."""
    found: dict[tuple[str, str], dict[str, Predictions]] = {}
    for each in scored:
        found.setdefault((each.model, each.condition), {})[each.split] = each
    return list(found.values())


def pooled(splits: dict[str, Predictions], *names: str) -> Predictions:
    """Those of these splits that there are, end to end."""
    parts = [splits[name] for name in names if name in splits]
    arrays = {
        name: np.concatenate([getattr(each, name) for each in parts])
        for name in ("rows", "target", "predicted", "weights")
        if getattr(parts[0], name) is not None
    }
    return replace(parts[-1], **arrays)  # type: ignore[arg-type]


def for_calibration(splits: dict[str, Predictions], in_time: bool) -> Predictions:
    """Every held-out prediction; but only the latest where rates drift, and only true labels."""
    latest = in_time or splits["valid"].condition == "contaminated"
    return pooled(splits, *["oof"] * (not latest), "valid")


def prediction_table(condition: str, split: str, rows: Rows, predicted: Floats) -> pd.DataFrame:
    codes = np.zeros(len(rows.target), np.int8)
    keys = {
        "condition": pd.Categorical.from_codes(codes + CONDITIONS.index(condition), CONDITIONS),
        "split": pd.Categorical.from_codes(codes + EVERY_SPLIT.index(split), EVERY_SPLIT),
        "row": rows.features.index,
    }
    weights = {} if rows.weights is None else {"weight": rows.weights}
    return with_predictions(pd.DataFrame(keys | {"target": rows.target} | weights), predicted)


def with_predictions(rows: pd.DataFrame, predicted: Floats) -> pd.DataFrame:
    if predicted.ndim == 1:
        return rows.assign(prediction=predicted)
    return rows.assign(**{f"probability_{each}": column for each, column in enumerate(predicted.T)})


def predictions_in(rows: pd.DataFrame) -> Floats:
    return rows.get("prediction", rows.filter(like="probability_")).to_numpy()


def failures_in(paths: Iterable[Path]) -> list[dict[str, str]]:
    """A note for each of these files that only stands in for a job that failed."""
    messages = [read_about(path).get("failure") for path in paths]
    return [{"check": "failure", "column": "", "message": each} for each in messages if each]


def load_predictions(
    paths: Iterable[Path], splits: tuple[str, ...] = ("valid", "test")
) -> Iterator[Predictions]:
    for path in paths:
        table, record = read_parquet(path)
        table = table[table["split"].isin(splits)]
        for (condition, split), part in table.groupby(["condition", "split"], sort=False):
            arrays = part["row"].to_numpy(), part["target"].to_numpy(), predictions_in(part)
            weights = part["weight"].to_numpy() if "weight" in part else None
            yield Predictions(
                path.stem, condition, split, *arrays, record.get(condition, {}), weights
            )
