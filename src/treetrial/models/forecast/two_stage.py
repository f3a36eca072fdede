"""For demand that is often zero: the chance of any demand, times its size when there is some."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from treetrial.arrays import Floats
from treetrial.features.dataset import Inputs, Rows
from treetrial.models.base import Model, load_model, make_model
from treetrial.models.spec import FORECASTING, HISTOGRAM, MEMBER_CELLS, SERIES, ModelSpec, Range

SPECS = [
    ModelSpec(
        "two_stage",
        "TwoStage",
        "ours",
        HISTOGRAM.replace(" loss transform", ""),
        SERIES,
        fixed="max_depth",
        uses="hist_gbdt",
        most_cells=MEMBER_CELLS,
        needs_amounts=True,
        most_rounds=500,
        ranges={"subsample": Range(0.5, 1.0)},
        settings=FORECASTING | {"max_leaves": 10, "min_samples_leaf": 40},
    )
]


class TwoStage(Model):
    saved = ("stages",)

    def fit(self, train: Rows, valid: Rows) -> None:
        config, self.parts = replace(self.config, name=self.config.spec.uses), {}
        if 0 < np.count_nonzero(train.target) < len(train.target):
            self.parts["chance"] = make_model(replace(config, n_classes=2, score=None))
            any_demand = (replace(rows, target=(rows.target != 0) * 1) for rows in (train, valid))
            self.parts["chance"].fit(*any_demand)
        self.parts["size"] = make_model(config)
        self.parts["size"].fit(_with_demand(train), _with_demand(valid))
        self.stages = list(self.parts)
        rounds = [each.chosen["rounds"] for each in self.parts.values()]
        self.chosen = {"rounds": round(np.mean(rounds))}

    def predict(self, rows: Inputs) -> Floats:
        chance = self.parts["chance"].predict(rows)[:, 1] if "chance" in self.parts else 1
        return chance * self.parts["size"].predict(rows)

    def gains(self, rows: Inputs) -> Floats:
        return np.mean([each.gains(rows) for each in self.parts.values()], axis=0)

    def _write(self, folder: Path) -> None:
        for name, part in self.parts.items():
            part.save(folder / name)

    def _read(self, folder: Path) -> None:
        self.parts = {name: load_model(folder / name, self.config.threads) for name in self.stages}


def _with_demand(rows: Rows) -> Rows:
    return rows.take(np.flatnonzero(rows.target)) if rows.target.any() else rows
