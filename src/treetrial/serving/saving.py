"""What a run's results leave for `predict`."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from treetrial.config.study import Study
from treetrial.evaluation.predictions import EVERY_SPLIT, Predictions, by_split
from treetrial.evaluation.results import Results
from treetrial.evaluation.segments import chosen_segments
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.models.registry import FALLBACKS, UNSERVED
from treetrial.serving.drift import Histogram
from treetrial.serving.manifest import ModelRecord, main_score
from treetrial.tasks.classification.thresholds import ThresholdSelector
from treetrial.tasks.forecast.tables import ForecastQuantiles


def describe_run(
    results: Results,
    pipeline: FeaturePipeline,
    dataset: Dataset,
    table: pd.DataFrame,
    scored: Iterable[Predictions],
    selector: ThresholdSelector,
    study: Study,
) -> dict[str, Any]:
    """The parts of a `Manifest` that come from the results."""
    overall = results.metrics.query("condition == 'base' and split == 'test'").assign(
        column="", level=""
    )
    losses = pd.concat([overall, results.segments]).query("metric == @results.main_metric")
    losses = losses.set_index("model")[["column", "level", "value", "low", "high"]]

    def held_out(model: str) -> tuple[str, ...]:
        return EVERY_SPLIT if study.refits and model == results.best() else ("oof", "valid")

    models = {
        each.model: ModelRecord(
            policy=selector.policy_of(splits),
            uncertainty=ForecastQuantiles.of(dataset, splits, study, *held_out(each.model))
            if dataset.is_panel
            else None,
            scores=Histogram.of(main_score(each.predicted, dataset.classes)),
            losses=list(losses.loc[[each.model]].itertuples(index=False, name=None)),
        )
        for splits in by_split(scored)
        if (each := splits["valid"]).condition == "base" and each.model not in UNSERVED
    }
    # A forecast's first rows lack their lags, so its latest rows stand for what is usual.
    usual = dataset.rows("test" if study.task == "forecast" else "train")
    segments = chosen_segments(study, dataset, table)
    return {
        "pipeline": _fitted(pipeline, dataset, table, [study.target, *segments], study),
        "classes": dataset.classes,
        "profiles": [Histogram.of(column) for _, column in usual.features.items()],
        "segments": segments,
        "metric": results.main_metric,
        "winner": results.best(),
        "baseline": FALLBACKS[study.task],
        "models": models,
    }


def _fitted(
    pipeline: FeaturePipeline,
    dataset: Dataset,
    table: pd.DataFrame,
    others: list[str],
    study: Study,
) -> FeaturePipeline:
    """A column that was left out, such as an id, is not worth the room that its labels would take."""
    used = {*others, *(each.name for each in dataset.features)}
    labelled = table if study.task == "forecast" else table.filter(used)
    return pipeline.with_labels(labelled).updated(features=dataset.features, known=dataset.known)
