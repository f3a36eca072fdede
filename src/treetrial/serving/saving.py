"""What a run's results leave for `predict`."""

from pathlib import Path

import pandas as pd

from treetrial.digests import content_digest
from treetrial.evaluation.predictions import Predictions, by_split
from treetrial.evaluation.results import Results
from treetrial.evaluation.segments import chosen_segments
from treetrial.experiments.registry import Study
from treetrial.models.registry import MODELS
from treetrial.serving.drift import Histogram
from treetrial.serving.manifest import Manifest, ModelRecord, main_score
from treetrial.tasks.base import TrainedStudy
from treetrial.tasks.registry import task_for


def describe_run(
    run: TrainedStudy,
    study: Study,
    results: Results,
    refit: Predictions | None,
    history: pd.DataFrame,
    saved: list[Path],
    data_digest: str | None,
    usual_loss: float,
) -> Manifest:
    """`saved` are the models' folders, the history and the record of the rows seen."""
    dataset, task, winner = run.dataset, task_for(study.task), str(results.best())
    overall = results.metrics.query("condition == 'base' and split == 'test'")
    overall = overall.assign(column="", level="")
    losses = pd.concat([overall, results.segments]).query("metric == @results.main_metric")
    losses = losses.set_index("model")[["column", "level", "value", "low", "high"]]
    models = {
        each.model: ModelRecord(
            decision=task.fit_decision(run, splits, study.refits and each.model == winner),
            scores=Histogram.of(main_score(each.predicted, dataset.classes)),
            losses=list(losses.loc[[each.model]].itertuples(index=False, name=None)),
        )
        for splits in by_split(run.scored)
        if (each := splits["valid"]).condition == "base" and MODELS[each.model].served
    }
    segments = chosen_segments(study, dataset, run.table)
    # A column that was left out, such as an id, is not worth the room that its labels would take.
    used = {study.target, *segments, *(each.name for each in dataset.features)}
    used |= {name for each in dataset.features if each.family != "text" for name in each.sources}
    labels = run.table.filter(used | set(history if len(history) else ()))
    usual = dataset.rows(task.usual_split).features
    return Manifest(
        study=study.model_dump(mode="json", exclude_unset=True),
        data=data_digest,
        digests={path.name: content_digest(path) for path in saved},
        pipeline=dataset.pipeline.with_labels(labels),
        classes=dataset.classes,
        profiles=[Histogram.of(each) for _, each in usual.items()],
        segments=segments,
        metric=results.main_metric,
        winner=winner,
        refit=task.fit_refit_decision(run, refit) if refit else None,
        usual_loss=usual_loss,
        baseline=study.fallback,
        models=models,
    )
