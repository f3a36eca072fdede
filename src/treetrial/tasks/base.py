"""A study's main tables, all from its saved predictions."""

from collections.abc import Sequence
from itertools import chain

import pandas as pd

from treetrial.config.study import FeatureSettings
from treetrial.evaluation.bootstrap import resample_test_rows
from treetrial.evaluation.overview import splits_table
from treetrial.evaluation.predictions import Predictions
from treetrial.evaluation.scoring import score_models
from treetrial.evaluation.segments import (
    chosen_segments,
    find_segments,
    forecast_segments,
    segments_table,
)
from treetrial.features.dataset import Dataset
from treetrial.tasks.classification.tables import decision_tables
from treetrial.tasks.classification.thresholds import ThresholdSelector


def judge_models(
    dataset: Dataset,
    table: pd.DataFrame,
    scored: Sequence[Predictions],
    study: FeatureSettings,
    selector: ThresholdSelector,
) -> dict[str, pd.DataFrame]:
    """Every interval comes from the same resamples of the test rows."""
    test, resamples = dataset.rows("test"), resample_test_rows(dataset, study)
    levels = chosen_segments(study, dataset, table)
    segments = chain(
        forecast_segments(test.references),
        find_segments(table.loc[test.features.index], levels, dataset.features),
    )
    metrics, comparisons = score_models(scored, resamples, dataset)
    return decision_tables(selector, scored, resamples) | {
        "metrics": metrics,
        "comparisons": comparisons,
        "segments": segments_table(scored, segments, resamples),
        "splits": splits_table(dataset),
    }
