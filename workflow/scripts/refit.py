from treetrial.config.study import TrainingSettings
from treetrial.evaluation.predictions import load_predictions
from treetrial.features.dataset import Dataset
from treetrial.files import replacing, write_parquet
from treetrial.pipeline.job import Job
from treetrial.training.refit import refit_winner


def main(job: Job) -> None:
    scored = list(load_predictions(job.input_list("predictions"), ("valid",)))
    dataset, output = Dataset.load(job.input("dataset")).with_later_levels(), job.output("model")
    with replacing(output) as folder:
        unseen = refit_winner(
            dataset,
            scored,
            TrainingSettings(**job.ticket["settings"]),
            job.threads,
            output.parent,
            folder,
        )
    write_parquet(unseen, {}, job.output("predictions"))
