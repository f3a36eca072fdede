"""A new file's predictions, a batch at a time, so that memory does not grow with the file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.data.checks import LenientChecks
from treetrial.data.formats.labels import on_shared_levels
from treetrial.features.dataset import Inputs
from treetrial.models.base import Model, load_model
from treetrial.models.registry import ENSEMBLES
from treetrial.serving.manifest import Manifest
from treetrial.serving.new_rows import encode_new_rows, needed_columns, read_new_rows


@dataclass(frozen=True)
class Batch:
    table: pd.DataFrame
    inputs: Inputs
    predicted: Floats
    fallback: Flags

    def take(self, at: Ints) -> "Batch":
        inputs = Inputs(self.inputs.features.iloc[at], self.inputs.references.iloc[at])
        return Batch(self.table.iloc[at], inputs, self.predicted[at], self.fallback[at])

    def followed_by(self, other: "Batch") -> "Batch":
        return Batch(
            pd.concat(on_shared_levels(self.table, other.table)),
            Inputs(
                pd.concat([self.inputs.features, other.inputs.features]),
                pd.concat([self.inputs.references, other.inputs.references]),
            ),
            np.concatenate([self.predicted, other.predicted]),
            np.append(self.fallback, other.fallback),
        )


@dataclass(frozen=True)
class Scorer:
    folder: Path
    saved: Manifest
    name: str
    refit: bool
    threads: int
    history: pd.DataFrame | None

    @cached_property
    def model(self) -> Model:
        return self._load(self.name, self.refit)

    @cached_property
    def baseline(self) -> Model:
        return self._load(self.saved.baseline, False)

    def _load(self, name: str, refit: bool) -> Model:
        # A combination's members are among the other models.
        own = list(self.saved.models) if name in ENSEMBLES else [name]
        self.saved.require_intact(self.folder, ["refit"] if refit else own)
        return load_model(self.folder.joinpath(*["refit"] * refit, name), self.threads)

    def batches(self, new: Path, amounts: list[str], checks: LenientChecks) -> Iterator[Batch]:
        for table in read_new_rows(new, self.saved, amounts, checks):
            inputs = encode_new_rows(table, self.history, self.saved, checks)
            blank = inputs.features.isna().all(axis="columns")
            checks.note_rows("unusable", blank[blank], "had no usable value in any feature")
            spoilt = [
                row for name in needed_columns(self.saved) for row in checks.unusable.get(name, [])
            ]
            checks.unusable.clear()
            fallback = blank.index.isin(spoilt) | blank.to_numpy()
            predicted = np.array(self.model.predict(inputs))
            if fallback.any():
                predicted[fallback] = self.baseline.predict(inputs)[fallback]
            yield Batch(table, inputs, predicted, fallback)
