from treetrial.config.sections import Backtest
from treetrial.config.study import DecisionSettings, FeatureSettings, PlanningSettings
from treetrial.evaluation.overview import checks_table
from treetrial.evaluation.predictions import EVERY_SPLIT, failures_in, load_predictions
from treetrial.features.dataset import Dataset
from treetrial.files import read_json, read_parquet, write_csv
from treetrial.pipeline.job import Job
from treetrial.tasks.base import judge_models
from treetrial.tasks.classification.thresholds import ThresholdSelector
from treetrial.tasks.forecast.tables import planning_tables
from treetrial.training.effort import fold_count


def main(job: Job) -> None:
    ticket, dataset = job.ticket, Dataset.load(job.input("dataset"), features=False)
    (table, _), study = read_parquet(job.input("table")), FeatureSettings(**ticket["roles"])
    scored = list(load_predictions(job.input_list("predictions"), EVERY_SPLIT))
    losses = next((read_parquet(path)[0]["loss"] for path in job.input_list("losses")), None)
    notes = [note for path in job.input_list("notes") for note in read_json(path)]
    selector = ThresholdSelector.of(DecisionSettings(**ticket["settings"]), dataset, losses)
    planning, how = PlanningSettings(**ticket["planning"]), study.backtest or Backtest()
    rounds = fold_count(dataset, ticket["folds"], "linear")
    tables = judge_models(dataset, table, scored, study, selector)
    tables |= planning_tables(dataset, table, scored, planning, rounds, how)
    tables["checks"] = checks_table(notes + failures_in(job.input_list("predictions")), scored)
    for name, each in tables.items():
        write_csv(each, job.output(name))
