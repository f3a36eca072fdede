from treetrial.features.dataset import Dataset
from treetrial.files import replacing, write_parquet
from treetrial.pipeline.job import Job
from treetrial.training.ensembles import combine


def main(job: Job) -> None:
    predictions, record, model = combine(
        job.ticket["model"],
        job.input_list("members"),
        Dataset.load(job.input("dataset"), features=False),
    )
    with replacing(job.output("model")) as folder:
        model.save(folder)
    write_parquet(predictions, record, job.output("predictions"))
