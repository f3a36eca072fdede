"""A study's main tables, all from its saved predictions."""

from collections.abc import Sequence
from itertools import chain

import pandas as pd

from treetrial.experiments.decisions import decision_tables
from treetrial.experiments.overview import splits_table
from treetrial.experiments.policies import Decider
from treetrial.experiments.predictions import Scored
from treetrial.experiments.resampling import resample_test_rows
from treetrial.experiments.scoring import score_models
from treetrial.experiments.segments import (
    chosen_segments,
    find_segments,
    forecast_segments,
    segments_table,
)
from treetrial.study import FeatureSettings
from treetrial.tables.dataset import Dataset


def judge_models(
    dataset: Dataset,
    table: pd.DataFrame,
    scored: Sequence[Scored],
    study: FeatureSettings,
    decider: Decider,
) -> dict[str, pd.DataFrame]:
    """Every interval comes from the same resamples of the test rows."""
    test, resamples = dataset.rows("test"), resample_test_rows(dataset, study)
    levels = chosen_segments(study, dataset, table)
    segments = chain(
        forecast_segments(test.references),
        find_segments(table.loc[test.features.index], levels, dataset.features),
    )
    metrics, comparisons = score_models(scored, resamples, dataset)
    return decision_tables(decider, scored, resamples) | {
        "metrics": metrics,
        "comparisons": comparisons,
        "segments": segments_table(scored, segments, resamples),
        "splits": splits_table(dataset),
    }
