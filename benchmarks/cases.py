"""Tables to time the learners on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

TASKS = {"regression": 0, "two classes": 2, "five classes": 5}
# File name -> target, task, columns to drop. All are public; docs/benchmarks.md credits them.
REAL = {
    "bank_marketing.csv.gz": ("y", "two classes", ["duration"]),
    "sales_fraud_inspected.csv": ("Insp", "two classes", []),
    "creditcard_10k.csv.gz": ("Class", "two classes", ["Time"]),
    "freshretail_daily.csv.gz": ("sale_amount", "regression", ["dt"]),
    "pasta_long.csv.gz": ("qty", "regression", ["date"]),
    "vic_elec.csv": ("Demand", "regression", ["Time", "Date"]),
}


@dataclass(frozen=True)
class Case:
    name: str
    task: str
    X: np.ndarray | pd.DataFrame
    y: np.ndarray
    new_X: np.ndarray | pd.DataFrame
    new_y: np.ndarray


def synthetic(rows: int, columns: int, task: str, kind: str = "dense", seed: int = 0) -> Case:
    """Every column matters, each less than the last, with bends, interactions and noise."""
    random, total = np.random.default_rng(seed), rows + 50_000
    X = random.normal(size=(total, columns))
    signal = X @ (1 / np.arange(1, columns + 1)) + X[:, 1] * X[:, 2] + np.sin(3 * X[:, 3])
    signal += np.abs(X[:, 4]) + random.logistic(0, 0.5, total)
    if kind == "missing":
        X[random.random(X.shape) < 0.1] = np.nan
    elif kind == "one-hot":
        for first in range(10, columns, 19):
            width = min(19, columns - first)
            level = random.integers(width, size=total)
            signal += random.normal(0, 0.5, width)[level] - X[:, first : first + width] @ (
                1 / np.arange(first + 1, first + width + 1)
            )
            X[:, first : first + width] = np.eye(width)[level]
    elif kind == "categories":
        X = pd.DataFrame(X).add_prefix("x")
        for name, levels in zip(X.columns[-3:], (12, 200, 1000), strict=True):
            level = (levels * random.random(total) ** 2).astype(int)
            signal += random.normal(0, 0.7, levels)[level]
            X[name] = pd.Categorical(level)
    if classes := TASKS[task]:
        signal = np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes))
    name = f"{rows:,} x {columns}, {task}" + f", {kind}" * (kind != "dense")
    return Case(name, task, X[:rows], signal[:rows], X[rows:], signal[rows:])


def real(path: Path, seed: int = 0) -> Case:
    target, task, dropped = REAL[path.name]
    table = pd.read_csv(path, sep=";" if "bank" in path.name else ",").drop(columns=dropped)
    table = table.sample(frac=1, random_state=seed)
    y = table.pop(target)
    y = pd.factorize(y, sort=True)[0] if TASKS[task] else y.to_numpy(float)
    labels = [name for name in table if table[name].dtype == "str" or name.endswith("_id")]
    table = table.astype({name: "category" if name in labels else float for name in table})
    cut = len(table) * 3 // 4
    return Case(path.name.partition(".")[0], task, table[:cut], y[:cut], table[cut:], y[cut:])
