"""What a decision needs to know of each row besides its score: its day, and the loss at stake."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from treetrial.arrays import Flags, Floats, Ints
from treetrial.config.sections import Costs
from treetrial.config.study import DecisionSettings, FileSettings, TableSettings
from treetrial.data.checks import Checks
from treetrial.data.formats.labels import label_key
from treetrial.errors import InputError
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.classification.rules import Candidates

NEEDS_POSITIVE = "with more than two classes, a rule for alerts needs 'positive' to name one"


@dataclass(frozen=True)
class ReviewCosts:
    losses: pd.Series
    days: pd.Series
    costs: Costs

    @classmethod
    def of(
        cls,
        rows: pd.Index,
        times: pd.Series | None,
        losses: pd.Series | None,
        study: DecisionSettings,
    ) -> Self:
        """Without times, all the rows are one day's."""
        costs, days = study.costs or Costs(review=0, loss=0), pd.Series(0, rows)
        if study.capacity and study.capacity.per_day and times is not None:
            days = _days(times, study.capacity.day)
        return cls(pd.Series(costs.loss, rows) if losses is None else losses, days, costs)

    def savings(self, rows: Ints, chances: Floats | Flags) -> Floats:
        """What a review of each row saves, if it is positive with this chance."""
        at_stake = self.losses.loc[rows].to_numpy() * self.costs.recovered
        return chances * at_stake - self.costs.review

    def candidates(self, rows: Ints, scores: Floats, chances: Floats) -> Candidates:
        return Candidates(scores, self.savings(rows, chances), self.days.loc[rows].to_numpy())


def _days(times: pd.Series, length: float | None) -> pd.Series:
    if times.dtype.kind == "M":
        return times.dt.tz_localize(None).dt.normalize().astype("int64")
    if not length:
        raise InputError(
            f"column {times.name!r} holds numbers, so 'capacity' needs the length of a day in "
            "them, as in {per_day: 20, day: 86400}"
        )
    return (times // length).fillna(-1).astype("int64")


def read_losses(
    path: Path, name: str, pipeline: FeaturePipeline, study: TableSettings
) -> tuple[pd.Series, FeaturePipeline]:
    """The column of losses, whether or not the models use it, and a pipeline that knows its format."""
    checks = Checks(str(path))
    kinds = {label_key(each): own.kind for each, own in pipeline.formats.items()}
    if kinds.get(label_key(name), "number") != "number":
        raise checks.error(f"column {name!r} is not read as numbers, so it cannot be 'costs.loss'")
    spelling = study.model_dump(include=set(FileSettings.model_fields))
    only = TableSettings(task="regression", target=name, features=[], join=study.join, **spelling)
    own, table = FeaturePipeline.fit_formats(path, only, checks)
    lookups = [
        each.with_columns_of(other)
        for each, other in zip(pipeline.lookups, own.lookups, strict=True)
    ]
    formats = pipeline.formats | {name: own.formats[name]}
    return table[name], pipeline.updated(formats=formats, lookups=lookups)


def usual_loss(losses: pd.Series, dataset: Dataset, checks: Checks) -> float:
    """The training rows' median, which stands in for a missing loss."""
    if dataset.positive is None:
        raise InputError(NEEDS_POSITIVE)
    train = dataset.rows("train")
    own = losses.loc[train.features.index]
    positive = train.target == dataset.positive
    if not (own[~positive] > 0).mean() > 0.1 * (own[positive] > 0).mean():
        raise checks.error(
            f"column {losses.name!r} is empty or zero on nearly all the rows that are not positive, "
            "so ranking by it would give the label away. 'costs.loss' must be known before the review"
        )
    return float(np.nanmedian(own))


def complete_losses(losses: pd.Series, usual: float, checks: Checks) -> pd.Series:
    missing, negative = losses[losses.isna()], losses[losses < 0]
    checks.note_rows("stakes", missing, f"had no loss, and count as the median, {usual:g}")
    checks.note_rows("negative_stakes", negative, "had a negative loss, and count as none")
    return losses.fillna(usual).clip(lower=0)
