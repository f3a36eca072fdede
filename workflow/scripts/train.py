from treetrial.digests import file_digest
from treetrial.experiments.training import train_model
from treetrial.files import replacing, write_json, write_parquet
from treetrial.pipeline.job import Job
from treetrial.study import TrainingSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    predictions, record, model = train_model(
        Dataset.load(job.input("dataset")),
        job.ticket["model"],
        job.ticket["params"],
        TrainingSettings(**job.ticket["settings"]),
        job.threads,
    )
    with replacing(job.output("model")) as folder:
        model.save(folder)
        write_json(file_digest(job.input("dataset")), folder / "trained_on.json")
    write_parquet(predictions, record, job.output("predictions"))
