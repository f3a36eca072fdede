"""A study's result tables, and the ranking that they imply."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from treetrial.evaluation.metrics.registry import METRICS
from treetrial.evaluation.scoring import leader
from treetrial.files import FORMULA
from treetrial.models.registry import MODELS

TEXT_COLUMNS = (
    "check",
    "column",
    "message",
    "level",
    "actual",
    "predicted",
    "setting",
    "note",
    "label",
    "expected",
    "id",
)
_METHOD, _RATES = ["model", "condition", "method"], ["mean_predicted", "actual_rate"]
_RULE = ["model", "condition", "rule", "split", "threshold"]
_OUTCOMES = ["alerts", "tp", "fp", "fn", "tn", "precision", "recall", "f1", "accuracy"]
_SAVING = ["saving", "saving_low", "saving_high"]
# The tables that only some tasks fill, with the columns that they have when empty.
DECISION_TABLES = {
    "decisions": [*_RULE, *_OUTCOMES, "expected_low", "expected_high", *_SAVING, "note"],
    "capacity": ["model", "share", "reviewed", "caught", "saving"],
    "calibration": [*_METHOD, "brier", "log_loss", *_RATES],
    "reliability": [*_METHOD, "rows", *_RATES],
    "backtests": ["model"],
    "quantiles": ["model"],
    "orders": ["model"],
    "service": ["model"],
    "totals": ["model"],
}


def read_result(path: Path) -> pd.DataFrame:
    """A result table, with users' text as they wrote it."""
    names = pd.read_csv(path, nrows=0).columns
    text = names.intersection(TEXT_COLUMNS)
    # A class may be called None or NA, so only an empty cell is missing, and never in text.
    blanks = {name: [""] for name in names.difference(text)}
    types = dict.fromkeys(text, "str")
    table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=blanks)
    for name in text:
        table[name] = table[name].str.replace(f"^'({FORMULA})", r"\1", regex=True)
    return table


@dataclass(frozen=True)
class Results:
    metrics: pd.DataFrame
    comparisons: pd.DataFrame
    segments: pd.DataFrame
    decisions: pd.DataFrame
    capacity: pd.DataFrame
    calibration: pd.DataFrame
    reliability: pd.DataFrame
    backtests: pd.DataFrame
    quantiles: pd.DataFrame
    orders: pd.DataFrame
    service: pd.DataFrame
    totals: pd.DataFrame
    splits: pd.DataFrame
    checks: pd.DataFrame

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(read_result(folder / f"{each.name}.csv") for each in fields(cls)))

    @property
    def alarms(self) -> pd.DataFrame:
        return self.checks[self.checks["check"].str.startswith("leak_")]

    @property
    def failures(self) -> pd.Series:
        return self.checks["message"][self.checks["check"] == "failure"]

    @property
    def conditions(self) -> list[str]:
        return list(self.metrics["condition"].unique())

    @property
    def main_metric(self) -> str:
        return self.metrics["metric"].iloc[0]

    @property
    def sign(self) -> int:
        """-1 if a higher main metric is better."""
        return METRICS[self.main_metric].sign

    @property
    def _losses(self) -> pd.Series:
        return self.sign * self.scores("valid")[self.main_metric]

    def scores(self, split: str, condition: str = "base") -> pd.DataFrame:
        """A row for each model and a column for each metric, in the study's order."""
        part = self.metrics.query("split == @split and condition == @condition")
        wide = part.pivot(index="model", columns="metric", values="value")
        return wide.loc[part["model"].unique(), part["metric"].unique()]

    def test_alerts(self, rule: str) -> pd.DataFrame:
        chosen = (self.decisions["rule"] == rule) & (self.decisions["split"] == "test")
        return self.decisions[chosen].drop(columns=["rule", "split"])

    @cached_property
    def ranking(self) -> list[str]:
        """Models by their validation score. The test rows have no say."""
        return list(self._losses.sort_values(kind="stable").index)

    @property
    def contenders(self) -> list[str]:
        """The ranking, less any model that knows the truth."""
        return [name for name in self.ranking if MODELS[name].kind != "oracle"]

    def best(self, *kinds: str) -> str | None:
        """The winner, or the leading model of these kinds."""
        if kinds or self.differences("leader").empty:
            return leader(self._losses.to_dict(), *kinds)
        return self.differences("leader")["other"].iloc[0]

    def intervals(self, metric: str | None = None) -> pd.DataFrame:
        """Each model's test value of one metric, and its limits, in order of rank."""
        table = self.metrics[self.metrics["metric"] == (metric or self.main_metric)]
        tested = table.query("condition == 'base' and split == 'test'")
        return tested.set_index("model").loc[self.ranking]

    def differences(self, against: str) -> pd.DataFrame:
        """Each model's main test metric, less that of the `leader` or of the best `baseline`."""
        table = self.comparisons
        chosen = (table["against"] == against) & (table["metric"] == self.main_metric)
        return table[chosen].set_index("model")

    @property
    def beats_baseline(self) -> bool:
        worst = self.differences("baseline")["high" if self.sign > 0 else "low"]
        return bool(self.sign * worst.get(self.best(), 0) < 0)
