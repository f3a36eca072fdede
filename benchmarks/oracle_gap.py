"""How much of the gap to the oracle does tuning close? python benchmarks/oracle_gap.py DIRECTORY

It builds the article's studies and their tuned versions in DIRECTORY. Their saved models then score
a large fresh sample from the same merchants, items and stores.
"""

import sys
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd
from timing import TREETRIAL, quietly

from treetrial.data.checks import Checks
from treetrial.data.generators import fraud, sales
from treetrial.features.dataset import Inputs
from treetrial.models.base import load_model
from treetrial.models.losses import main_loss
from treetrial.serving.manifest import Manifest

ARTICLE = ["xgboost", "lightgbm", "catboost"]


def fresh_sample(saved: Manifest) -> tuple[Inputs, np.ndarray, np.ndarray]:
    """Rows, targets and the truth. For sales, 100 fresh draws of the test period."""
    checks, study, parts = Checks("fresh"), saved.settings, []
    for draw in range(100 if study.horizon else 1):
        table, truth = sales(42, redraw=draw) if study.horizon else fraud(42, 400_000, redraw=draw)
        table = table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))
        table, history = table.assign(truth=truth), None
        if study.horizon:
            table[study.time] = pd.to_datetime(table[study.time].astype(str))
            history = table.astype({"discount": float})
            table = history[table["split"] == "test"]
        # A row that the history already holds is forecast from the period before it.
        parts.append((saved.task.inputs(table, history, saved.pipeline, study, checks), table))
    inputs = reduce(Inputs.followed_by, (rows for rows, _ in parts))
    table = pd.concat(table for _, table in parts)
    truth = table["truth"].to_numpy()
    oracle = truth if study.horizon else np.column_stack([1 - truth, truth])
    return inputs, table["y"].to_numpy(float if study.horizon else int), oracle


def losses(folder: Path, names: list[str] | None) -> tuple[dict[str, float], float]:
    saved = Manifest.load(folder / "manifest.json")
    rows, y, oracle = fresh_sample(saved)
    models = {name: load_model(folder / name, 2) for name in names or [saved.winner]}
    return {name: main_loss(y, each.predict(rows)) for name, each in models.items()}, main_loss(
        y, oracle
    )


if __name__ == "__main__":
    directory = Path(sys.argv[1])
    quietly(
        TREETRIAL,
        "run",
        "-d",
        directory,
        "--config",
        "studies=[fraud,sales,fraud_tuned,sales_tuned]",
    )
    for study in "fraud", "sales":
        article, oracle = losses(directory / "results" / study / "work/models", ARTICLE)
        [(winner, tuned)] = losses(directory / "results" / f"{study}_tuned" / "work/models", None)[
            0
        ].items()
        best = min(article.values())
        print(
            f"{study}: article's best {best:.4f}; tuned ({winner}) {tuned:.4f}; oracle {oracle:.4f}; "
            f"gap closed {(best - tuned) / (best - oracle):.0%}"
        )
