from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from treetrial.study import FeatureSettings
from treetrial.tables.checks import Checks
from treetrial.tables.columns import read_table
from treetrial.tables.features import build_dataset

ROOT = Path(__file__).parents[1]


def claims_table(rows=400, seed=0):
    """A small export in which large claims and web claims are more often fraud."""
    random = np.random.default_rng(seed)
    amount = random.lognormal(6, 1, rows).round(2)
    channel = random.choice(["web", "phone", "café"], rows)
    risk = 2 * (np.log(amount) - 6.8) + 1.5 * (channel == "web") + random.logistic(size=rows)
    return pd.DataFrame(
        {
            "claim": [f"C{row:04d}" for row in range(rows)],
            "opened": pd.date_range("2025-01-06", periods=rows).strftime("%Y-%m-%d"),
            "amount": amount,
            "age": random.integers(18, 80, rows),
            "channel": channel,
            "outcome": np.where(risk > 0, "fraud", "ok"),
        }
    )


def read(content, name="data.csv", **keys):
    """The typed table and the checks, for a file with this text, bytes or table."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    study = FeatureSettings(**{"task": "classification", "target": "outcome"} | keys)
    checks = Checks(name)
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, study, checks), checks, study


def dataset_of(content, **keys):
    table, checks, study = read(content, **keys)
    return build_dataset(table, study, checks)


def named_features(dataset):
    names = {f"f{position}": each.name for position, each in enumerate(dataset.features)}
    return dataset.table.rename(columns=names)
