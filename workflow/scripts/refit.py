from treetrial.experiments.predictions import load_predictions
from treetrial.experiments.refitting import refit_winner
from treetrial.models.base import saving
from treetrial.pipeline.job import Job
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    scored = list(load_predictions(job.input_list("predictions"), ("valid",)))
    dataset, output = Dataset.load(job.input("dataset")), job.output("model")
    with saving(output, job.input("dataset")) as folder:
        refit_winner(dataset, scored, job.ticket["seed"], job.threads, output.parent, folder)
