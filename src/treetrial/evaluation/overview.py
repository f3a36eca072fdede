"""What was the study made of?"""

from collections.abc import Iterable

import pandas as pd

from treetrial.data.checks import notes_table
from treetrial.data.splits import PARTS
from treetrial.evaluation.predictions import Predictions, in_base
from treetrial.features.dataset import Dataset


def splits_table(dataset: Dataset) -> pd.DataFrame:
    """Rows in each split, with class counts or the target's mean, spread and total."""
    target = dataset.table.groupby("split")["target"]
    if dataset.classes:
        counts = target.value_counts().unstack(fill_value=0).sort_index(axis="columns")
        details = counts.set_axis([f"class {name}" for name in dataset.classes.names], axis=1)
    else:
        details = target.agg(["mean", "std", "min", "max", "sum"])
    return pd.concat([target.size().rename("rows"), details], axis=1).loc[list(PARTS)].reset_index()


def checks_table(notes: list[dict[str, str]], scored: Iterable[Predictions]) -> pd.DataFrame:
    """The notes on the input, and the column that the single-column baseline chose."""
    base = (each.fit_info for each in in_base(scored, "valid"))
    chosen = [fit_info["column"] for fit_info in base if "column" in fit_info]
    message = "The best single column on training rows"
    best = [{"check": "best_column", "column": name, "message": message} for name in chosen]
    alarms_first = sorted(notes + best, key=lambda note: not note["check"].startswith("leak_"))
    return notes_table(alarms_first)


def settings_table(scored: Iterable[Predictions]) -> pd.DataFrame:
    """Each model's parameters, given or chosen."""
    rows = []
    for each in in_base(scored, "valid"):
        params = each.fit_info.get("params", {}) | {"rounds": each.fit_info.get("rounds")}
        rows += [
            (each.model, key, str(value)) for key, value in params.items() if value is not None
        ]
    return pd.DataFrame(rows, columns=["model", "parameter", "setting"])
