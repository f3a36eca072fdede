"""All that depends on a study's task. This class is right for a table of quantities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import pandas as pd

from treetrial.config.study import (
    EvaluationSettings,
    FeatureSettings,
    StudySettings,
    TableSettings,
    TrainingSettings,
)
from treetrial.data.checks import Checks
from treetrial.data.formats.labels import on_shared_levels
from treetrial.errors import InputError
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.evaluation.predictions import Predictions
from treetrial.features.dataset import Dataset, Inputs, Rows
from treetrial.features.events.log import event_log, joined
from treetrial.features.metadata import Metadata
from treetrial.features.pipeline import FeaturePipeline
from treetrial.models.base import Model, ModelConfig
from treetrial.tasks.decision import Decision, Request, ServedRun
from treetrial.tasks.table import build_dataset, encode_new_rows, usable_parts
from treetrial.training.folds import HeldOut, fit_folds


@dataclass(frozen=True)
class TrainedStudy:
    """A study once its models are fitted."""

    study: EvaluationSettings
    dataset: Dataset
    table: pd.DataFrame
    scored: Sequence[Predictions]
    losses: pd.Series | None = None  # the column that `costs.loss` names
    shared: dict[str, Any] = field(
        default_factory=dict
    )  # work that its models' decisions have in common


class LeakScope(NamedTuple):
    trusted: set[str]  # features that are meant to predict the target
    hidden: set[str]  # features that would mask the part of another
    compare_rows: bool  # whether a row that appears on two sides of the split is suspect


class Task:
    usual_split: ClassVar[str] = "train"  # the rows that new ones are compared with, for drift

    # From the file to the rows that models see.

    def read(
        self, path: Path, study: TableSettings, checks: Checks
    ) -> tuple[pd.DataFrame, FeaturePipeline]:
        pipeline, table = FeaturePipeline.fit_formats(path, study, checks)
        return table, pipeline

    def build(
        self,
        table: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: FeatureSettings,
        checks: Checks,
        truth: pd.Series | None = None,
        threads: int = 1,
    ) -> Dataset:
        """`truth` is a generator's true probability or mean of its own target, row for row."""
        parts = usable_parts(table, study, checks)
        labels = pd.DataFrame({"split": parts, "target": table[study.target][parts.index]})
        return build_dataset(table, labels, None, truth, pipeline, study, checks, threads)

    def leak_scope(self, dataset: Dataset, study: FeatureSettings) -> LeakScope:
        return LeakScope(
            {*study.keep, *filter(None, [study.time])},
            set(dataset.pipeline.derived),
            compare_rows=True,
        )

    # Training.

    def validate(
        self,
        dataset: Dataset,
        study: TrainingSettings,
        folds: int,
        config: ModelConfig,
        train: Rows,
    ) -> tuple[Model, HeldOut]:
        """The model for the test rows, and predictions for earlier rows by models that never saw them."""
        return fit_folds(config, train, dataset.rows("valid"), folds)

    def refit_rows(self, dataset: Dataset, study: TrainingSettings) -> Rows:
        return dataset.labelled()

    # The decision.

    def decision_tables(
        self, run: TrainedStudy, resamples: Bootstrap, folds: int | None
    ) -> dict[str, pd.DataFrame]:
        return {}

    def fit_decision(
        self, run: TrainedStudy, splits: dict[str, Predictions], refitted: bool
    ) -> Any:
        """How one model's predictions become a decision, as JSON."""
        return None

    def fit_refit_decision(self, run: TrainedStudy, unseen: Predictions) -> Any:
        """The same for the refitted winner, from its predictions for rows that it left out."""
        return None

    def load_decision(self, saved: Any) -> Any:
        return None

    def decision(self, saved: Any, served: ServedRun) -> Decision:
        return Decision(served)

    # New rows.

    def keys(self, study: FeatureSettings) -> list[str]:
        """The columns, besides an id, that name a row."""
        return []

    def needed_columns(self, pipeline: FeaturePipeline, study: FeatureSettings) -> list[str]:
        own = [each.name for each in pipeline.features if each.name not in pipeline.derived]
        return [*dict.fromkeys(own + [name for each in pipeline.features for name in each.sources])]

    def new_rows(
        self,
        asked: Request,
        optional: list[str],
        history: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: StudySettings,
        checks: Checks,
    ) -> Iterator[pd.DataFrame]:
        """The rows to predict, a batch at a time, with those of the `optional` columns that they have."""
        if not asked.new or asked.plan:
            raise InputError(
                "name the file to score. Only a forecast does without, or takes --plan"
            )
        needed = [*self.needed_columns(pipeline, study), *filter(None, [study.loss_column])]
        return pipeline.read(asked.new, needed, optional, study, checks)

    def labelled_rows(
        self,
        path: Path,
        history: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: FeatureSettings,
        checks: Checks,
    ) -> pd.DataFrame:
        """A file's rows, to judge a saved model on. `history` has been brought up to date by it."""
        needed = [*self.needed_columns(pipeline, study), study.target]
        needed += [str(study.time)] * bool(study.label_delay)
        optional = [*filter(None, [study.id, study.time, study.split.group, study.weight])]
        pieces = pipeline.read(path, needed, optional, study, checks)
        return pd.concat(on_shared_levels(*pieces))

    def history(
        self, table: pd.DataFrame, pipeline: FeaturePipeline, study: FeatureSettings
    ) -> pd.DataFrame:
        """What is saved of the study's table, for the features of new rows."""
        return event_log(table, pipeline.events, study) if pipeline.events else table[:0]

    def with_newer(
        self,
        history: pd.DataFrame,
        newer: Path,
        pipeline: FeaturePipeline,
        study: FeatureSettings,
        checks: Checks,
    ) -> pd.DataFrame:
        """The saved history, brought up to date by a file."""
        assert pipeline.events
        needed, own = pipeline.events.columns(study), Checks(str(newer), checks.notes)
        optional = [study.target, *filter(None, [study.id])]
        [added] = pipeline.read(newer, needed, optional, study, own)
        return joined(history, added, study, own)

    def inputs(
        self,
        rows: pd.DataFrame,
        history: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: FeatureSettings,
        checks: Checks,
    ) -> Inputs:
        return Inputs(encode_new_rows(rows, history, pipeline, study, checks), Metadata())

    def is_watched(self, feature: str | None, rows: pd.DataFrame, study: FeatureSettings) -> bool:
        """Whether new rows are a fair sample of this feature, or with None of the predictions."""
        # An entity's history grows with the log, so it would always seem to drift.
        return feature is None or feature in rows
