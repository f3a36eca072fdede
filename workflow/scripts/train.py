from treetrial.experiments.training import train_model
from treetrial.files import write_parquet
from treetrial.pipeline.job import Job
from treetrial.study import TrainingSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    predictions, record = train_model(
        Dataset.load(job.input("dataset")),
        job.ticket["model"],
        job.ticket["params"],
        TrainingSettings(**job.ticket["settings"]),
        job.threads,
    )
    write_parquet(predictions, record, job.output("predictions"))
