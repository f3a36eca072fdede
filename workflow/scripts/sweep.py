from treetrial.config.sections import Sweep
from treetrial.config.study import TrainingSettings
from treetrial.experiments.sweep import sweep
from treetrial.features.dataset import Dataset
from treetrial.files import write_parquet
from treetrial.pipeline.job import Job
from treetrial.training.effort import model_config


def main(job: Job) -> None:
    dataset, study = Dataset.load(job.input("dataset")), TrainingSettings(**job.ticket["settings"])
    config = model_config(
        dataset, job.ticket["model"], job.ticket["params"], study.seed, job.threads
    )
    write_parquet(
        sweep(dataset, config, study, Sweep(**job.ticket["sweep"])), {}, job.output("sweep")
    )
