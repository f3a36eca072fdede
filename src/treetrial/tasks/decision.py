"""What a task makes of a new file's predictions."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.config.study import StudySettings
from treetrial.data.checks import Checks
from treetrial.data.classes import Classes
from treetrial.data.formats.labels import on_shared_levels
from treetrial.features.dataset import Inputs
from treetrial.models.base import Model


@dataclass(frozen=True)
class Batch:
    table: pd.DataFrame
    inputs: Inputs
    predicted: Floats
    fallback: Flags

    def take(self, at: Ints) -> "Batch":
        table, inputs = self.table.iloc[at], self.inputs.take(at)
        return Batch(table, inputs, self.predicted[at], self.fallback[at])

    def followed_by(self, other: "Batch") -> "Batch":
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
    write_orders: Callable[[pd.DataFrame], None] | None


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
        """The columns to add to the output; and the rows to review, with their place in the queue."""
        return batch.table[[]], batch.table[[]]

    def report(self, checks: Checks) -> None:
        return None
