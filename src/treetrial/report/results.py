"""A study's result tables, and the ranking that they imply."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd

from treetrial.catalog import MODELS


@dataclass(frozen=True)
class Results:
    metrics: pd.DataFrame
    decisions: pd.DataFrame
    splits: pd.DataFrame
    checks: pd.DataFrame

    @classmethod
    def load(cls, folder: Path) -> Self:
        tables = (
            pd.read_csv(folder / f"{name}.csv") for name in ("metrics", "decisions", "splits")
        )
        metrics, decisions, splits = tables
        checks = pd.read_csv(folder / "checks.csv", dtype="str", keep_default_na=False)
        return cls(metrics, decisions, splits, checks)

    @property
    def conditions(self) -> list[str]:
        return list(self.metrics["condition"].unique())

    @property
    def main_metric(self) -> str:
        return self.metrics["metric"].iloc[0]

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
        """Models by their validation loss. The test rows have no say."""
        return list(self.scores("valid")[self.main_metric].sort_values(kind="stable").index)

    def best(self, *kinds: str) -> str | None:
        """The leading model of these kinds, or of all but the oracle."""
        allowed = kinds or {entry.kind for entry in MODELS.values()} - {"oracle"}
        return next((model for model in self.ranking if MODELS[model].kind in allowed), None)
