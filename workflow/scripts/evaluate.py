from treetrial.experiments.decisions import decisions_table
from treetrial.experiments.overview import checks_table, splits_table
from treetrial.experiments.predictions import load_predictions
from treetrial.experiments.scoring import metrics_table
from treetrial.files import read_json, write_csv
from treetrial.pipeline.job import Job
from treetrial.study import DecisionSettings
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    study = DecisionSettings(**job.ticket["settings"])
    dataset = Dataset.load(job.input("dataset"))
    scored = list(load_predictions(job.input_list("predictions")))
    write_csv(metrics_table(scored), job.output("metrics"))
    write_csv(decisions_table(scored, dataset.classes, study.capacity), job.output("decisions"))
    write_csv(splits_table(dataset), job.output("splits"))
    write_csv(checks_table(read_json(job.input("checks")), scored), job.output("checks"))
