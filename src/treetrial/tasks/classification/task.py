"""Classification: probabilities, and the rows to review."""

from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from treetrial.config.study import FeatureSettings
from treetrial.data.checks import Checks
from treetrial.data.classes import find_classes, in_learnt_classes
from treetrial.evaluation.bootstrap import Bootstrap
from treetrial.evaluation.predictions import Predictions
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.tasks.base import Task, TrainedStudy
from treetrial.tasks.classification.decision import Calibrated, ReviewQueue
from treetrial.tasks.classification.tables import decision_tables
from treetrial.tasks.classification.thresholds import Policy, ThresholdSelector
from treetrial.tasks.decision import Decision, ServedRun
from treetrial.tasks.table import build_dataset, usable_parts

MANY_DUPLICATES = 0.5
POLICY = TypeAdapter(Policy)


class Classification(Task):
    def build(
        self,
        table: pd.DataFrame,
        pipeline: FeaturePipeline,
        study: FeatureSettings,
        checks: Checks,
        truth: pd.Series | None = None,
        threads: int = 1,
    ) -> Dataset:
        parts = usable_parts(table, study, checks)
        parts = in_learnt_classes(table[study.target][parts.index], parts, checks)
        target = table[study.target][parts.index]
        classes = find_classes(target, parts, study.positive, checks)
        codes = target.cat.set_categories(classes.names).cat.codes.astype("int64")
        if truth is not None and classes.names[1] == "0":
            truth = 1 - truth
        labels = pd.DataFrame({"split": parts, "target": codes})
        dataset = build_dataset(table, labels, classes, truth, pipeline, study, checks, threads)
        features = dataset.table[dataset.in_row_columns]
        if features.size and features[:10_000].duplicated().mean() > MANY_DUPLICATES:
            dataset.table["duplicates"] = pd.util.hash_pandas_object(features, index=False)
        return dataset

    def decision_tables(
        self, run: TrainedStudy, resamples: Bootstrap, folds: int | None
    ) -> dict[str, pd.DataFrame]:
        return decision_tables(_selector(run), run.scored, resamples)

    def fit_decision(
        self, run: TrainedStudy, splits: dict[str, Predictions], refitted: bool
    ) -> Any:
        return POLICY.dump_python(_selector(run).policy_of(splits))

    def fit_refit_decision(self, run: TrainedStudy, unseen: Predictions) -> Any:
        return POLICY.dump_python(_selector(run).policy(unseen, unseen))

    def load_decision(self, saved: Any) -> Policy:
        return POLICY.validate_python(saved)

    def decision(self, saved: Any, served: ServedRun) -> Decision:
        policy = self.load_decision(saved)
        return (ReviewQueue if policy.rules else Calibrated)(served, policy)


def _selector(run: TrainedStudy) -> ThresholdSelector:
    return ThresholdSelector.of(run.study, run.dataset, run.losses)
