from treetrial.experiments.portfolio import setup_for
from treetrial.experiments.sweeping import sweep
from treetrial.files import write_parquet
from treetrial.pipeline.job import Job
from treetrial.sections import Sweep
from treetrial.study import TrainingSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    dataset, study = Dataset.load(job.input("dataset")), TrainingSettings(**job.ticket["settings"])
    setup = setup_for(dataset, job.ticket["model"], job.ticket["params"], study.seed, job.threads)
    write_parquet(
        sweep(dataset, setup, study, Sweep(**job.ticket["sweep"])), {}, job.output("sweep")
    )
