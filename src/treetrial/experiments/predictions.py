"""Saved predictions: all that later stages know of a model."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from treetrial.arrays import Floats
from treetrial.files import read_parquet
from treetrial.tables.dataset import Rows


@dataclass(frozen=True)
class Scored:
    """One model's predictions for one split, under one condition."""

    model: str
    condition: str
    split: str
    target: Floats
    predicted: Floats
    facts: dict[str, Any]  # what happened in training


def prediction_table(condition: str, split: str, rows: Rows, predicted: Floats) -> pd.DataFrame:
    keys = {"condition": condition, "split": split, "row": rows.features.index}
    return with_predictions(pd.DataFrame(keys | {"target": rows.target}), predicted)


def with_predictions(rows: pd.DataFrame, predicted: Floats) -> pd.DataFrame:
    if predicted.ndim == 1:
        return rows.assign(prediction=predicted)
    return rows.assign(**{f"probability_{each}": column for each, column in enumerate(predicted.T)})


def load_predictions(
    paths: Iterable[Path], splits: tuple[str, ...] = ("valid", "test")
) -> Iterator[Scored]:
    for path in paths:
        table, record = read_parquet(path)
        table = table[table["split"].isin(splits)]
        for (condition, split), part in table.groupby(["condition", "split"], sort=False):
            predicted = part.get("prediction", part.filter(like="probability_")).to_numpy()
            target = part["target"].to_numpy()
            yield Scored(path.stem, condition, split, target, predicted, record[condition])
