from treetrial.experiments.curves import confusion_table, curves_table
from treetrial.experiments.predictions import load_predictions
from treetrial.files import read_parquet, write_csv
from treetrial.pipeline.job import Job
from treetrial.tables.dataset import Dataset


def main(job: Job) -> None:
    dataset, (table, _) = Dataset.load(job.input("dataset")), read_parquet(job.input("table"))
    scored, time = list(load_predictions(job.input_list("predictions"))), job.ticket["time"]
    times = table.loc[dataset.rows("test").features.index, time] if time else None
    write_csv(curves_table(scored, dataset.classes, times), job.output("curves"))
    write_csv(confusion_table(scored, dataset.classes), job.output("confusion"))
