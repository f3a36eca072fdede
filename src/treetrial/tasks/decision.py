"""What a task makes of a new file's predictions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.config.study import StudySettings
from treetrial.data.checks import Checks
from treetrial.data.classes import Classes
from treetrial.data.formats.labels import on_shared_levels
from treetrial.errors import InputError
from treetrial.features.dataset import Inputs
from treetrial.features.pipeline import FeaturePipeline
from treetrial.models.base import Model
from treetrial.workbooks import Sheet

type Append = Callable[[pd.DataFrame | Sheet], None]


@dataclass(frozen=True)
class Request:
    """What `predict` was asked for."""

    results: Path  # the study's folder
    directory: Path  # where templates lie
    output: Path
    new: Path | None = None
    model: str | None = None
    threads: int = 1
    reasons: int = 0
    history: Path | None = None
    plan: Path | None = None
    queue: Path | None = None
    orders: Path | None = None
    totals: Path | None = None
    checks: Path | None = None

    @property
    def outputs(self) -> list[Path]:
        return [*filter(None, [self.output, self.queue, self.orders, self.totals, self.checks])]


class NeedsInput(InputError):
    """Nothing can be predicted until the user has filled in this table."""

    def __init__(self, problem: str, other_way: str, path: Path, table: pd.DataFrame) -> None:
        super().__init__(problem)
        self.other_way, self.path, self.table = other_way, path, table


@dataclass(frozen=True)
class Batch:
    table: pd.DataFrame
    inputs: Inputs
    predicted: Floats
    fallback: Flags

    def take(self, at: Ints) -> Batch:
        table, inputs = self.table.iloc[at], self.inputs.take(at)
        return Batch(table, inputs, self.predicted[at], self.fallback[at])

    def followed_by(self, other: Batch) -> Batch:
        return Batch(
            pd.concat(on_shared_levels(self.table, other.table)),
            self.inputs.followed_by(other.inputs),
            np.concatenate([self.predicted, other.predicted]),
            np.append(self.fallback, other.fallback),
        )


@dataclass(frozen=True)
class ServedRun:
    """What a decision may use of the saved run."""

    study: StudySettings
    classes: Classes | None
    usual_loss: float
    baseline: Callable[[], Model]
    history: pd.DataFrame
    pipeline: FeaturePipeline
    score: Callable[[pd.DataFrame], Batch]
    asked: Request
    append: dict[Path, Append]


class Decision:
    """This one leaves the predictions as they are."""

    needs_survey = False  # whether it must see the whole file before it decides any row

    def __init__(self, served: ServedRun) -> None:
        self.served, self.study = served, served.study

    def calibrated(self, predicted: Floats) -> Floats:
        return predicted

    def survey(self, batches: Iterable[Batch]) -> None:
        return None

    def decide(self, batch: Batch, checks: Checks) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The columns to set in the output; and the rows to review, with their place in the queue."""
        return batch.table[[]], batch.table[[]]

    def report(self, checks: Checks) -> None:
        return None

    def finish(self) -> None:
        """Once every output is in place."""
