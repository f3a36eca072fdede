from treetrial.experiments.registry import Study
from treetrial.digests import content_digest
from treetrial.evaluation.predictions import EVERY_SPLIT, load_predictions
from treetrial.evaluation.results import Results
from treetrial.features.dataset import Dataset
from treetrial.features.pipeline import FeaturePipeline
from treetrial.files import read_parquet, write_parquet, write_text
from treetrial.pipeline.job import Job
from treetrial.serving.manifest import Manifest
from treetrial.serving.saving import describe_run
from treetrial.tasks.classification.thresholds import ThresholdSelector


def main(job: Job) -> None:
    dataset, (table, about) = Dataset.load(job.input("dataset")), read_parquet(job.input("table"))
    study, results = Study(**job.ticket["study"]), Results.load(job.input_list("tables")[0].parent)
    losses, stakes = next(map(read_parquet, job.input_list("losses")), (None, {}))
    selector = ThresholdSelector.of(study, dataset, None if losses is None else losses["loss"])
    scored = load_predictions(job.input_list("predictions"), EVERY_SPLIT)
    refit = next(load_predictions(job.input_list("refit")), None)
    write_parquet(table if study.task == "forecast" else table[:0], {}, job.output("history"))
    saved = [*job.input_list("models"), job.output("history")]
    predictor = Manifest(
        study=job.ticket["study"],
        data=job.ticket["data"],
        digests={path.name: content_digest(path) for path in saved},
        refit=selector.policy(refit, refit) if refit else None,
        usual_loss=stakes.get("usual", 0),
        **describe_run(
            results,
            FeaturePipeline(**(about | stakes)["pipeline"]),
            dataset,
            table,
            scored,
            selector,
            study,
        ),
    )
    write_text(predictor.model_dump_json(indent=1), job.output("predictor"))
