"""A new file's predictions, a batch at a time, so that memory does not grow with the file."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from treetrial.data.checks import Checks, LenientChecks
from treetrial.errors import InputError, suggest
from treetrial.files import read_parquet
from treetrial.models.base import Model, load_model
from treetrial.models.registry import MODELS
from treetrial.serving.manifest import Manifest
from treetrial.tasks.decision import Batch, Request


@dataclass(frozen=True)
class Scorer:
    folder: Path
    saved: Manifest
    name: str
    refit: bool
    threads: int
    history: pd.DataFrame

    @classmethod
    def of(
        cls,
        folder: Path,
        saved: Manifest,
        name: str | None,
        threads: int,
        newer: Path | None,
        checks: Checks,
    ) -> Self:
        """With no name, the winner, or its refit if there is one. `newer` adds to the saved history."""
        if name and name not in saved.models:
            raise InputError(f"the run has no model {name!r}. {suggest(name, saved.models)}")
        history, refit = pd.DataFrame(), saved.settings.refits and not name
        pipeline = saved.pipeline.with_later_levels() if refit else saved.pipeline
        if pipeline.uses_history(saved.settings):
            saved.require_intact(folder, ["history.parquet"])
            history, _ = read_parquet(folder / "history.parquet")
        if newer:
            history = saved.task.with_newer(history, newer, pipeline, saved.settings, checks)
            # So that NEW may spell an entity that is new in this file in another letter case.
            pipeline = pipeline.with_labels(
                history.filter(pipeline.events.windows if pipeline.events else ())
            )
        saved = saved.model_copy(update={"pipeline": pipeline})
        return cls(folder, saved, name or saved.winner, refit, threads, history)

    @cached_property
    def model(self) -> Model:
        return self._load(self.name, self.refit)

    @cached_property
    def baseline(self) -> Model:
        return self._load(self.saved.baseline, False)

    def _load(self, name: str, refit: bool) -> Model:
        # A combination's members are among the other models.
        own = list(self.saved.models) if MODELS[name].kind == "ensemble" else [name]
        self.saved.require_intact(self.folder, ["refit"] if refit else own)
        return load_model(self.folder.joinpath(*["refit"] * refit, name), self.threads)

    @cached_property
    def _needed(self) -> list[str]:
        return self.saved.task.needed_columns(self.saved.pipeline, self.saved.settings)

    def batches(self, asked: Request, checks: LenientChecks) -> Iterator[Batch]:
        study, pipeline = self.saved.settings, self.saved.pipeline
        daily = ((study.capacity and study.capacity.per_day) or study.label_delay) and study.time
        names = study.id, study.target, study.weight, daily, *self.saved.segments
        optional = [str(name) for name in names if name]
        for table in self.saved.task.new_rows(
            asked, optional, self.history, pipeline, study, checks
        ):
            yield self.scored(table, checks)

    def scored(self, table: pd.DataFrame, checks: LenientChecks) -> Batch:
        saved = self.saved
        saved.pipeline.refuse_blanks(table[self._needed], checks)
        inputs = saved.task.inputs(table, self.history, saved.pipeline, saved.settings, checks)
        blank = inputs.features.isna().all(axis="columns")
        checks.note_rows("unusable", blank[blank], "had no usable value in any feature")
        spoilt = [row for name in self._needed for row in checks.unusable.get(name, [])]
        checks.unusable.clear()
        fallback = blank.index.isin(spoilt) | blank.to_numpy()
        predicted = np.array(self.model.predict(inputs))
        if fallback.any():
            predicted[fallback] = self.baseline.predict(inputs)[fallback]
        return Batch(table, inputs, predicted, fallback)
