"""A study's main tables, all from its saved predictions."""

from dataclasses import replace
from itertools import chain

import pandas as pd

from treetrial.evaluation.bootstrap import resample_test_rows
from treetrial.evaluation.metrics.registry import main_metric
from treetrial.evaluation.overview import splits_table
from treetrial.evaluation.results import DECISION_TABLES
from treetrial.evaluation.scoring import score_models
from treetrial.evaluation.segments import (
    carried_segments,
    chosen_segments,
    find_segments,
    segments_table,
)
from treetrial.tasks.base import TrainedStudy
from treetrial.tasks.registry import task_for


def evaluate_study(run: TrainedStudy, folds: int | None) -> dict[str, pd.DataFrame]:
    """Every interval comes from the same resamples of the test rows."""
    dataset, table = run.dataset, run.table
    test, resamples = dataset.rows("test"), resample_test_rows(dataset, run.study.seed)
    levels = chosen_segments(run.study, dataset, table)
    segments = chain(
        carried_segments(test.metadata),
        find_segments(table.loc[test.features.index], levels, dataset.features),
    )
    metrics, comparisons = score_models(run.scored, resamples, dataset, run.study.seed)
    # Another task's tables are written empty, so that none from an earlier run lingers.
    return {
        **{name: pd.DataFrame(columns=columns) for name, columns in DECISION_TABLES.items()},
        # Alerts and savings count rows as they are, whatever their weights.
        **task_for(dataset.task).decision_tables(run, replace(resamples, rows=None), folds),
        "metrics": metrics,
        "comparisons": comparisons,
        "segments": segments_table(
            run.scored, segments, resamples, main_metric(dataset), test.metadata.scales
        ),
        "splits": splits_table(dataset),
    }
