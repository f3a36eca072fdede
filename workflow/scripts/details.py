import pandas as pd

from treetrial.evaluation.curves import confusion_table, curves_table
from treetrial.evaluation.overview import settings_table
from treetrial.evaluation.predictions import failures_in, load_predictions
from treetrial.evaluation.timings import costs_table
from treetrial.features.dataset import Dataset
from treetrial.files import read_json, read_parquet, write_csv
from treetrial.pipeline.job import Job
from treetrial.training.ensembles import correlations_table, weights_table


def main(job: Job) -> None:
    dataset = Dataset.load(job.input("dataset"), features=False)
    scored = list(load_predictions(job.input_list("predictions")))
    times = dataset.rows("test").references["time"] if dataset.is_panel else None
    costs = {path.stem: read_json(path) for path in job.input_list("costs")}
    write_csv(curves_table(scored, dataset.classes, times), job.output("curves"))
    write_csv(confusion_table(scored, dataset.classes), job.output("confusion"))
    write_csv(weights_table(scored), job.output("weights"))
    write_csv(correlations_table(scored), job.output("correlations"))
    write_csv(settings_table(scored), job.output("settings"))
    # A table that the study does not ask for is written empty, so that no earlier one lingers.
    optional = {
        name: job.input_list(name)
        for name in ("importances", "sweep", "audit", "audit_effects", "stockouts")
    }
    for name, paths in optional.items():
        parts = [read_parquet(path)[0] for path in paths if not failures_in([path])]
        write_csv(pd.concat(parts or [pd.DataFrame(columns=["model"])]), job.output(name))
    failures = failures_in(path for paths in optional.values() for path in paths)
    write_csv(pd.DataFrame(failures, columns=["message"]).drop_duplicates(), job.output("failures"))
    write_csv(costs_table(costs, weights_table(scored)), job.output("costs"))
