from treetrial.digests import file_digest
from treetrial.experiments.predictions import load_predictions
from treetrial.experiments.results import Results
from treetrial.files import read_parquet, write_parquet, write_text
from treetrial.pipeline.job import Job
from treetrial.serving.predictor import Predictor, describe_run
from treetrial.study import FeatureSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    dataset, (table, about) = Dataset.load(job.input("dataset")), read_parquet(job.input("table"))
    study, results = (
        FeatureSettings(**job.ticket["roles"]),
        Results.load(job.input_list("tables")[0].parent),
    )
    predictor = Predictor(
        study=job.ticket["study"],
        data=job.ticket["data"],
        dataset=file_digest(job.input("dataset")),
        refit=job.ticket["refit"],
        reading=about["schema"],
        **describe_run(
            results, dataset, table, load_predictions(job.input_list("predictions")), study
        ),
    )
    write_parquet(table if study.task == "forecast" else table[:0], {}, job.output("history"))
    write_text(predictor.model_dump_json(indent=1), job.output("predictor"))
